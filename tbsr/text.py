"""Users' text files, and when two spellings are one word."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from tbsr.errors import Complain, FileError, stop
from tbsr.limits import LINE_BYTES, TEXT_BYTES

#: What cannot be seen, such as a soft hyphen or a mark of direction.
_UNSEEN = "\u00ad\u061c\u200e\u200f\u2060\ufe0e\ufe0f\ufeff"
#: Within a word but no part of it: Armenian's marks of intonation, and Arabic's stretching.
_ORNAMENTS = "\u055b\u055c\u055e\u0640"
#: One form for each apostrophe and hyphen, and a space for the one of no width.
PLAIN = str.maketrans("\u2018\u2019`\u00b4\u2010\u2011\u200b", "''''-- ", _UNSEEN + _ORNAMENTS)
#: Letters that are often typed as an apostrophe: the modifier letter, Armenian's and Hebrew's.
_FOLDED = PLAIN | str.maketrans("\u02bc\u055a\u05f3", "'''")
#: Bytes that are not UTF-8, as they are read; and the nulls of UTF-16.
_UNDECODED = re.compile("[\udc80-\udcff\0]")


def read_text(path: Path, complain: Complain = stop, most: int = TEXT_BYTES) -> str:
    """A UTF-8 file, with or without a byte-order mark, and with any line ends."""
    try:
        if path.stat().st_size > most:
            problem = f"this is over the limit of {most // 10**6} MB for such a file"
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
    for number, line in enumerate(re.finditer(".*\n?", read_text(path, complain)), start=1):
        if line.end() - line.start() > LINE_BYTES:
            problem = f"this line is over the limit of {LINE_BYTES // 10**6} MB; divide it"
            raise FileError(path, number, problem)
        if stripped := line[0].lstrip("\ufeff").strip():
            yield number, stripped


def split_words(text: str) -> tuple[str, ...]:
    """At any Unicode space, with accents composed."""
    return tuple(unicodedata.normalize("NFC", text).split())


def fold(word: str) -> str:
    """The form under which words compare equal, whatever their case, composition or apostrophe."""
    if word.isascii():
        return word.lower().replace("`", "'")
    return unicodedata.normalize("NFC", word.casefold().translate(_FOLDED))
