"""The entry point, which turns every mistake of a user's into one message."""

import atexit
import gc
import io
import logging
import os
import shlex
import sys

from tbsr.cli.stopping import stop_on_signals
from tbsr.errors import TbsrError

log = logging.getLogger("tbsr")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return f"tbsr: {level}{record.getMessage()}"


def main() -> int:
    # Imports make many objects and no garbage. Looking through them takes a tenth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Redirected on Windows, they would have a code page that lacks most of the world's letters.
    for stream, errors in ((sys.stdout, "surrogateescape"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors=errors, newline="\n")
    console = logging.StreamHandler()
    console.setLevel(logging.INFO)
    console.setFormatter(_Formatter())
    log.addHandler(console)
    log.setLevel(logging.DEBUG)
    logging.raiseExceptions = False  # on a full disk, the work itself reports that
    with stop_on_signals():
        try:
            _run_command()
        except TbsrError as error:
            log.error("%s", error)
        except BrokenPipeError:  # as with `| head`
            pass
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            log.error("%s%s; mend that, and run this again", place, error.strerror or error)
        else:
            return 0
        try:
            sys.stdout.flush()
        except OSError:  # the flush at exit must not fail again
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1


def _run_command() -> None:
    from tbsr.cli.parser import build_parser

    arguments = build_parser().parse_args()
    arguments.command_line = shlex.join(["tbsr", *sys.argv[1:]])
    arguments.handler(arguments)
    sys.stdout.flush()
