"""Word lattices: what the search keeps, so that other weights can be tried without it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbsr.arrays import HUGE, Floats, Ints, kernel
from tbsr.lang.prefix_tree import PAUSE


class Weights(NamedTuple):
    """A word costs ``acoustic + lm_weight * language + word_penalty``."""

    lm_weight: float
    word_penalty: float


class Lattice(NamedTuple):
    """Paths lead from the first node to the last. An arc comes after all arcs into its source."""

    times: Ints  # (nodes,) in frames
    sources: Ints  # (arcs,)
    targets: Ints  # (arcs,)
    words: Ints  # (arcs,) or PAUSE
    acoustic: Floats  # (arcs,)
    language: Floats  # (arcs,) in nats


def best_words(lattice: Lattice, weights: Weights, spellings: Sequence[str]) -> list[str]:
    """The words of the cheapest path."""
    _, arrivals = _forward(lattice.sources, lattice.targets, _costs(lattice, weights))
    words, arc = [], arrivals[-1]
    while arc >= 0:
        words.append(int(lattice.words[arc]))
        arc = arrivals[lattice.sources[arc]]
    return [spellings[word] for word in reversed(words) if word != PAUSE]


def prune(lattice: Lattice, weights: Weights, beam: float) -> Lattice:
    """Only the arcs on paths within `beam` of the cheapest."""
    costs, last = _costs(lattice, weights), len(lattice.times) - 1
    before, _ = _forward(lattice.sources, lattice.targets, costs)
    mirrored = last - lattice.targets[::-1], last - lattice.sources[::-1], costs[::-1].copy()
    after = _forward(*mirrored)[0][::-1]
    kept = before[lattice.sources] + costs + after[lattice.targets] <= before[-1] + beam
    nodes, ends = np.unique([lattice.sources[kept], lattice.targets[kept]], return_inverse=True)
    sources, targets = ends.reshape(2, -1).astype(np.int32)
    return Lattice(lattice.times[nodes], sources, targets, *(field[kept] for field in lattice[3:]))


def _costs(lattice: Lattice, weights: Weights) -> Floats:
    penalties = np.where(lattice.words == PAUSE, 0.0, weights.word_penalty)
    return lattice.acoustic + weights.lm_weight * lattice.language + penalties


@kernel
def _forward(sources: Ints, targets: Ints, costs: Floats) -> tuple[Floats, Ints]:
    """The least cost from node 0 to each node, and the arc by which that path arrives."""
    nodes = targets.max() + 1
    totals, arrivals = np.full(nodes, np.float64(HUGE)), np.full(nodes, -1)
    totals[0] = 0
    for arc in range(len(costs)):
        total = totals[sources[arc]] + costs[arc]
        if total < totals[targets[arc]]:
            totals[targets[arc]], arrivals[targets[arc]] = total, arc
    return totals, arrivals
