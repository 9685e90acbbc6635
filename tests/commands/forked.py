"""Commands as processes that are forked from one which has done the imports, to start at once."""

import multiprocessing
import os
import resource
import sys
from pathlib import Path
from subprocess import CompletedProcess
from tempfile import TemporaryDirectory

from tbsr.cli.main import main

CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(
    ["pytest", "tbsr.validation", "tbsr.recognizer", "tbsr.pipeline.runner", "scipy.linalg", "av"]
)
STREAMS = ("stdout", "stderr")


def tbsr(*arguments, cwd=".", caps=(), timeout=600):
    """Like the fixture of this name. `caps` are pairs of a resource and its limit."""
    with TemporaryDirectory() as folder:
        process = CONTEXT.Process(target=_call, args=([*map(str, arguments)], cwd, caps, folder))
        process.start()
        process.join(timeout)
        process.kill()
        stdout, stderr = (Path(folder, name).read_text("utf-8") for name in STREAMS)
    assert process.exitcode is not None, "it took too long"
    assert "Traceback" not in stderr and "Warning" not in stderr, stderr
    return CompletedProcess(arguments, process.exitcode, stdout, stderr)


def _call(arguments, cwd, caps, folder):
    for number, name in enumerate(STREAMS, start=1):
        os.dup2(os.open(Path(folder, name), os.O_WRONLY | os.O_CREAT), number)
    for kind, limit in caps:
        resource.setrlimit(kind, (limit, limit))
    os.chdir(cwd)
    sys.argv = ["tbsr", *arguments]
    sys.exit(main())
