"""Decoding without a guide, on one core, of one file, and with a language model of WSJ's size.

    python benchmarks/decoding.py TASK EXP WORK

EXP is the default experiment on TASK, as against_kaldi.py leaves it. WORK is a new folder. The exit
status is 1 if a target is missed.
"""

import argparse
import os
import statistics
import sys
from pathlib import Path

import large_model
import soundfile
from targets import Row, measure, report, run, seconds_in, transcribe

from tbsr.corpus.inputs import read_data_dir


def quick_commands(task: Path, exp: Path) -> list[Row]:
    utterances = read_data_dir(task / "dev", need_text=False)
    audio = min((u.source for u in utterances), key=lambda f: abs(soundfile.info(f).duration - 5))
    commands = [
        ("transcribing five seconds", ["transcribe", exp / "model", audio], 1.5),
        ("--help", ["--help"], 0.3),
        ("scoring dev", ["score", task / "dev/text", exp / "details/dev/hyp.txt"], 0.3),
    ]
    with Path(os.devnull).open("w") as nowhere:
        return [
            (
                f"{name}, seconds",
                statistics.median(measure("tbsr", *command, output=nowhere).wall for _ in range(7)),
                target,
            )
            for name, command, target in commands
        ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("task", "exp", "work"):
        parser.add_argument(name, type=Path)
    task, exp, work = vars(parser.parse_args()).values()
    work.mkdir(parents=True)
    lexicon, lm = large_model.write(task / "lexicon.txt", task / "lm.arpa", work)
    large = f"--lexicon={lexicon}", f"--lm={lm}"
    compiling = run(task, work / "exp", *large, "--stop-stage=prepare")
    print(f"stage 0 with the large model: {compiling}")
    large_model.swap_in(exp / "model", lexicon, lm, work / "model")

    def decode(name: str, model: Path, *options: str, cores: int = 2):
        usage, wer = transcribe(model, task / "dev", *options, cores=cores)
        print(f"{name}: WER {wer:.2f}, {usage}", flush=True)
        return usage

    turns = [[decode(f"{n} core(s)", exp / "model", cores=n) for n in (2, 1)] for _ in range(3)]
    default, alone = (statistics.median_low(usages) for usages in zip(*turns, strict=True))
    unguided = decode("unguided", exp / "model", "--set=select.guide=none")
    wide = decode("the large model", work / "model")
    rows = [
        ("unguided, CPU time over the audio's", unguided.cpu / seconds_in(task / "dev"), 0.05),
        ("wall time on two cores over that on one", default.wall / alone.wall, 1 / 1.8),
        ("compiling the large model, seconds", compiling.wall, 30),
        ("decoding with it, CPU time over the default's", wide.cpu / default.cpu, 2),
    ]
    return report([*rows, *quick_commands(task, exp)])


if __name__ == "__main__":
    sys.exit(main())
