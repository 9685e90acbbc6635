"""Token passing through the phone graph, the lexicon tree and the language model.

Tokens are pruned by an estimate that includes the graph's least cost to the end, which makes those
at different times comparable.
"""

import numpy as np

from tbsr.acoustic.tree import Tying
from tbsr.decode.lattices.lattice import Lattice, Weights
from tbsr.decode.matching.stretches import graph_lookahead, spliced_bounds
from tbsr.decode.search.crossings import (
    Evidence,
    WeightedGraph,
    acoustic_costs,
    add_crossings,
    pair_bounds,
)
from tbsr.decode.tokenpassing.moves import Move, begin, find_moves
from tbsr.decode.tokenpassing.tokens import Beams, Token, is_pausing, new_list, survivors
from tbsr.decode.tokenpassing.traceback import Phones, TracebackArrays, finish, trace_lattice
from tbsr.lang.language import SearchNetwork
from tbsr.lang.lookahead import Memo, new_memo
from tbsr.runtime.arrays import HUGE, Floats, Ints, kernel


def search(
    evidence: Evidence,
    tying: Tying,
    network: SearchNetwork,
    weights: Weights,
    beams: Beams,
    boundary_beam: float,
) -> tuple[Lattice, Phones]:
    """The word lattice of a segment of speech, which always has a path, and the phones on it."""
    weights, stretches = Weights(*map(float, weights)), evidence.graph.stretches
    bounds = weighted_bounds(evidence, tying, weights)
    weighted = WeightedGraph(
        weights.hmm_weight, bounds, graph_lookahead(stretches, bounds, tying.phones)
    )
    finished = _search(
        evidence, weighted, network, weights, beams, boundary_beam, new_memo(network.tree)
    )
    lattice, phones = trace_lattice(finished, weights, beams.lattice)
    hmm, templates = acoustic_costs(evidence, phones, len(lattice.words))
    return lattice._replace(hmm=hmm, templates=templates), phones


def weighted_bounds(evidence: Evidence, tying: Tying, weights: Weights) -> Floats:
    """Each arc's cost in its best context, by the templates and the scorer together."""
    graph, weight = evidence.graph, float(weights.hmm_weight)
    bounds = (1 - weight) * graph.bounds
    if weight:
        bounds += weight * spliced_bounds(graph.stretches, evidence.scorer_costs, tying)
    return bounds


@kernel
def _search(
    evidence: Evidence,
    weighted: WeightedGraph,
    network: SearchNetwork,
    weights: Weights,
    beams: Beams,
    boundary_beam: float,
    memo: Memo,
) -> TracebackArrays:
    remaining, ring = weighted.remaining, evidence.graph.durations.max() + 1
    frames, phones = len(remaining) - 1, remaining.shape[1]
    # The tokens that wait at each frame, and their best estimate, in rings by time.
    tokens, traceback = begin(network, weights, memo, remaining[0])
    waiting, estimates = [new_list(tokens) for _ in range(ring)], np.full(ring, np.float64(HUGE))
    limit = min([token.estimate for token in tokens]) + beams.search
    cache = np.zeros((len(evidence.table), 3), np.int32)
    bounds = np.empty((phones, phones), np.float32)
    for t in range(frames):
        if tokens:
            pair_bounds(evidence.graph, weighted, t, bounds)
            moves = find_moves(tokens, network, weights, memo, bounds, limit)
            _cross(moves, t, limit, boundary_beam, evidence, weighted, cache, waiting, estimates)
        arrivals, limit = waiting[(t + 1) % ring], estimates.min() + beams.search
        tokens, limit = survivors(arrivals, t + 1, t + 1 == frames, limit, beams, traceback)
        arrivals.clear()
        estimates[(t + 1) % ring] = HUGE
    return finish(traceback, tokens, frames, network, weights)


@kernel
def _cross(
    moves: list[Move],
    t: int,
    limit: float,
    boundary_beam: float,
    evidence: Evidence,
    weighted: WeightedGraph,
    cache: Ints,
    waiting: list[list[Token]],
    estimates: Floats,
) -> None:
    """Send each move over the arcs that leave t.

    A triphone is priced once a frame: its entry in `cache` is t + 1, then its run of crossings.
    """
    crossings, scratch = new_list([(0, 0.0)]), np.zeros((2, len(estimates)), np.float32)
    for token, _, right in moves:
        triphone = token.triphone
        if cache[triphone, 0] != t + 1:
            cache[triphone, 0], cache[triphone, 1] = t + 1, len(crossings)
            add_crossings(evidence, weighted, t, triphone, boundary_beam, scratch, crossings)
            cache[triphone, 2] = len(crossings)
        for k in range(cache[triphone, 1], cache[triphone, 2]):
            end, cost = crossings[k]
            ahead = token.estimate + cost + weighted.remaining[end, right]
            if ahead <= limit or is_pausing(token):
                slot = end % len(estimates)
                estimates[slot] = min(estimates[slot], ahead)
                waiting[slot].append(Token(*token[:4], token.cost + cost, ahead, *token[6:]))
