"""Train on ten times the speech, and compare that with training on the speech itself.

    python benchmarks/ten_times.py TASK KALDI_WORK WORK

KALDI_WORK is the folder that against_kaldi.py left for TASK. WORK is a new one, and gets nine
copies of the training speech at other speeds, which keep their speakers. The exit status is 1 if a
target is missed.
"""

import argparse
import json
import sys
from dataclasses import replace
from pathlib import Path

import soundfile
from targets import Usage, report, run, transcribe

from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import write_data_dir

RATE, SPEEDS = 16_000, (90, 92, 94, 96, 98, 102, 104, 107, 110)  # in percent


def perturb(train: Path, work: Path) -> None:
    """Another sampling rate in its header is all that a copy needs."""
    utterances = read_data_dir(train, need_text=True)
    (work / "audio").mkdir(parents=True)
    for u in [*utterances]:
        samples, rate = soundfile.read(u.source, dtype="int16")
        for speed in SPEEDS:
            path = work / f"audio/{u.id}-{speed}.wav"
            with path.open("wb") as file:
                soundfile.write(file, samples, rate * speed // 100, format="WAV")
            utterances.append(replace(u, id=path.stem, source=str(path.absolute())))
    write_data_dir(work / "train", utterances)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("task", "kaldi_work", "work"):
        parser.add_argument(name, type=Path)
    task, first, work = vars(parser.parse_args()).values()
    once = json.loads((first / "tbsr.json").read_text())
    perturb(task / "train", work)
    for name in ("dev", "test", "lexicon.txt", "lm.arpa"):
        (work / name).symlink_to((task / name).resolve())
    rate = f"--set=features.rate={RATE}"
    training = run(work, work / "exp", rate, "--stop-stage=metric")
    print(f"training: {training}", flush=True)
    run(work, work / "exp", rate)
    decoding, wer = transcribe(work / "exp/model", task / "dev")
    print(f"decoding dev: WER {wer:.2f}, {decoding}")
    default = once["curve"][0]
    return report(
        [
            (
                "training, CPU time over the first's",
                training.cpu / Usage(*once["training"]).cpu,
                12,
            ),
            ("training, GB", training.memory, 12),
            ("decoding, CPU time over the first's", decoding.cpu / Usage(*default["usage"]).cpu, 2),
            ("WER less the first's", wer - default["wer"], 0.2),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
