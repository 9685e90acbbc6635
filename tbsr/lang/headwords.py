"""Where the headword of a lexicon's line ends.

WikiPron and MFA end it with a tab, and it may hold spaces. Kaldi and Sphinx end it at the first
space. A lexicon that has been edited may mix the two, so its plain lines show what a phone is.
"""

import re
from collections.abc import Container, Mapping

from tbsr.limits import PRONUNCIATION

#: No line is split further than this, which is enough to show that it is too long.
_FIELDS = 2 * PRONUNCIATION
_PROBABILITY = re.compile(r"0?[.,]\d+|1[.,]0+")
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


def _is_headword(
    parts: list[str], gap: str, fields: list[str], symbols: Container[str], in_columns: bool
) -> bool:
    """Whether what precedes a line's widest gap is a headword, and not a word and some fields."""
    if _PROBABILITY.fullmatch(parts[1]) or (gap == "  " and not in_columns):
        return False
    if len(fields) < len(parts):  # too few phones for so many words
        return any(len(part) > _PHONE_LENGTH and part not in symbols for part in parts[1:])
    if gap == "\t" and in_columns:
        return True
    return not all(part in symbols or (len(part) == 1 and part.isalpha()) for part in parts[1:])
