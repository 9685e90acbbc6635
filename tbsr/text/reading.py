"""Users' text files."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import cast

import webencodings

from tbsr.errors import Complain, FileError, stop
from tbsr.limits import LINE_BYTES, TEXT_BYTES

#: Stands for bytes that are not text. No decoder gives it otherwise.
UNDECODED = "\udcff"
NOT_TEXT = "this is not UTF-8 text; save the file as UTF-8"

codecs.register_error("tbsr.mark", lambda error: (UNDECODED, cast(UnicodeDecodeError, error).end))


def decode(chunks: Iterable[bytes]) -> Iterator[str]:
    """UTF-8, or what a byte-order mark says. CR and CRLF become LF, and no other ends a line."""
    texts, _ = webencodings.iter_decode(chunks, webencodings.UTF8, "tbsr.mark")
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    yield from map(line_ends.decode, texts)
    yield line_ends.decode("", final=True)


def read_bytes(path: Path, most: int = TEXT_BYTES) -> bytes:
    try:
        if path.stat().st_size > most:
            problem = f"this is over the limit of {most // 10**6} MB for such a file"
            raise FileError(path, None, f"{problem}; give a part of it")
        return path.read_bytes()
    except OSError as error:
        raise FileError(path, None, f"{error.strerror}; check the path") from None


def read_text(path: Path, complain: Complain = stop, most: int = TEXT_BYTES) -> str:
    """A file's text, as `decode` gives it."""
    return checked(path, "".join(decode([read_bytes(path, most)])), complain)


def head_of(path: Path, size: int) -> str:
    """The text of a file's first bytes, to tell its kind by. Empty if it cannot be read."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return "".join(decode([file.read(size)]))
    return ""


def checked(path: Path, text: str, complain: Complain = stop) -> str:
    """Without undecoded bytes and nulls, the first of which is complained of."""
    if places := [place for bad in (UNDECODED, "\0") if (place := text.find(bad)) >= 0]:
        complain(FileError(path, text.count("\n", 0, min(places)) + 1, NOT_TEXT))
    return text.replace(UNDECODED, "").replace("\0", "")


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


def split_fields(line: str) -> list[str]:
    """At spaces and tabs alone, as Kaldi and ARPA files have it."""
    return [*filter(None, line.replace("\t", " ").split(" "))]
