"""Reading back-off language models in ARPA format."""

import logging
import math
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tbsr.errors import Complain, FileError, stop
from tbsr.lang.compression import open_model
from tbsr.limits import NGRAM_ORDER, NGRAMS, VOCABULARY
from tbsr.runtime.arrays import Floats, Ints
from tbsr.text.reading import NOT_TEXT, UNDECODED, split_fields

log = logging.getLogger(__name__)

#: The format's stand-in for the logarithm of zero.
LOG_ZERO = -99.0
MARKERS = BEGIN, END, UNKNOWN_WORD = "<s>", "</s>", "<unk>"

_COUNT = re.compile(r"ngram\s+(\d+)\s*=\s*(\d+)")
_CUT_SHORT = "the model stops before its \\end\\ line, so it is cut short; copy or build it again"


class Section(NamedTuple):
    """The n-grams of one order, with base-10 logarithms as in the file."""

    words: Ints  # (count, order): positions in the vocabulary
    logprob: Floats  # (count,)
    backoff: Floats  # (count,): 0 where the file gives none


def read_arpa(path: Path, complain: Complain = stop) -> tuple[list[str], list[Section]]:
    """The unigrams' words in the file's order, and a section for each order from 1 up."""
    with open_model(path) as stream:
        parser = _Parser(path, stream, complain)
        sections = [parser.section(order) for order in sorted(parser.counts)]
        parser.expect("\\end\\")
    return list(parser.vocabulary), sections


def read_vocabulary(path: Path) -> list[str]:
    """The unigrams' words, ``<s>`` and its like among them. The higher orders are not parsed."""
    with open_model(path) as stream:
        parser = _Parser(path, stream, stop)
        parser.section(1)
    return list(parser.vocabulary)


class _Parser:
    """One pass over a model. Between calls, `line` is the heading that comes next."""

    def __init__(self, path: Path, stream: Iterator[str], complain: Complain) -> None:
        self.path, self.complain = path, complain
        self.lines = enumerate(stream, start=1)
        self.number = 0
        self.line = ""
        self.sound = True
        self.ahead: tuple[int, str] | None = None  # a line that was read to see if there is one
        self.vocabulary: dict[str, int] = {}
        self.counts = self._read_counts()
        self._check_limits(len(self.counts), self.counts[1], sum(self.counts.values()))

    def section(self, order: int) -> Section:
        """Read the n-grams under the next heading."""
        self.expect(f"\\{order}-grams:")
        words, logprob, backoff = array("i"), array("f"), array("f")
        word_id = self._new_word if order == 1 else self.vocabulary.__getitem__
        for fields in islice(self._rows(), (VOCABULARY if order == 1 else NGRAMS) + 1):
            try:
                if not order < len(fields) <= order + 2:
                    raise ValueError
                score = _logarithm(fields[0])
                weight = _logarithm(fields[-1]) if len(fields) == order + 2 else 0.0
                words.extend(map(word_id, fields[1 : order + 1]))
                logprob.append(score)
                backoff.append(weight)
            except KeyError as error:
                del words[order * len(logprob) :]
                self.complain(self._bad_row(f"{error} has no 1-gram; add one, or drop this line"))
            except ValueError:
                form = f"LOG10-PROBABILITY{' WORD' * order} [LOG10-BACK-OFF]"
                self.complain(self._bad_row(f"this is not a {order}-gram; write {form}"))
        self._check_limits(order, len(logprob) * (order == 1), len(logprob))
        if len(logprob) != self.counts[order] and self.sound:
            message = "%s announces %d %d-grams but has %d"
            log.warning(message, self.path, self.counts[order], order, len(logprob))
        return Section(
            np.asarray(words).reshape(-1, order), np.asarray(logprob), np.asarray(backoff)
        )

    def expect(self, heading: str) -> None:
        """Check that this heading comes next."""
        if self.line != heading:
            raise self._error(
                f"expected {heading} and found {self.line:.80};"
                " the sections must match the counts under \\data\\"
            )

    def _check_limits(self, order: int, words: int, ngrams: int) -> None:
        for found, limit, what in (
            (order, NGRAM_ORDER, "orders"),
            (words, VOCABULARY, "words"),
            (ngrams, NGRAMS, "n-grams"),
        ):
            if found > limit:
                problem = f"this is over the limit of {limit:,} {what}"
                raise FileError(self.path, None, f"{problem}; prune it, or see docs/limits.md")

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
            while fields := line.split() if line.isascii() else _fields(line):
                if fields[0][0] == "\\":
                    self.line = line.strip()
                    return
                yield fields
                if not self.ahead:
                    break
                (self.number, line), self.ahead = self.ahead, None
        raise self._error(_CUT_SHORT)

    def _new_word(self, word: str) -> int:
        if UNDECODED in word:
            raise self._error(NOT_TEXT)
        return self.vocabulary.setdefault(word, len(self.vocabulary))

    def _bad_row(self, message: str) -> FileError:
        """A malformed line, unless it is the last one: then the file was cut there."""
        self.sound, self.ahead = False, next(self.lines, None)
        if not self.ahead:
            raise self._error(_CUT_SHORT)
        return self._error(message)

    def _error(self, message: str) -> FileError:
        return FileError(self.path, self.number, message)


def _fields(line: str) -> list[str]:
    """Spaces and tabs part them, and a word may hold any other kind of space.

    A line in which such a space follows the probability has been typed with those throughout.
    """
    fields = split_fields(line)
    return fields if fields[0].isascii() else line.split()


def _logarithm(field: str) -> float:
    """A finite number: ``-inf`` is taken as `LOG_ZERO`, and ``nan`` and ``inf`` are refused."""
    value = float(field)
    if not value < math.inf:
        raise ValueError(field)
    return value if value > LOG_ZERO else LOG_ZERO
