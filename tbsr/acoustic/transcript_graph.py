"""A transcript as a graph of the triphones that may have been said."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.tree import BEGINS, ENDS
from tbsr.lang.lexicon import SILENCE, UNKNOWN, Lexicon
from tbsr.runtime.arrays import Ints, offsets_of

NO_WORD = -1

#: The pronunciations of each word of a transcript.
Pronounced = Sequence[Sequence[tuple[int, ...]]]


class TranscriptGraph(NamedTuple):
    """Nodes are phones in context, in an order in which every arc leads forward."""

    triphones: Ints  # (nodes, 4) left neighbour, phone, right neighbour, place
    words: Ints  # (nodes,) position in the transcript, or NO_WORD for silence
    offsets: Ints  # (nodes + 2,) each node's sources; the last run is the nodes that may end
    sources: Ints  # node numbers; -1 is the start of the utterance


def pronounce(words: Sequence[str], lexicon: Lexicon) -> list[list[tuple[int, ...]]]:
    """Each word's pronunciations. One phone stands for any OOV word."""
    return [
        [variant.phones for variant in lexicon.entries[found]] if found else [(UNKNOWN,)]
        for found in map(lexicon.find, words)
    ]


def transcript_graph(words: Pronounced) -> TranscriptGraph:
    """Any pronunciation of each word, with optional silence around them and cross-word context."""
    triphones: list[tuple[int, int, int, int]] = []
    positions: list[int] = []
    sources: list[list[int]] = []
    # A loose end is a node, its phone, and the phone that it expects next (None for any).
    Ends = list[tuple[int, int, int | None]]

    def attach(ends: Ends, phone: int, rights: Sequence[int], place: int, position: int) -> Ends:
        by_left: dict[int, list[int]] = {}
        for node, left, expected in ends:
            if expected in (None, phone):
                by_left.setdefault(left, []).append(node)
        made: Ends = []
        for left, nodes in by_left.items():
            for right in rights:
                made.append((len(triphones), phone, right))
                triphones.append((left, phone, right, place))
                positions.append(position)
                sources.append(nodes)
        return made

    firsts = [sorted({variant[0] for variant in word}) for word in words] + [[SILENCE]]
    ends: Ends = [(-1, SILENCE, None)]
    ends += attach(ends, SILENCE, firsts[0], BEGINS + ENDS, NO_WORD)
    for position, word in enumerate(words):
        following = sorted({SILENCE, *firsts[position + 1]})
        word_ends: Ends = []
        for variant in word:
            inside, place = ends, BEGINS
            for phone, right in pairwise(variant):
                inside, place = attach(inside, phone, [right], place, position), 0
            word_ends += attach(inside, variant[-1], following, place + ENDS, position)
        ends = word_ends + attach(word_ends, SILENCE, firsts[position + 1], BEGINS + ENDS, NO_WORD)
    sources.append([node for node, _, _ in ends if node >= 0])
    return TranscriptGraph(
        np.array(triphones),
        np.array(positions),
        offsets_of([len(nodes) for nodes in sources]),
        np.array([node for nodes in sources for node in nodes]),
    )
