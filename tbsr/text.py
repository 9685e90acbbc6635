"""Users' text files, and when two spellings are one word."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from tbsr.errors import Complain, FileError, stop
from tbsr.limits import TEXT_BYTES

#: What `fold` takes for an apostrophe: both curly ones, and the modifier letter.
_APOSTROPHES = str.maketrans("\u2018\u2019\u02bc", "'''")
#: Bytes that are not UTF-8, as they are read; and the nulls of UTF-16.
_UNDECODED = re.compile("[\udc80-\udcff\0]")


def read_text(path: Path, complain: Complain = stop) -> str:
    """A UTF-8 file, with or without a byte-order mark, and with any line ends."""
    try:
        if path.stat().st_size > TEXT_BYTES:
            problem = f"this is over the limit of {TEXT_BYTES // 10**6} MB for a text file"
            raise FileError(path, None, f"{problem}; give a part of it")
        text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise FileError(path, None, f"{error.strerror}; check the path") from None
    if bad := _UNDECODED.search(text):
        line = text.count("\n", 0, bad.start()) + 1
        complain(FileError(path, line, "this is not UTF-8 text; save the file as UTF-8"))
        return _UNDECODED.sub("", text)
    return text


def read_lines(path: Path, complain: Complain = stop) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, each with its number.

    Files that were joined may have a byte-order mark on any line.
    """
    for number, line in enumerate(read_text(path, complain).split("\n"), start=1):
        if stripped := line.lstrip("\ufeff").strip():
            yield number, stripped


def split_words(text: str) -> tuple[str, ...]:
    """At any Unicode space, with accents composed."""
    return tuple(unicodedata.normalize("NFC", text).split())


def fold(word: str) -> str:
    """The form under which words compare equal, whatever their case, composition or apostrophe."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFC", word.casefold().translate(_APOSTROPHES))
