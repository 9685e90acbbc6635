"""The columns of a lexicon's line, and above all where its headword ends.

WikiPron and MFA end it with a tab, and it may hold spaces. Kaldi and Sphinx end it at the first
space. A lexicon that has been edited may mix the two, so its plain lines show what a phone is.
"""

import re
from collections.abc import Container, Mapping
from itertools import dropwhile

from tbsr.limits import PRONUNCIATION

#: No line is split further than this, which is enough to show that it is too long.
_FIELDS = 2 * PRONUNCIATION
_PROBABILITY = re.compile(r"0?[.,]\d+|1[.,]0+")
_NUMBERS = re.compile(r"[-+\d][-+\d.,eE ]*|\.\d+")
#: The most characters in a phone that only its own line has.
_PHONE_LENGTH = 3


def split_entries(lines: Mapping[int, str]) -> dict[int, list[str]]:
    """Each line's headword, and then its other fields."""
    rows = {number: line.split(None, _FIELDS) for number, line in lines.items()}
    doubtful, symbols, aligned = {}, set(), 0
    for number, line in lines.items():
        gap = next((gap for gap in ("\t", "  ") if gap in line), " ")
        head, _, rest = line.partition(gap)
        if head.rstrip() == rows[number][0] or not rest:
            symbols.update(rows[number][1:])
            aligned += gap != " "
        else:
            doubtful[number] = head.rstrip(), gap, rest.split(None, _FIELDS)
            symbols.update(doubtful[number][2])
    in_columns = 2 * aligned >= len(lines) - len(doubtful)
    for number, (head, gap, fields) in doubtful.items():
        if _is_headword(head.split(), gap, fields, symbols, in_columns):
            rows[number] = [head, *fields]
    return rows


def with_extra_column(lines: Mapping[int, str]) -> set[int]:
    """The lines that have a column beside their phones, such as a gloss or a part of speech.

    A stray tab among the phones looks the same, but is on few lines and has only phones round it.
    """
    if all(line.count("\t") < 2 for line in lines.values()):
        return set()
    found, symbols = {}, set()
    for number, line in lines.items():
        columns = (column.strip() for column in line.split("\t", _FIELDS)[1:])
        filled = [*dropwhile(_NUMBERS.fullmatch, filter(None, columns))]
        if filled[1:] and any(" " in column for column in filled):
            found[number] = " ".join(filled).split(None, _FIELDS)
        else:
            symbols.update(line.split(None, _FIELDS)[1:])
    if len(found) > max(1, len(lines) / 2):
        return set(found)
    return {number for number, fields in found.items() if _has_word(fields, symbols)}


def _has_word(fields: list[str], symbols: Container[str]) -> bool:
    return any(len(field) > _PHONE_LENGTH and field not in symbols for field in fields)


def _is_headword(
    parts: list[str], gap: str, fields: list[str], symbols: Container[str], in_columns: bool
) -> bool:
    """Whether what precedes a line's widest gap is a headword, and not a word and some fields."""
    if _PROBABILITY.fullmatch(parts[1]) or (gap == "  " and not in_columns):
        return False
    if len(fields) < len(parts):  # too few phones for so many words
        return _has_word(parts[1:], symbols)
    if gap == "\t" and in_columns:
        return True
    return not all(part in symbols or (len(part) == 1 and part.isalpha()) for part in parts[1:])
