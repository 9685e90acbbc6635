"""Users' text files, and when two spellings are one word."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from tbsr.errors import FileError


def read_text(path: Path) -> str:
    """A UTF-8 file, with or without a byte-order mark, and with any line ends."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise FileError(path, line, "this is not UTF-8 text; save the file as UTF-8") from None
    except OSError as error:
        raise FileError(path, None, f"{error.strerror}; check the path") from None


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number."""
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if stripped := line.strip():
            yield number, stripped


def fold(word: str) -> str:
    """The form under which words compare equal, whatever their case or Unicode composition."""
    return unicodedata.normalize("NFC", word.casefold())
