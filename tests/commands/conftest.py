"""A small corpus of real audio files, cut from the demo, and an experiment on it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tbsr.corpus import demo, wsj
from tbsr.corpus.datadir import read_data_dir, write_data_dir

ROOT = Path(__file__).parents[2]
#: Settings that make a run take seconds.
QUICK = ["--set=align.flat_iterations=8", "--set=metric.epochs=1", "--set=metric.checkpoints=1"]


def call(*command, cwd=None):
    """Run a program to its end. Whatever goes wrong, the user must never see a traceback."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [*map(str, command)],
        capture_output=True,
        text=True,
        cwd=cwd,
        env={**os.environ, "PATH": path},
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert "Warning" not in done.stderr, done.stderr
    return done


@pytest.fixture(scope="session")
def tbsr():
    return lambda *arguments, **options: call(sys.executable, "-m", "tbsr", *arguments, **options)


@pytest.fixture(scope="session")
def recipe():
    return lambda name, *arguments, **options: call(ROOT / "recipes" / name, *arguments, **options)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a corpus")
    demo.unpack(folder / "discs")
    wsj.prepare(folder / "discs", folder)
    for name, every in (("train", 3), ("dev", 9), ("test", 7)):
        write_data_dir(
            folder / "small" / name, read_data_dir(folder / name, need_text=True)[::every]
        )
    return folder


@pytest.fixture(scope="session")
def run_arguments(corpus):
    def arguments(exp, *more, **changes):
        inputs = {name: corpus / "small" / name for name in ("train", "dev", "test")}
        inputs |= {"lexicon": corpus / "lexicon.txt", "lm": corpus / "lm.arpa", **changes}
        given = [f"--{name}={path}" for name, path in inputs.items() if path]
        return ["run", *given, "--exp", exp, *QUICK, *more]

    return arguments


@pytest.fixture(scope="session")
def run(tbsr, run_arguments):
    return lambda *arguments, **changes: tbsr(*run_arguments(*arguments, **changes))


@pytest.fixture(scope="session")
def trained(run, tmp_path_factory):
    """A finished experiment, which no test may change."""
    exp = tmp_path_factory.mktemp("an experiment")
    done = run(exp, "--nj=2")
    assert done.returncode == 0, done.stderr
    return exp


@pytest.fixture(scope="session")
def wide(trained, run, tmp_path_factory):
    """The same with wide beams, without which speech this clear has lattices of one sentence."""
    exp = tmp_path_factory.mktemp("wide")
    beams = [f"--set={a}.{b}=800" for a in ("select", "search") for b in ("beam", "lattice_beam")]
    done = run(exp, "--from", trained, *beams)
    assert done.returncode == 0, done.stderr
    return exp
