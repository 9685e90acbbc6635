"""Time a first use, as whole processes on an otherwise idle machine; and what benchmarks share.

    python benchmarks/targets.py demo WORK
    python benchmarks/targets.py clone WORK

WORK is a new folder. The exit status is 1 if a target is missed. The targets are for two cores.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, NamedTuple, TextIO

import soundfile

from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.scoring.wer import score

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
ROOT = Path(__file__).resolve().parent.parent


class Usage(NamedTuple):
    wall: float  # seconds
    cpu: float  # seconds
    memory: float  # the peak resident set, in GB

    def __str__(self) -> str:
        return f"{self.wall:.2f} s, {self.cpu:.2f} CPU s, {self.memory:.2f} GB"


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


def transcribe(model: Path, data: Path, *options: str, cores: int = 2) -> tuple[Usage, float]:
    """What transcribing a folder takes on so many cores, and its WER."""
    allowed = os.sched_getaffinity(0)
    with NamedTemporaryFile("w", encoding="utf-8") as found:
        os.sched_setaffinity(0, sorted(allowed)[:cores])
        usage = measure("tbsr", "transcribe", model, data, *options, output=found.file)
        os.sched_setaffinity(0, allowed)
        counts = score(read_transcripts(data / "text"), read_transcripts(Path(found.name)))
    return usage, counts.wer


def run(task: Path, exp: Path, *options: str | Path) -> Usage:
    """`task` has the data folders train, dev and test, lexicon.txt and lm.arpa."""
    names = {
        name.partition(".")[0]: name for name in ("train", "dev", "test", "lexicon.txt", "lm.arpa")
    }
    inputs = [f"--{option}={task / name}" for option, name in names.items()]
    return measure("tbsr", "run", *inputs, "--exp", exp, *options)


def seconds_in(data: Path) -> float:
    return sum(soundfile.info(u.source).duration for u in read_data_dir(data, need_text=False))


def remembered(path: Path, make: Callable[[], Any]) -> Any:
    """A long measurement, which a second call with the same folder reads back."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(make()))
    return json.loads(path.read_text())


def report(rows: list[Row]) -> bool:
    """Print the rows, and say whether any target is missed."""
    for name, value, target in rows:
        print(f"{name}: {value:.3g} (at most {target:.3g}{'' if value <= target else ': missed'})")
    return any(value > target for _, value, target in rows)


def demo(work: Path) -> list[Row]:
    """An empty cache makes every kernel compile, librosa's too."""
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(work / "cache")}
    usage = measure("tbsr", "demo", "--exp", work / "demo", environment=environment)
    return [("the demo, minutes", usage.wall / 60, 2)]


def clone(work: Path) -> list[Row]:
    """With this environment off the path and pip's cache off, the clone installs everything."""
    subprocess.run(["git", "clone", "--quiet", ROOT, work], check=True)
    folders = [
        folder for folder in os.get_exec_path() if Path(folder) != Path(sys.executable).parent
    ]
    environment = {**os.environ, "PATH": os.pathsep.join(folders), "PIP_NO_CACHE_DIR": "1"}
    scripts = work / "recipes/wsj/run.sh", work / "tests/run.sh"
    seconds = sum(measure(script, environment=environment).wall for script in scripts)
    return [("a fresh clone's install, demo and tests, minutes", seconds / 60, 8)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("what", choices=["demo", "clone"])
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    work = arguments.work.absolute()
    if work.exists():
        parser.error(f"{work} exists; name a new folder, so that all the work is timed")
    return report(demo(work) if arguments.what == "demo" else clone(work))


if __name__ == "__main__":
    sys.exit(main())
