"""Reading back-off language models in ARPA format."""

import gzip
import io
import logging
import math
import re
import zlib
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

import ncompress
import numpy as np

from tbsr.arrays import Floats, Ints
from tbsr.errors import FileError

log = logging.getLogger(__name__)

#: The format's stand-in for the logarithm of zero.
LOG_ZERO = -99.0
MARKERS = BEGIN, END, UNKNOWN_WORD = "<s>", "</s>", "<unk>"

_GZIP, _COMPRESS, _KENLM = b"\x1f\x8b", b"\x1f\x9d", b"mmap lm "
_COUNT = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)")
_CUT_SHORT = "the model stops before its \\end\\ line, so it is cut short; copy or build it again"


class Section(NamedTuple):
    """The n-grams of one order, with base-10 logarithms as in the file."""

    words: Ints  # (count, order): positions in the vocabulary
    logprob: Floats  # (count,)
    backoff: Floats  # (count,): 0 where the file gives none


def read_arpa(path: Path) -> tuple[list[str], list[Section]]:
    """The unigrams' words in the file's order, and a section for each order from 1 up."""
    with _open(path) as stream:
        parser = _Parser(path, stream)
        sections = [parser.section(order) for order in sorted(parser.counts)]
        parser.expect("\\end\\")
        stream.read()  # gzip verifies its checksum at the end
    return list(parser.vocabulary), sections


def read_vocabulary(path: Path) -> list[str]:
    """The unigrams' words, ``<s>`` and its like among them. The higher orders are not parsed."""
    with _open(path) as stream:
        parser = _Parser(path, stream)
        parser.section(1)
    return list(parser.vocabulary)


def is_binary(path: Path) -> bool:
    """Whether a file is a model in KenLM's own format."""
    with path.open("rb") as file:
        return file.peek().startswith(_KENLM)


def rewrite_arpa(source: Path, target: Path) -> Path:
    """Write the model in its plainest form: no header, all three markers, at least two orders."""
    vocabulary, sections = read_arpa(source)
    spelt = [word.lower() if word.lower() in MARKERS else word for word in vocabulary]
    added = [f"{LOG_ZERO * (own != END)}\t{own}\n" for own in MARKERS if own not in spelt]
    if len(sections) == 1:
        nothing = np.empty((0, 2), int), np.empty(0), np.empty(0)
        sections = [sections[0]._replace(backoff=0 * sections[0].backoff), Section(*nothing)]
    counts = [len(spelt) + len(added), *(len(own.words) for own in sections[1:])]
    with target.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {order}={count}\n" for order, count in enumerate(counts, start=1))
        for order, (words, logprob, backoff) in enumerate(sections, start=1):
            file.write(f"\n\\{order}-grams:\n")
            file.writelines(added if order == 1 else [])
            grams = map(" ".join, np.array(spelt, object)[words])
            for own, gram, weight in zip(logprob.clip(max=0), grams, backoff, strict=True):
                tail = f"\t{weight}" if weight and order < len(sections) else ""
                file.write(f"{own}\t{gram}{tail}\n")
        file.write("\n\\end\\\n")
    return target


@contextmanager
def _open(path: Path) -> Iterator[TextIO]:
    """The text of a plain, gzip or compress file, told apart by their first bytes."""
    try:
        with path.open("rb") as file:
            magic = file.peek()
            data: io.BufferedReader | gzip.GzipFile | io.BytesIO = file
            if magic.startswith(_KENLM):
                message = "this is a KenLM binary; give the ARPA file that it was built from"
                raise FileError(path, None, message)
            if magic.startswith(_GZIP):
                data = gzip.GzipFile(fileobj=file)
            elif magic.startswith(_COMPRESS):
                data = io.BytesIO(ncompress.decompress(file))
            # The header may hold any bytes. The parser checks the words.
            yield io.TextIOWrapper(data, encoding="utf-8-sig", errors="surrogateescape")
    except (EOFError, ValueError, gzip.BadGzipFile, zlib.error) as error:
        message = f"the packed file is damaged or cut short ({error}); copy it again"
        raise FileError(path, None, message) from None
    except OSError as error:
        raise FileError(path, None, f"{error.strerror}; check the path") from None


class _Parser:
    """One pass over a model. Between calls, `line` is the heading that comes next."""

    def __init__(self, path: Path, stream: TextIO) -> None:
        self.path = path
        self.lines = enumerate(stream, start=1)
        self.number = 0
        self.line = ""
        self.vocabulary: dict[str, int] = {}
        self.counts = self._read_counts()

    def section(self, order: int) -> Section:
        """Read the n-grams under the next heading."""
        self.expect(f"\\{order}-grams:")
        words, logprob, backoff = array("i"), array("f"), array("f")
        word_id = self._new_word if order == 1 else self.vocabulary.__getitem__
        for fields in self._rows():
            try:
                if not order < len(fields) <= order + 2:
                    raise ValueError
                logprob.append(_logarithm(fields[0]))
                backoff.append(_logarithm(fields[-1]) if len(fields) == order + 2 else 0.0)
                words.extend(map(word_id, fields[1 : order + 1]))
            except KeyError as error:
                raise self._bad_row(f"{error} has no 1-gram; add one, or drop this line") from None
            except ValueError:
                form = f"LOG10-PROBABILITY{' WORD' * order} [LOG10-BACK-OFF]"
                raise self._bad_row(f"this is not a {order}-gram; write {form}") from None
        if len(logprob) != self.counts[order]:
            message = "%s announces %d %d-grams but has %d"
            log.warning(message, self.path, self.counts[order], order, len(logprob))
        return Section(
            np.asarray(words).reshape(-1, order), np.asarray(logprob), np.asarray(backoff)
        )

    def expect(self, heading: str) -> None:
        """Check that this heading comes next."""
        if self.line != heading:
            raise self._error(
                f"expected {heading} and found {self.line};"
                " the sections must match the counts under \\data\\"
            )

    def _read_counts(self) -> dict[int, int]:
        """Skip the free text, and read how many n-grams each order announces."""
        self.number = next((n for n, line in self.lines if line.strip() == "\\data\\"), 0)
        if not self.number:
            raise self._error("there is no \\data\\ line; give a model in ARPA format, as UTF-8")
        counts: dict[int, int] = {}
        for fields in self._rows():
            match = _COUNT.fullmatch(" ".join(fields))
            if not match or int(match[1]) != len(counts) + 1:
                raise self._bad_row(f"expected a count here; write ngram {len(counts) + 1}=COUNT")
            counts[int(match[1])] = int(match[2])
        if not counts:
            raise self._error("there are no counts under \\data\\; add ngram 1=COUNT and so on")
        return counts

    def _rows(self) -> Iterator[list[str]]:
        """The fields of each line up to the next heading."""
        for number, line in self.lines:
            self.number = number
            if fields := line.split():
                if fields[0][0] == "\\":
                    self.line = line.strip()
                    return
                yield fields
        raise self._error(_CUT_SHORT)

    def _new_word(self, word: str) -> int:
        try:
            word.encode()
        except UnicodeEncodeError:
            raise self._error("this is not UTF-8 text; save the file as UTF-8") from None
        return self.vocabulary.setdefault(word, len(self.vocabulary))

    def _bad_row(self, message: str) -> FileError:
        """A malformed line, unless it is the last one: then the file was cut there."""
        return self._error(message if next(self.lines, None) else _CUT_SHORT)

    def _error(self, message: str) -> FileError:
        return FileError(self.path, self.number, message)


def _logarithm(field: str) -> float:
    """A finite number: ``-inf`` is taken as `LOG_ZERO`, and ``nan`` and ``inf`` are refused."""
    value = float(field)
    if not value < math.inf:
        raise ValueError(field)
    return value if value > LOG_ZERO else LOG_ZERO
