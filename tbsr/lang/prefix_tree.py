"""The words that can be recognised, as a tree of their pronunciations."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tbsr.runtime.arrays import Floats, Ints

#: The tree's first node is silence, and this is the word that ends there, as its first ending.
PAUSE_NODE, PAUSE = 0, -1


class Ending(NamedTuple):
    """One way to say a word. Its costs are in nats."""

    phones: tuple[int, ...]
    word: int
    costs: tuple[float, float]  # if another word follows at once, and if a pause does


class PrefixTree(NamedTuple):
    """Nodes are in breadth-first order: those below ``children[0]`` can begin a word.

    Endings are in depth-first order, so those at or below a node are one run.
    """

    phones: Ints  # (nodes,)
    children: Ints  # (nodes + 1,) the children of n are children[n] : children[n + 1]
    endings: Ints  # (nodes, 3) the node's own are [0] : [1], and those below it [1] : [2]
    words: Ints  # (endings,)
    costs: Floats  # (endings, 2)


def build_tree(pause: Ending, spoken: Iterable[Ending]) -> PrefixTree:
    """The tree of a pause and of words, none of which begins or ends with silence."""
    endings = [pause, *sorted(spoken)]
    runs: dict[tuple[int, ...], list[int]] = {}
    for number, (phones, _, _) in enumerate(endings):
        for size in range(1, len(phones) + 1):
            runs.setdefault(phones[:size], [number] * 3)[2] = number + 1
        runs[phones][1] = number + 1
    prefixes = sorted(runs, key=lambda prefix: (len(prefix), prefix))
    numbers = {prefix: number for number, prefix in enumerate([(), *prefixes])}
    parents = [numbers[prefix[:-1]] for prefix in prefixes]
    return PrefixTree(
        phones=np.array([prefix[-1] for prefix in prefixes], np.int32),
        children=np.cumsum(np.bincount(parents, minlength=len(numbers))),
        endings=np.array([runs[prefix] for prefix in prefixes], np.int32),
        words=np.array([ending.word for ending in endings], np.int32),
        costs=np.array([ending.costs for ending in endings], np.float32),
    )
