"""What an arc of the phone graph costs in a given context."""

from typing import NamedTuple

import numpy as np

from tbsr.acoustic.topology import splice_costs
from tbsr.acoustic.tree import PLACES
from tbsr.decode.matching.phonegraph import PhoneGraph
from tbsr.decode.tokenpassing.traceback import Phones
from tbsr.lang.lexicon import SILENCE
from tbsr.runtime.arrays import HUGE, Floats, Ints, int64, kernel, leaf


class Evidence(NamedTuple):
    """All that the search knows of a segment's acoustics."""

    graph: PhoneGraph
    class_costs: Ints  # (classes, T) by the templates
    scorer_costs: Ints  # (classes, T) by the scorer; empty if it has no say
    table: Ints  # (triphones, POSITIONS) Tying.table
    contexts: Ints  # (templates, 2) the first and last class of each template
    splice_weight: float
    context_penalty: float
    bridge: float


class WeightedGraph(NamedTuple):
    """The graph under one weighting of the scorer and the templates."""

    hmm_weight: float
    bounds: Floats  # (arcs,) the cost in the best context
    remaining: Floats  # (T + 1, phones) the acoustic look-ahead, by the next phone


@leaf
def pair_bounds(graph: PhoneGraph, weighted: WeightedGraph, t: int, bounds: Floats) -> None:
    """Fill ``bounds[phone, right]``: the least cost from t to the end, if those two come next."""
    phones = len(bounds)
    for phone in range(phones):
        by_right = bounds[phone]
        for right in range(phones):
            by_right[right] = HUGE
        for arc in range(graph.offsets[t * phones + phone], graph.offsets[t * phones + phone + 1]):
            cost, after = weighted.bounds[arc], weighted.remaining[t + graph.durations[arc]]
            for right in range(phones):
                by_right[right] = min(by_right[right], cost + after[right])


@leaf
def price(evidence: Evidence, t: int, triphone: int, costs: Floats) -> tuple[int, int]:
    """The arcs from t that a triphone may take, with their costs in ``costs[:, duration]``.

    Row 0 is the scorer's. Row 1 is ``splice_weight * spliced + (1 - splice_weight) * whole``, where
    `whole` is the least of the bridge, ``spliced + bridge * duration``, and each winner's cost
    with a penalty for each of its ends that is of another class than the triphone's.
    """
    graph, weight = evidence.graph, evidence.splice_weight
    phones = (len(graph.offsets) - 1) // evidence.class_costs.shape[1]
    phone = triphone // (PLACES * phones) % phones
    low, high = graph.offsets[t * phones + phone], graph.offsets[t * phones + phone + 1]
    if low < high:
        table = evidence.table
        classes = table[triphone, 0], table[triphone, 1], table[triphone, 2]
        size = graph.durations[high - 1] + 1
        if len(evidence.scorer_costs):
            splice_costs(evidence.scorer_costs, classes, t, costs[0, :size])
        splice_costs(evidence.class_costs, classes, t, costs[1, :size])
        penalty = 0.0 if phone == SILENCE else evidence.context_penalty
        for arc in range(low, high):
            duration = graph.durations[arc]
            whole = costs[1, duration] + evidence.bridge * duration
            for k in range(graph.winner_offsets[arc], graph.winner_offsets[arc + 1]):
                winner = graph.winners[k]
                cost = graph.costs[k] + penalty * (evidence.contexts[winner, 0] != classes[0])
                whole = min(whole, cost + penalty * (evidence.contexts[winner, 1] != classes[2]))
            costs[1, duration] = weight * costs[1, duration] + (1 - weight) * whole
    return low, high


@kernel
def add_crossings(
    evidence: Evidence,
    weighted: WeightedGraph,
    t: int,
    triphone: int,
    beam: float,
    costs: Floats,
    crossings: list[tuple[int, float]],
) -> None:
    """Append the (end, cost) of a triphone that starts at t, for ends within `beam` of the best."""
    (weight, _, remaining), durations = weighted, evidence.graph.durations
    low, high = price(evidence, t, triphone, costs)
    best, right = HUGE / 4, triphone // PLACES % remaining.shape[1]
    for n in durations[low:high]:
        costs[1, n] = weight * costs[0, n] + (1 - weight) * costs[1, n]
        best = min(best, costs[1, n] + remaining[t + n, right])
    for n in durations[low:high]:
        if costs[1, n] + remaining[t + n, right] <= best + beam:
            crossings.append((t + int64(n), np.float64(costs[1, n])))


@kernel
def acoustic_costs(evidence: Evidence, phones: Phones, arcs: int) -> Floats:
    """(2, arcs): what a lattice's arcs cost by the scorer and by the templates."""
    totals = np.zeros((2, arcs), np.float32)
    costs = np.zeros((2, evidence.graph.durations.max() + 1), np.float32)
    for n, arc in enumerate(phones.arcs):
        price(evidence, int64(phones.starts[n]), int64(phones.triphones[n]), costs)
        totals[0, arc] += costs[0, phones.ends[n] - phones.starts[n]]
        totals[1, arc] += costs[1, phones.ends[n] - phones.starts[n]]
    return totals
