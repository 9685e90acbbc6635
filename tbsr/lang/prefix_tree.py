"""The words that can be recognised, as a tree of their pronunciations."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from tbsr.arrays import Floats, Ints, offsets_of
from tbsr.lang.lexicon import SILENCE, Lexicon
from tbsr.lang.ngram import Ngrams

#: The tree's first node is silence, and this is the word that ends there.
PAUSE_NODE, PAUSE = 0, -1


class PrefixTree(NamedTuple):
    """Nodes are in breadth-first order: those below ``children[0]`` can begin a word."""

    phones: Ints  # (nodes,)
    children: Ints  # (nodes + 1,) the children of n are children[n] : children[n + 1]
    lookahead: Floats  # (nodes,) the least unigram cost of any word at or below the node
    word_offsets: Ints  # (nodes + 1,) the words that end at each node
    words: Ints
    costs: Floats  # of the pronunciation


class Language(NamedTuple):
    """What can be said."""

    words: list[str]
    tree: PrefixTree
    ngrams: Ngrams


def build_tree(
    words: Sequence[str], unigram: Floats, lexicon: Lexicon, trained: Collection[int]
) -> PrefixTree:
    """The tree of those pronunciations whose phones are all `trained`."""
    endings: dict[tuple[int, ...], list[tuple[int, float]]] = {(SILENCE,): [(PAUSE, 0.0)]}
    lookahead: dict[tuple[int, ...], float] = {(SILENCE,): 0.0}
    for word, spelling in enumerate(words):
        for phones, cost in lexicon.entries[spelling]:
            if max(phones) > SILENCE and all(phone in trained for phone in phones):
                endings.setdefault(phones, []).append((word, cost))
                total = float(unigram[word]) + cost
                for size in range(1, len(phones) + 1):
                    lookahead[phones[:size]] = min(lookahead.get(phones[:size], total), total)
    prefixes = sorted(lookahead, key=lambda prefix: (len(prefix), prefix))
    numbers = {prefix: number for number, prefix in enumerate([(), *prefixes])}
    parents = [numbers[prefix[:-1]] for prefix in prefixes]
    ends = [ending for prefix in prefixes for ending in endings.get(prefix, [])]
    return PrefixTree(
        phones=np.array([prefix[-1] for prefix in prefixes], np.int32),
        children=np.cumsum(np.bincount(parents, minlength=len(numbers))),
        lookahead=np.array([lookahead[prefix] for prefix in prefixes], np.float32),
        word_offsets=offsets_of([len(endings.get(prefix, [])) for prefix in prefixes]),
        words=np.array([word for word, _ in ends], np.int32),
        costs=np.array([cost for _, cost in ends], np.float32),
    )
