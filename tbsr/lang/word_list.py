"""A bare list of words, which may stand wherever a lexicon does."""

import logging
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from textwrap import shorten

from tbsr.errors import Complain, FileError, TbsrError, stop
from tbsr.lang.lexicon import COMMENT, Lexicon
from tbsr.limits import VOCABULARY
from tbsr.text.reading import read_lines
from tbsr.text.words import split_words

log = logging.getLogger(__name__)

#: So many lines tell a list from a lexicon.
_SAMPLE = 1000


def read_word_list(path: Path, complain: Complain = stop) -> list[str]:
    """The words of a file in which most lines have just one, and none for any other file."""
    problems: list[TbsrError] = []
    lines = read_lines(path, problems.append) if path.is_file() else ()  # a pipe is read once
    rows = filter(None, (split_words(COMMENT.sub("", line)) for _, line in lines))
    found = [*islice(rows, _SAMPLE)]
    if 2 * sum(len(row) == 1 for row in found) <= len(found):
        return []
    for problem in problems:
        complain(problem)
    found += islice(rows, VOCABULARY)
    if len(found) > VOCABULARY:
        raise FileError(path, None, f"this is over the limit of {VOCABULARY:,} words; give fewer")
    if phrases := [" ".join(row) for row in found if row[1:]]:
        message = "%s is a word list, so its %d lines of several words are left out: %s"
        log.warning(message, path, len(phrases), shorten(", ".join(phrases[:100]), 300))
    return [row[0] for row in found if not row[1:]]


def warn_of_unsayable(words: Iterable[str], lexicon: Lexicon, source: str) -> None:
    if lost := [word for word in words if not lexicon.find(word)]:
        message = "%d words of %s cannot be pronounced, and are left out: %s"
        log.warning(message, len(lost), source, shorten(" ".join(lost[:100]), 200))
