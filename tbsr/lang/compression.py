"""The text of a language model's file, whether that is plain or packed."""

import gzip
import io
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

import ncompress

from tbsr.errors import FileError
from tbsr.limits import ARPA_BYTES, NGRAMS
from tbsr.text.reading import decode

_GZIP, _COMPRESS, _KENLM = b"\x1f\x8b", b"\x1f\x9d", b"mmap lm "
#: No line of a model is as long as this, and no header.
_CHUNK = 1 << 20
#: Lines beside the n-grams: the header, headings and blank ones.
_SPARE_LINES = 1_000_000


def is_binary(path: Path) -> bool:
    """Whether a file is a model in KenLM's own format."""
    with path.open("rb") as file:
        return file.peek().startswith(_KENLM)


@contextmanager
def open_model(path: Path) -> Iterator[Iterator[str]]:
    """The lines of a plain, gzip or compress file, told apart by their first bytes.

    It is measured first, which is far quicker than parsing it, and takes no memory.
    """
    try:
        if path.exists() and not path.is_file():
            raise FileError(path, None, "this is a folder or a pipe; name a file")
        check_size(path, path.stat().st_size)
        if is_binary(path):
            message = "this is a KenLM binary; give the ARPA file that it was built from"
            raise FileError(path, None, message)
        with path.open("rb") as file:
            magic, gauge = file.peek(), _Gauge(path)
            data: BinaryIO | gzip.GzipFile = file
            if magic.startswith(_COMPRESS):
                ncompress.decompress(file, gauge)
                file.seek(0)
                data = io.BytesIO(ncompress.decompress(file))
            else:
                data = gzip.GzipFile(fileobj=file) if magic.startswith(_GZIP) else file
                shutil.copyfileobj(data, gauge, _CHUNK)
                data.seek(0)
            # The header may hold any bytes. The parser checks the words.
            yield chain.from_iterable(_whole_lines(decode(iter(lambda: data.read(_CHUNK), b""))))
    except (EOFError, ValueError, gzip.BadGzipFile, zlib.error) as error:
        message = f"the packed file is damaged or cut short ({error}); copy it again"
        raise FileError(path, None, message) from None
    except OSError as error:
        raise FileError(path, None, f"{error.strerror}; check the path") from None


def _whole_lines(texts: Iterable[str]) -> Iterator[list[str]]:
    rest = ""
    for text in texts:
        *lines, rest = (rest + text).split("\n")
        yield lines
    yield [rest] if rest else []


class _Gauge:
    """A sink for bytes, which refuses too many, too many lines, and too long a line."""

    def __init__(self, path: Path) -> None:
        self._path, self._total, self._lines, self._line = path, 0, 0, 0

    def write(self, chunk: bytes) -> int:
        self._total += len(chunk)
        ends = chunk.count(b"\n") or chunk.count(b"\r")
        self._lines += ends
        self._line = 0 if ends else self._line + len(chunk)
        check_size(self._path, self._total, self._lines)
        if self._line >= _CHUNK:
            raise FileError(self._path, None, "a line is over 1 MB; give a model in ARPA format")
        return len(chunk)

    def flush(self) -> None:
        """There is nothing to write out."""


def check_size(path: Path, size: int, lines: int = 0) -> None:
    if size > ARPA_BYTES or lines > NGRAMS + _SPARE_LINES:
        limit = f"{ARPA_BYTES // 10**9} GB" if size > ARPA_BYTES else f"{NGRAMS:,} n-grams"
        problem = f"unpacked, this is over the limit of {limit}"
        raise FileError(path, None, f"{problem}; prune it, or see docs/limits.md")
