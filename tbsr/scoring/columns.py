"""A reference and one or more hypotheses, aligned word above word."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Literal

from tbsr.scoring.wer import align
from tbsr.text.words import fold

Kind = Literal["correct", "substitution", "insertion", "deletion"]
#: A word of the reference, then each hypothesis's word for it. None is a gap.
Column = tuple[str | None, ...]


def kind_of(ref: str | None, hyp: str | None) -> Kind:
    """Two gaps agree: they face a word that another hypothesis inserted."""
    if ref is None:
        return "correct" if hyp is None else "insertion"
    if hyp is None:
        return "deletion"
    return "correct" if fold(ref) == fold(hyp) else "substitution"


def side_by_side(ref: Sequence[str], hyps: Sequence[Sequence[str]]) -> list[Column]:
    """Each hypothesis is aligned as for its WER. Insertions at one place share their columns."""
    facing: list[list[str | None]] = [[] for _ in ref]
    inserted: list[list[list[str | None]]] = [[[] for _ in hyps] for _ in range(len(ref) + 1)]
    for system, hyp in enumerate(hyps):
        place = 0
        for said, found in align(ref, hyp):
            if said is None:
                inserted[place][system].append(found)
            else:
                facing[place].append(found)
                place += 1
    columns: list[Column] = []
    for place, extras in enumerate(inserted):
        columns += [(None, *words) for words in zip_longest(*extras)]
        if place < len(ref):
            columns.append((ref[place], *facing[place]))
    return columns
