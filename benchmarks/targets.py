"""Measure the speed and memory targets, each as a whole process, on an otherwise idle machine.

    python benchmarks/targets.py libri5k WORK --corpus DIR
    python benchmarks/targets.py demo WORK
    python benchmarks/targets.py clone WORK

WORK is a new folder. The exit status is 1 if a target is missed. The targets are for two cores.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple, TextIO

import soundfile

from tbsr.corpus.inputs import read_data_dir

ROOT = Path(__file__).resolve().parent.parent


class Usage(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds
    memory: float  # the peak resident set, in GB


#: A figure's name, its value and its target.
Row = tuple[str, float, float]


def measure(
    *command: str | Path, environment: dict[str, str] | None = None, output: TextIO = sys.stderr
) -> Usage:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=output, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return Usage(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)


def report(rows: list[Row]) -> bool:
    """Print the rows, and say whether any target is missed."""
    for name, value, target in rows:
        print(f"{name}: {value:.3g} (at most {target:.3g}{'' if value <= target else ': missed'})")
    return any(value > target for _, value, target in rows)


def libri5k(work: Path, corpus: Path) -> list[Row]:
    """Training is the whole recipe, so it includes tuning and decoding dev and test."""
    training = measure(ROOT / "recipes/librispeech/run.sh", "--corpus", corpus, "--exp", work)
    decoding = measure("tbsr", "transcribe", work / "model", work / "data/dev")
    dev = read_data_dir(work / "data/dev", need_text=False)
    seconds = sum(soundfile.info(utterance.source).duration for utterance in dev)
    return [
        ("training, minutes", training.wall / 60, 20),
        ("training, GB", training.memory, 6),
        ("decoding dev, CPU time over the audio's length", decoding.cpu / seconds, 0.12),
    ]


def demo(work: Path) -> list[Row]:
    """An empty cache makes every kernel compile, librosa's too."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(work / "cache")}
    usage = measure("tbsr", "demo", "--exp", work / "demo", environment=environment)
    return [("the demo, minutes", usage.wall / 60, 2)]


def clone(work: Path) -> list[Row]:
    """With this environment off the path and pip's cache off, the clone installs everything."""
    subprocess.run(["git", "clone", "--quiet", ROOT, work], check=True)
    folders = [own for own in os.get_exec_path() if Path(own) != Path(sys.executable).parent]
    environment = {**os.environ, "PATH": os.pathsep.join(folders), "PIP_NO_CACHE_DIR": "1"}
    scripts = work / "recipes/wsj/run.sh", work / "tests/run.sh"
    seconds = sum(measure(script, environment=environment).wall for script in scripts)
    return [("a fresh clone's install, demo and tests, minutes", seconds / 60, 8)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=["libri5k", "demo", "clone"])
    parser.add_argument("work", type=Path)
    parser.add_argument("--corpus", type=Path, help="libri5k's folder")
    arguments = parser.parse_args()
    work = arguments.work.absolute()
    if work.exists():
        parser.error(f"{work} exists; name a new folder, so that all the work is timed")
    if arguments.what == "libri5k":
        rows = libri5k(work, arguments.corpus or parser.error("libri5k needs --corpus"))
    else:
        rows = demo(work) if arguments.what == "demo" else clone(work)
    return report(rows)


if __name__ == "__main__":
    sys.exit(main())
