"""Language-model look-ahead: the least that any word below a node of the tree can cost."""

from typing import NamedTuple

import numpy as np

from tbsr.lang.ngram import Ngrams
from tbsr.lang.prefix_tree import PAUSE, PAUSE_NODE, PrefixTree
from tbsr.runtime.arrays import (
    HUGE,
    Floats,
    Ints,
    first_at_least,
    group_by,
    int64,
    leaf,
    offsets_of,
    spans,
)

#: A memo has room for so many questions, and so many answers. Both are powers of two.
QUESTIONS, ANSWERS = 1 << 14, 1 << 17
#: The parent of the nodes that can begin a word.
ROOT = -1


class Lookahead(NamedTuple):
    """The arcs of the n-gram automaton again, one for each pronunciation, in the tree's order."""

    offsets: Ints  # (states + 1,)
    endings: Ints  # (arcs,) rising within a state; the pause's stands for the end of the sentence
    costs: Floats  # (arcs,)


class Memo(NamedTuple):
    """Recent answers. A search asks the same question at many frames in a row."""

    questions: Ints  # (QUESTIONS, 2) each as one number, and the count of answers before its own
    answers: Floats  # a ring, with room for a run to go past its end
    given: Ints  # (1,) the count of all the answers so far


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


def new_memo(tree: PrefixTree) -> Memo:
    answers = np.empty(ANSWERS + len(tree.phones), np.float32)
    return Memo(np.full((QUESTIONS, 2), -ANSWERS), answers, np.zeros(1, np.int64))


@leaf
def _question(state: int, parent: int) -> tuple[int, int]:
    """As one number, and its place in a memo."""
    return (state << 32) + parent, (state * 40503 + parent) & (QUESTIONS - 1)


@leaf
def recall(memo: Memo, state: int, parent: int) -> int:
    """Where in the memo's answers those for a node's children begin, or -1 if it has none."""
    question, slot = _question(state, parent)
    asked, before = memo.questions[slot, 0], memo.questions[slot, 1]
    fresh = memo.given[0] - before < ANSWERS // 2
    return before & (ANSWERS - 1) if asked == question and fresh else -1


@leaf
def look_ahead(
    lookahead: Lookahead, tree: PrefixTree, ngrams: Ngrams, memo: Memo, state: int, parent: int
) -> int:
    """Put into the memo, for each child, a lower bound on the cost in `state` of a word through it.

    ``bound(s) = min(the arcs of s to those words, backoff_cost(s) + bound(backoff_state(s)))``

    Any word may follow a pause. The result is what `recall` will give.
    """
    low, high = (0 if parent == ROOT else tree.children[parent]), tree.children[parent + 1]
    while True:  # from the longest history that the memo has, or else from none, up to `state`
        history, shorter = state, 0
        while history != 0:
            shorter = recall(memo, int64(ngrams.backoff_state[history]), parent)
            if shorter >= 0:
                break
            history = ngrams.backoff_state[history]
        answers, start = memo.answers, memo.given[0] & (ANSWERS - 1)
        wanted, stop = tree.endings[min(low, high - 1), 0], lookahead.offsets[history + 1]
        arc = first_at_least(lookahead.endings, lookahead.offsets[history], stop, wanted)
        for node in range(low, high):
            best = answers[shorter + node - low] + ngrams.backoff_cost[history] if history else HUGE
            while arc < stop and lookahead.endings[arc] < tree.endings[node, 2]:
                best, arc = min(best, lookahead.costs[arc]), arc + 1
            answers[start + node - low] = best
            if parent == ROOT:
                answers[start + PAUSE_NODE] = min(answers[start + PAUSE_NODE], best)
        question, slot = _question(history, parent)
        memo.questions[slot, 0], memo.questions[slot, 1] = question, memo.given[0]
        memo.given[0] += high - low
        if history == state:
            return start
