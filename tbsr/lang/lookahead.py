"""Language-model look-ahead: the least that any word below a node of the tree can cost."""

from typing import NamedTuple

import numpy as np

from tbsr.arrays import HUGE, Floats, Ints, group_by, kernel, offsets_of, spans
from tbsr.lang.ngram import Ngrams
from tbsr.lang.prefix_tree import PAUSE, PAUSE_NODE, PrefixTree

MEMO_SLOTS = 1 << 16


class Lookahead(NamedTuple):
    """The arcs of the n-gram automaton again, one for each pronunciation, in the tree's order."""

    offsets: Ints  # (states + 1,)
    endings: Ints  # (arcs,) rising within a state; the pause's stands for the end of the sentence
    costs: Floats  # (arcs,)


class Memo(NamedTuple):
    """Recent answers. A search asks the same question at many frames in a row."""

    questions: Ints
    answers: Floats


def build_lookahead(tree: PrefixTree, ngrams: Ngrams) -> Lookahead:
    words = np.where(tree.words == PAUSE, len(ngrams.unigram) - 1, tree.words)
    by_word, offsets = group_by(words, len(ngrams.unigram))
    ways = np.diff(offsets)[ngrams.arc_word]
    endings = by_word[spans(offsets[ngrams.arc_word], ways)]
    state_offsets = offsets_of(ways)[ngrams.offsets]
    states = np.repeat(np.arange(len(state_offsets) - 1), np.diff(state_offsets))
    order = np.argsort(states * len(words) + endings)
    costs = np.repeat(ngrams.arc_cost, ways) + tree.costs.min(axis=1)[endings]
    return Lookahead(state_offsets, endings[order].astype(np.int32), costs[order])


def new_memo() -> Memo:
    return Memo(np.full(MEMO_SLOTS, -1), np.empty(MEMO_SLOTS, np.float32))


@kernel
def memo_slot(state: int, node: int) -> tuple[int, int]:
    """A question as one number, and its place in a memo. Siblings lie side by side."""
    return (state << 32) + node, (state * 40503 + node) & (MEMO_SLOTS - 1)


@kernel
def look_ahead(
    lookahead: Lookahead, tree: PrefixTree, ngrams: Ngrams, state: int, node: int
) -> np.float32:
    """A lower bound on the cost in `state` of a word through `node`. Any may follow a pause.

    ``bound(s) = min(the arcs of s to those words, backoff_cost(s) + bound(backoff_state(s)))``
    """
    first = tree.endings[node, 0]
    last = len(tree.words) if node == PAUSE_NODE else tree.endings[node, 2]
    best, paid = HUGE, np.float32(0)
    while True:
        arc, stop = lookahead.offsets[state], lookahead.offsets[state + 1]
        arc += np.searchsorted(lookahead.endings[arc:stop], first)
        while arc < stop and lookahead.endings[arc] < last:
            best, arc = min(best, paid + lookahead.costs[arc]), arc + 1
        if state == 0:
            return best
        paid, state = paid + ngrams.backoff_cost[state], ngrams.backoff_state[state]
