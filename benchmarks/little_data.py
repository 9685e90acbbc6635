"""WER against minutes of training speech, with MFCCs and with a pretrained encoder.

    python benchmarks/little_data.py TASK WORK --minutes 2 5 10 [--at-once N] [--set KEY=VALUE]...

TASK has the data folders train and test, perhaps dev, and lexicon.txt and lm.arpa. Each amount of
speech is a random sample of train's utterances, which holds the smaller ones.
"""

import json
import random
import subprocess
import sys
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, product
from pathlib import Path

import soundfile

from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import write_data_dir
from tbsr.runtime.parallel import usable_cores

CONFIG = Path(__file__).resolve().parent.parent / "conf/encoder.toml"
SYSTEMS = {"mfcc": [], "encoder": ["--config", CONFIG]}


def write_samples(train: Path, work: Path, amounts: list[float]) -> None:
    utterances = read_data_dir(train, need_text=True)
    random.Random(0).shuffle(utterances)
    totals = list(accumulate(soundfile.info(u.source).duration for u in utterances))
    for minutes in amounts:
        sample = [u for u, total in zip(utterances, totals, strict=True) if total <= 60 * minutes]
        write_data_dir(work / f"train-{minutes:g}", sample)


def main() -> None:
    parser = ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("task", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--minutes", type=float, nargs="+", required=True)
    parser.add_argument("--systems", choices=SYSTEMS, nargs="+", default=list(SYSTEMS))
    parser.add_argument("--at-once", type=int, default=1, help="experiments that run side by side")
    arguments, options = parser.parse_known_args()
    task, work = arguments.task, arguments.work
    write_samples(task / "train", work, arguments.minutes)
    options += [f"--{name}={task / name}" for name in ("dev", "test") if (task / name).is_dir()]
    options += [f"--lexicon={task / 'lexicon.txt'}", f"--lm={task / 'lm.arpa'}"]
    options += [f"--nj={max(usable_cores() // arguments.at_once, 1)}"]

    def run(experiment: tuple[float, str]) -> dict:
        minutes, system = experiment
        exp, train = work / f"{system}-{minutes:g}", work / f"train-{minutes:g}"
        command = [sys.executable, "-m", "tbsr", "run", "--train", train, "--exp", exp]
        subprocess.run([*command, *SYSTEMS[system], *options], stdout=sys.stderr, check=True)
        return json.loads((exp / "results.json").read_text())["sets"]

    experiments = list(product(sorted(arguments.minutes, reverse=True), arguments.systems))
    with ThreadPoolExecutor(arguments.at_once) as threads:
        for (minutes, system), sets in zip(experiments, threads.map(run, experiments), strict=True):
            for name, result in sets.items():
                print(f"{system}, {minutes:g} minutes: {result['line']} {name}", flush=True)


if __name__ == "__main__":
    main()
