"""From an open vocabulary's lattice of letters to one of words."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from tbsr.decode.lattices.lattice import Lattice, Weights, arc_costs, keep_arcs, least_costs
from tbsr.lang.prefix_tree import PAUSE
from tbsr.lang.ties import TIE, joined
from tbsr.runtime.arrays import group_by, offsets_of

#: The letters spell exponentially many words. So many of the best are kept from each node.
WORDS_A_NODE = 12


def word_lattice(
    lattice: Lattice, weights: Weights, spellings: Sequence[str]
) -> tuple[Lattice, Sequence[str]]:
    """With its words' spellings. A lattice of whole words stays as it is.

    Each path costs what it did, since a word's lexical cost takes its further letters' penalties.
    """
    tokens = ["" if token == PAUSE else spellings[token] for token in lattice.words.tolist()]
    if not any(token.endswith(TIE) for token in tokens):
        return lattice, spellings
    found, names = [*_words(lattice, weights, tokens)], dict[str, int]()
    texts = (joined([tokens[arc] for arc in arcs])[0] for arcs in found)
    words = np.array([names.setdefault(text, len(names)) if text else PAUSE for text in texts])
    arcs, offsets = np.concatenate(found), offsets_of([*map(len, found)])
    sums = np.add.reduceat(np.array(lattice[4:])[:, arcs], offsets[:-1], axis=1)
    sums[-1] += (np.diff(offsets) - 1) * weights.word_penalty / (weights.lm_weight or np.inf)
    sources, targets = lattice.sources[arcs[offsets[:-1]]], lattice.targets[arcs[offsets[1:] - 1]]
    whole = Lattice(lattice.times, sources, targets, words, *sums)
    return keep_arcs(whole, np.ones(len(words), bool)), [*names]


def _words(lattice: Lattice, weights: Weights, tokens: Sequence[str]) -> Iterator[tuple[int, ...]]:
    """The arcs of each word that is kept, in the order of their starts. `tokens` are by arc."""
    costs, last = arc_costs(lattice, weights), len(lattice.times) - 1
    _, after = least_costs(lattice, costs)
    detours = (costs + after[lattice.targets] - after[lattice.sources]).tolist()
    order, offsets = group_by(lattice.sources, last)
    leaving, targets = [a.tolist() for a in np.split(order, offsets[1:])], lattice.targets.tolist()

    def best_first(start: int) -> Iterator[tuple[int, ...]]:
        """By the cost of the best way on through them."""
        queue: list[tuple[float, tuple[int, ...]]]
        queue, done = sorted((detours[arc], (arc,)) for arc in leaving[start]), set()
        while queue:
            cost, arcs = heapq.heappop(queue)
            if (key := (targets[arcs[-1]], *(tokens[arc] for arc in arcs))) in done:
                continue
            done.add(key)
            if tokens[arcs[-1]].endswith(TIE):
                for arc in leaving[targets[arcs[-1]]]:
                    heapq.heappush(queue, (cost + detours[arc], (*arcs, arc)))
            else:
                yield arcs

    reached = {0}
    for node in filter(reached.__contains__, range(last)):
        for arcs in islice(best_first(node), WORDS_A_NODE):
            reached.add(targets[arcs[-1]])
            yield arcs
