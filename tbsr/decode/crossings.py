"""What an arc of the phone graph costs in a given context."""

from typing import NamedTuple

import numpy as np

from tbsr.arrays import HUGE, Floats, Ints, int64, kernel
from tbsr.decode.classcosts import splice_costs
from tbsr.decode.phonegraph import PhoneGraph
from tbsr.lang.lexicon import SILENCE


class Evidence(NamedTuple):
    """All that the search knows of the sound."""

    graph: PhoneGraph
    class_costs: Ints  # Selection.class_costs
    table: Ints  # Tying.table
    contexts: Ints  # (templates, 2) the first and last class of each template
    splice_weight: float
    context_penalty: float
    bridge: float


@kernel
def pair_futures(graph: PhoneGraph, t: int) -> Floats:
    """(phone, right): a bound on the cost from t to the end, if these two phones come next."""
    phones = graph.futures.shape[1]
    bounds = np.full((phones, phones), HUGE)
    for phone in range(phones):
        own = bounds[phone]
        for arc in range(graph.offsets[t * phones + phone], graph.offsets[t * phones + phone + 1]):
            cost, after = graph.bounds[arc], graph.futures[t + graph.durations[arc]]
            for right in range(phones):
                own[right] = min(own[right], cost + after[right])
    return bounds


@kernel
def add_crossings(
    evidence: Evidence,
    t: int,
    triphone: tuple[int, int, int],
    beam: float,
    scratch: Floats,
    crossings: list[tuple[int, float]],
) -> None:
    """Append the (end, cost) of a triphone that starts at t, for ends within `beam` of the best.

    ``cost = splice_weight * spliced + (1 - splice_weight) * whole``, where `whole` is the least of
    the bridge, ``spliced + bridge * duration``, and each winner's cost with a penalty for each of
    its ends that is of another class than the triphone's.
    """
    graph, weight, (left, phone, right) = evidence.graph, evidence.splice_weight, triphone
    low = graph.offsets[t * len(evidence.table) + phone]
    high = graph.offsets[t * len(evidence.table) + phone + 1]
    if low == high:
        return
    classes = evidence.table[left, phone, right]
    costs = scratch[: graph.durations[high - 1] + 1]
    splice_costs(evidence.class_costs, (classes[0], classes[1], classes[2]), t, costs)
    best, penalty = HUGE / 4, 0.0 if phone == SILENCE else evidence.context_penalty
    for arc in range(low, high):
        duration = graph.durations[arc]
        whole = costs[duration] + evidence.bridge * duration
        for k in range(graph.winner_offsets[arc], graph.winner_offsets[arc + 1]):
            winner = graph.winners[k]
            cost = graph.costs[k] + penalty * (evidence.contexts[winner, 0] != classes[0])
            whole = min(whole, cost + penalty * (evidence.contexts[winner, 1] != classes[2]))
        costs[duration] = weight * costs[duration] + (1 - weight) * whole
        best = min(best, costs[duration] + graph.futures[t + duration, right])
    for arc in range(low, high):
        end = t + int64(graph.durations[arc])
        if costs[end - t] + graph.futures[end, right] <= best + beam:
            crossings.append((end, np.float64(costs[end - t])))
