"""From an open vocabulary's lattice of letters to one of words."""

import heapq
from collections.abc import Iterator
from itertools import islice

import numpy as np

from tbsr.decode.lattices.alternatives import Alternatives
from tbsr.decode.lattices.lattice import Lattice, arc_costs, keep_arcs, least_costs
from tbsr.lang.prefix_tree import PAUSE
from tbsr.lang.ties import TIE, joined
from tbsr.runtime.arrays import group_by

#: The letters spell exponentially many words. So many of the best are kept from each node.
WORDS_A_NODE = 12


def word_lattice(alternatives: Alternatives) -> Alternatives:
    """Each path costs what it did: a word's lexical cost takes its further letters' penalties."""
    lattice, weights, spellings = alternatives
    ties = [*(token.endswith(TIE) for token in spellings), False]  # the last is for a pause
    tokens, targets = lattice.words.tolist(), lattice.targets.tolist()
    if not any(ties[token] for token in tokens):
        return alternatives
    costs, last = arc_costs(lattice, weights), len(lattice.times) - 1
    _, after = least_costs(lattice, costs)
    detours = (costs + after[lattice.targets] - after[lattice.sources]).tolist()
    order, offsets = group_by(lattice.sources, last)
    leaving = [arcs.tolist() for arcs in np.split(order, offsets[1:])]

    def words_from(start: int) -> Iterator[tuple[int, ...]]:
        """The arcs of each, by the cost of the best way on through them."""
        queue = sorted(
            (
                detours[arc],
                (arc,),
            )
            for arc in leaving[start]
        )
        done = set()
        while queue:
            cost, arcs = heapq.heappop(queue)
            if (key := (targets[arcs[-1]], *(tokens[arc] for arc in arcs))) in done:
                continue
            done.add(key)
            if not ties[tokens[arcs[-1]]]:
                yield arcs
                continue
            for arc in leaving[targets[arcs[-1]]]:
                heapq.heappush(queue, (cost + detours[arc], (*arcs, arc)))

    found, reached = [], {0}
    for node in filter(reached.__contains__, range(last)):
        for arcs in islice(words_from(node), WORDS_A_NODE):
            found.append(arcs)
            reached.add(targets[arcs[-1]])
    names: dict[str, int] = {}
    texts = [
        "".join(joined([spellings[tokens[a]] for a in arcs if tokens[a] != PAUSE]))
        for arcs in found
    ]
    words = np.array([names.setdefault(text, len(names)) if text else PAUSE for text in texts])
    flat, lengths = np.concatenate(found), np.array([*map(len, found)])
    ends = lengths.cumsum()
    hmm, templates, ngram, lexical = np.add.reduceat(
        np.array(lattice[4:])[:, flat], ends - lengths, axis=1
    )
    lexical += (lengths - 1) * weights.word_penalty / (weights.lm_weight or np.inf)
    nodes = lattice.sources[flat[ends - lengths]], lattice.targets[flat[ends - 1]]
    whole = Lattice(lattice.times, *nodes, words, hmm, templates, ngram, lexical)
    return Alternatives(keep_arcs(whole, np.ones(len(words), bool)), weights, [*names])
