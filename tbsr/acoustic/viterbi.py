"""Forced alignment of one utterance."""

from typing import NamedTuple

import numpy as np

from tbsr.acoustic.gmm import mixture_cost, powers
from tbsr.acoustic.hmm import GmmHmm
from tbsr.acoustic.transcript_graph import TranscriptGraph
from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.runtime.arrays import HUGE, Bools, Floats, Ints, kernel

RETRY = 5  # times the beam


class Alignment(NamedTuple):
    """What was said in each frame. All is -1 in an utterance that is not aligned."""

    units: Ints  # (frames,) flat index into Tying.table: a triphone and a position in it
    words: Ints  # (frames,) position in the transcript, or NO_WORD for silence

    def classes(self, tying: Tying) -> Ints:
        return np.where(self.units >= 0, tying.table.ravel()[self.units], -1)

    def only(self, utterances: Bools, lengths: Ints) -> "Alignment":
        """As if the other utterances were not aligned."""
        return self._replace(units=np.where(np.repeat(utterances, lengths), self.units, -1))


def force_align(values: Floats, graph: TranscriptGraph, hmm: GmmHmm, beam: float) -> Alignment:
    """The cheapest way through the transcript, with a wider beam if the first finds none."""
    tying, points = hmm.tying, powers(values)
    triphones = np.ravel_multi_index(tuple(graph.triphones.T), tying.table.shape[:-1])
    units = (triphones[:, None] * POSITIONS + np.arange(POSITIONS)).ravel()
    classes = tying.table.ravel()[units]
    for width in (beam, RETRY * beam):
        path = _viterbi(points, graph, classes, hmm.keys, hmm.mixtures.offsets, width)
        if len(path):
            return Alignment(units[path], graph.words[path // POSITIONS])
    return Alignment(np.full(len(values), -1), np.full(len(values), -1))


@kernel
def _viterbi(
    points: Floats, graph: TranscriptGraph, classes: Ints, keys: Floats, offsets: Ints, beam: float
) -> Ints:
    """The state of each frame, or nothing if no path ends. State s is of node s // POSITIONS.

    ``cost[t, s] = emission(t, s) + min(cost[t - 1, s], cost[t - 1, any state that leads to s])``,
    computed only in the band of states that the beam leaves alive.
    """
    nodes, frames = len(graph.words), len(points)
    reach = np.zeros(nodes + 1, np.int64)  # the last node that each leads to; the start is last
    for node in range(nodes):
        reach[node] = node
        for arc in range(graph.offsets[node], graph.offsets[node + 1]):
            reach[graph.sources[arc]] = node
    old, new = np.full(len(classes) + 1, HUGE), np.full(len(classes) + 1, HUGE)
    old[-1] = 0  # the start
    came_from = [np.empty(0, np.int32) for _ in range(frames)]
    bands = np.zeros(frames, np.int64)
    emissions = np.zeros(len(offsets), np.float32)
    emitted_at = np.full(len(offsets), -1)
    scratch = np.empty(len(keys), np.float32)
    low, high = 0, (reach[-1] + 1) * POSITIONS
    for t in range(frames):
        bands[t], came_from[t] = low, np.empty(high - low, np.int32)
        sources, point = came_from[t], points[t]
        best = HUGE
        for state in range(low, high):
            source = _best_source(old, graph, state)
            if old[source] < HUGE:
                tied = classes[state]
                if emitted_at[tied] != t:
                    emitted_at[tied], first, stop = t, offsets[tied], offsets[tied + 1]
                    emissions[tied] = mixture_cost(keys, first, stop, point, scratch)
                new[state], sources[state - low] = old[source] + emissions[tied], source
                best = min(best, new[state])
        old[low:high] = old[-1] = HUGE
        band, low, high = range(low, high), high, 0
        for state in band:
            if new[state] < best + beam:
                old[state] = new[state] - best
                low, high = min(low, state), max(high, (reach[state // POSITIONS] + 1) * POSITIONS)
            new[state] = HUGE
    last = _best_source(old, graph, len(classes))
    path = np.empty(frames if frames and old[last] < HUGE else 0, np.int64)
    for t in range(len(path) - 1, -1, -1):
        path[t], last = last, came_from[t][last - bands[t]]
    return path


@kernel
def _best_source(costs: Floats, graph: TranscriptGraph, state: int) -> int:
    """The cheapest of `state` and the states that lead to it."""
    if state % POSITIONS:
        return state - 1 if costs[state - 1] < costs[state] else state
    best, node = state, state // POSITIONS
    for arc in range(graph.offsets[node], graph.offsets[node + 1]):
        source = (graph.sources[arc] + 1) * POSITIONS - 1
        if costs[source] < costs[best]:
            best = source
    return best
