"""Telling recordings apart by their content, wherever they lie."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from tbsr.corpus.utterance import is_command
from tbsr.runtime.files import digest, file_digest

UNREADABLE = "unreadable"


def source_digest(source: str) -> str:
    """A command is not run for this: it stands for its text, and for any files that it names."""
    if not is_command(source):
        return _file_digest(Path(source))
    words = source.split()
    with suppress(ValueError):
        words = [word.strip("\"'") for word in shlex.split(source[:-1], posix=os.name != "nt")]
    return digest([source, *(_file_digest(Path(word)) for word in words)])


def _file_digest(path: Path) -> str:
    with suppress(OSError, ValueError):
        if path.is_file():
            return file_digest(path)
    return UNREADABLE
