"""Word lattices: what a search keeps, so that other weights can be tried without it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbsr.lang.prefix_tree import PAUSE
from tbsr.lang.ties import joined
from tbsr.runtime.arrays import HUGE, Bools, Floats, Ints, kernel, offsets_of
from tbsr.settings.sections import SearchSettings


class Weights(NamedTuple):
    """A word costs ``acoustic + lm_weight * (ngram + lexical) + word_penalty``.

    ``acoustic = hmm_weight * hmm + (1 - hmm_weight) * templates``
    """

    lm_weight: float
    word_penalty: float
    hmm_weight: float


def fixed_weights(settings: SearchSettings, others: Weights) -> Weights:
    """The weights that the settings fix, and the others as given."""
    fixed = {name: getattr(settings, name) for name in Weights._fields}
    return others._replace(**{name: x for name, x in fixed.items() if x is not None})


class Lattice(NamedTuple):
    """Paths lead from the first node to the last. An arc comes after all arcs into its source.

    The arcs into the last node take no time, and bear the cost of the sentence's end.
    """

    times: Ints  # (nodes,) in frames
    sources: Ints  # (arcs,)
    targets: Ints  # (arcs,)
    words: Ints  # (arcs,) or PAUSE
    hmm: Floats  # (arcs,)
    templates: Floats  # (arcs,)
    ngram: Floats  # (arcs,) the language model's cost, in nats
    lexical: Floats  # (arcs,) that of the pronunciation, and of a pause or none after it


def arc_costs(lattice: Lattice, weights: Weights) -> Floats:
    acoustic = weights.hmm_weight * lattice.hmm + (1 - weights.hmm_weight) * lattice.templates
    return acoustic + language_costs(lattice, weights)


def language_costs(lattice: Lattice, weights: Weights) -> Floats:
    penalties = np.where(lattice.words == PAUSE, 0.0, weights.word_penalty)
    return weights.lm_weight * (lattice.ngram + lattice.lexical) + penalties


def best_path(lattice: Lattice, costs: Floats) -> Ints:
    """The arcs of the cheapest path, in order."""
    return cheapest_path(lattice.sources, lattice.targets, costs)


def cheapest_path(sources: Ints, targets: Ints, costs: Floats) -> Ints:
    return _trace(sources, _forward(sources, targets, costs)[1])


def best_words(lattice: Lattice, weights: Weights, spellings: Sequence[str]) -> list[str]:
    """The words of the cheapest path."""
    words = lattice.words[best_path(lattice, arc_costs(lattice, weights))]
    return joined([spellings[word] for word in words.tolist() if word != PAUSE])


def least_costs(lattice: Lattice, costs: Floats) -> tuple[Floats, Floats]:
    """For each node, the least cost from the first node, and the least to the last."""
    before, _ = _forward(lattice.sources, lattice.targets, costs)
    after, _ = _forward(*mirrored(lattice), costs[::-1].copy())
    return before, after[::-1]


def mirrored(lattice: Lattice) -> tuple[Ints, Ints]:
    """The sources and targets with nodes and arcs in reverse, so that a pass runs backward."""
    last = len(lattice.times) - 1
    return last - lattice.targets[::-1], last - lattice.sources[::-1]


def near_best(lattice: Lattice, weights: Weights, beam: float) -> Bools:
    """Which arcs are on paths within `beam` of the cheapest."""
    costs = arc_costs(lattice, weights)
    before, after = least_costs(lattice, costs)
    return before[lattice.sources] + costs + after[lattice.targets] <= before[-1] + beam + 1e-3


def keep_arcs(lattice: Lattice, kept: Bools) -> Lattice:
    nodes, ends = np.unique([lattice.sources[kept], lattice.targets[kept]], return_inverse=True)
    sources, targets = ends.reshape(2, -1).astype(np.int32)
    return Lattice._make(
        [lattice.times[nodes], sources, targets, *(column[kept] for column in lattice[3:])]
    )


def concatenate(lattices: Sequence[Lattice]) -> Lattice:
    """One after another. For none, it is a lattice in which nothing is said."""
    if not lattices:
        ends = np.array([[0], [1], [PAUSE]], np.int32)
        return Lattice(np.zeros(2, np.int64), *ends, *np.zeros((4, 1), np.float32))
    nodes = offsets_of([len(lattice.times) - 1 for lattice in lattices]).tolist()
    frames = offsets_of([lattice.times[-1] for lattice in lattices]).tolist()
    moved = (
        Lattice(
            lattice.times[:-1] + time, lattice.sources + node, lattice.targets + node, *lattice[3:]
        )
        for lattice, node, time in zip(lattices, nodes, frames, strict=False)
    )
    whole = Lattice._make(map(np.concatenate, zip(*moved, strict=True)))
    return whole._replace(times=np.append(whole.times, frames[-1]))


@kernel
def soft_forward(sources: Ints, targets: Ints, costs: Floats, values: Floats) -> Floats:
    """(2, nodes): ``-log sum exp(-cost)`` over the paths to each node, and their mean value."""
    totals = np.zeros((2, targets.max() + 1))
    totals[0, 1:] = HUGE
    for arc in range(len(costs)):
        source, target = sources[arc], targets[arc]
        old, new = totals[0, target], totals[0, source] + costs[arc]
        ratio = np.exp(-min(abs(old - new), 100))
        share = (1 if new < old else ratio) / (1 + ratio)
        totals[0, target] = min(old, new) - np.log1p(ratio)
        totals[1, target] += share * (totals[1, source] + values[arc] - totals[1, target])
    return totals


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


@kernel
def _trace(sources: Ints, arrivals: Ints) -> Ints:
    path, count, arc = np.empty(len(arrivals), np.int64), 0, arrivals[-1]
    while arc >= 0:
        count += 1
        path[-count], arc = arc, arrivals[sources[arc]]
    return path[len(path) - count :]
