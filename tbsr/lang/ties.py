"""The tokens of an open vocabulary: letters, each either tied to the next or the last of its word.

A whole word is a token that is not tied, so the same code reads either kind of vocabulary.
"""

import unicodedata
from collections.abc import Iterator, Sequence

#: It ends a tied token.
TIE = "\N{CHARACTER TIE}"


def tied(letters: Sequence[str]) -> list[str]:
    """The tokens of one word."""
    return [*(letter + TIE for letter in letters[:-1]), *letters[-1:]]


def word_slices(tokens: Sequence[str]) -> Iterator[slice]:
    start = 0
    for stop, token in enumerate(tokens, start=1):
        if not token.endswith(TIE) or stop == len(tokens):
            yield slice(start, stop)
            start = stop


def joined(tokens: Sequence[str]) -> list[str]:
    """The words that they spell."""
    words = ("".join(tokens[word]).replace(TIE, "") for word in word_slices(tokens))
    return [unicodedata.normalize("NFC", word) for word in words]
