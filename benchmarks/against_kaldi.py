"""Training and decoding CPU time, as ratios to Kaldi's GMM ladder on the same files and machine.

    python benchmarks/against_kaldi.py TASK TIMES WORK

TASK has the data folders train, dev and test, lexicon.txt and lm.arpa. TIMES is the table that
timing Kaldi's ladder on TASK left: a step, then its wall, user and system seconds, with the steps
that docs/results.md lists. WORK is the experiment's folder; stages that it has already finished
count with the times recorded there. The exit status is 1 if tbsr is the slower at either.
"""

import argparse
import csv
import json
import sys
from pathlib import Path

from targets import measure, report

TRAINING_STAGES = ("prepare", "features", "align", "project", "segment", "metric")
KALDI_TRAINING = ("features_train", "lang", "train_", "align_")
KALDI_DECODING = ("features_dev", "decode_sat_dev")


def kaldi_seconds(times: Path, steps: tuple[str, ...]) -> float:
    with times.open() as file:
        rows = [
            row for row in csv.DictReader(file, delimiter="\t") if row["step"].startswith(steps)
        ]
    return sum(float(row["user"]) + float(row["sys"]) for row in rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("task", "times", "work"):
        parser.add_argument(name, type=Path)
    task, times, work = vars(parser.parse_args()).values()
    inputs = {
        "train": "train",
        "dev": "dev",
        "test": "test",
        "lexicon": "lexicon.txt",
        "lm": "lm.arpa",
    }
    measure("tbsr", "run", *(f"--{key}={task / own}" for key, own in inputs.items()), "--exp", work)
    seconds = json.loads((work / "results.json").read_bytes())["seconds"]
    ours = {
        "training": (sum(seconds[stage]["cpu"] for stage in TRAINING_STAGES), KALDI_TRAINING),
        "decoding dev": (
            measure("tbsr", "transcribe", work / "model", task / "dev").cpu,
            KALDI_DECODING,
        ),
    }
    rows = []
    for name, (cpu, steps) in ours.items():
        theirs = kaldi_seconds(times, steps)
        rows.append((f"{name}, {cpu:.0f} CPU seconds over Kaldi's {theirs:.0f}", cpu / theirs, 1.0))
    return report(rows)


if __name__ == "__main__":
    sys.exit(main())
