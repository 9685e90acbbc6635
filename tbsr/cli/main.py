"""The entry point, which turns every mistake of a user's into one message."""

import io
import logging
import os
import shlex
import sys

from tbsr.cli.parser import build_parser
from tbsr.errors import TbsrError

log = logging.getLogger("tbsr")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        return f"tbsr: {level}{record.getMessage()}"


def main() -> int:
    arguments = build_parser().parse_args()
    arguments.command_line = shlex.join(["tbsr", *sys.argv[1:]])
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    console = logging.StreamHandler()
    console.setLevel(logging.INFO)
    console.setFormatter(_Formatter())
    log.addHandler(console)
    log.setLevel(logging.DEBUG)
    logging.raiseExceptions = False  # on a full disk, the work itself reports that
    try:
        arguments.handler(arguments)
    except TbsrError as error:
        log.error("%s", error)
    except BrokenPipeError:  # as with `| head`; the flush at exit must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        log.error("%s%s; mend that, and run this again", place, error.strerror or error)
    except KeyboardInterrupt:
        log.error("interrupted")
        return 130
    else:
        return 0
    return 1
