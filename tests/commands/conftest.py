"""A small corpus of real audio files, cut from the demo, and an experiment on it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import write_data_dir
from tbsr.corpus.prepare import demo, wsj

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
def contents():
    return lambda folder: {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """Fill a folder by a function, once for all the test processes."""
    base = tmp_path_factory.getbasetemp()
    base = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def folder(name, fill):
        with FileLock(base / f"{name}.lock"):
            if not (base / f"{name}.done").exists():
                fill(base / name)
                (base / f"{name}.done").touch()
        return base / name

    return folder


@pytest.fixture(scope="session")
def corpus(once):
    def fill(folder):
        demo.unpack(folder / "discs")
        wsj.prepare(folder / "discs", folder)
        for name, every in (("train", 3), ("dev", 9), ("test", 7)):
            utterances = read_data_dir(folder / name, need_text=True)
            write_data_dir(folder / "small" / name, utterances[::every])

    return once("a corpus", fill)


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


def succeed(done):
    assert done.returncode == 0, done.stderr


@pytest.fixture(scope="session")
def trained(run, once):
    """A finished experiment, which no test may change."""
    return once("an experiment", lambda exp: succeed(run(exp, "--nj=2")))


@pytest.fixture(scope="session")
def wide(trained, run, once):
    """The same with wide beams, without which speech this clear has lattices of one sentence."""
    beams = [f"--set={a}.{b}=800" for a in ("select", "search") for b in ("beam", "lattice_beam")]
    return once("wide", lambda exp: succeed(run(exp, "--from", trained, *beams)))


@pytest.fixture(scope="session")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("needs chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*quiet, "--mute-audio"])


@pytest.fixture
def browse(browser):
    """Open files in Chromium. No page may raise an error, open a dialog or ask for the network."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 900}, offline=True), []

    def open_page(path):
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on(
            "request", lambda request: request.url.startswith("http") and faults.append(request.url)
        )
        page.goto(path.absolute().as_uri())
        return page

    yield open_page
    context.close()
    assert not faults
