"""Time each command and Python entry point that the other benchmarks leave out, small and large.

    python benchmarks/commands.py TASK EXP WORK

EXP is a finished experiment on TASK, and WORK a new folder. Small is one utterance of TASK's test
set, and large is all of it.
"""

import argparse
import os
import time
from pathlib import Path

import soundfile
from targets import measure, run

from tbsr import Recognizer
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import write_data_dir


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    for name in ("task", "exp", "work"):
        parser.add_argument(name, type=Path)
    task, exp, work = vars(parser.parse_args()).values()
    model, utterances = exp / "model", read_data_dir(task / "test", need_text=True)
    first = utterances[0]
    write_data_dir(work / "small", [first])
    language = f"--lexicon={task / 'lexicon.txt'}", f"--lm={task / 'lm.arpa'}"
    commands = {
        "explain, small": ["explain", model, first.source, "--out", work / "why.html"],
        "compare": ["compare", exp, exp],
    }
    for size, data in (("small", work / "small"), ("large", task / "test")):
        commands |= {
            f"validate, {size}": ["validate", data, *language],
            f"transcribe to TextGrids, {size}": [
                *("transcribe", model, data, "--format=textgrid", "--out", work / f"{size} grids")
            ],
            f"align, {size}": ["align", model, data],
            f"enroll, {size}": ["enroll", model, data, "--out", work / f"{size} model"],
            f"score --html, {size}": [
                *("score", data / "text", data / "text", "--html", work / f"{size}.html")
            ],
        }
    print(
        f"small: {soundfile.info(first.source).duration:.1f} s; large: {len(utterances)} utterances"
    )
    with Path(os.devnull).open("w") as nowhere:
        for name, command in commands.items():
            print(f"{name}: {measure('tbsr', *command, output=nowhere)}", flush=True)
    print(f"run, with nothing to do: {run(task, exp)}")

    recognizer = Recognizer.load(model)
    calls = {
        "load": lambda: Recognizer.load(model),
        "transcribe": lambda: recognizer.transcribe(first.source),
        "align": lambda: recognizer.align(first.source, text=first.words),
        "explain": lambda: recognizer.explain(first.source),
    }
    for name, call in calls.items():
        call()
        start = time.perf_counter()
        call()
        print(f"Recognizer.{name}, a second time: {time.perf_counter() - start:.2f} s")


if __name__ == "__main__":
    main()
