"""DTW of the activations: the best whole templates for each stretch of the input."""

import numpy as np

from tbsr.arrays import HUGE, Floats, Ints, kernel
from tbsr.decode.dtw import PAD, Warping, local_distances, warp
from tbsr.decode.stretches import Stretches
from tbsr.decode.timefilter import Selection
from tbsr.templates.database import Templates
from tbsr.templates.index import Index, Queries


@kernel
def match(
    queries: Queries,
    selection: Selection,
    templates: Templates,
    index: Index,
    warping: Warping,
    stretches: Stretches,
    bridges: Floats,
    slack: int,
    winners: int,
) -> tuple[Floats, Ints]:
    """Warp each activation over the stretches that start within `slack` frames of where it does.

    Each stretch keeps its `winners` best templates, of those that cost less than its bridge.
    The results are (stretches, winners): rising costs above the frames' floors, and the
    templates, or -1 where there are fewer.
    """
    (offsets, durations), frames = stretches, len(selection.floors)
    phones, floors = (len(offsets) - 1) // frames, np.zeros(frames + 1)
    costs = np.full((len(durations), winners), HUGE)
    best = np.full((len(durations), winners), -1, np.int32)
    for t in range(frames):
        floors[t + 1] = floors[t] + selection.floors[t]
    for activation, template in enumerate(selection.templates):
        phone = templates.triphones[template, 1]
        length = templates.offsets[template + 1] - templates.offsets[template]
        placed, allowed = selection.middles[activation] - length // 2, length + length // 2 + slack
        first, last, longest = frames, -1, 0
        for start in range(max(placed - slack, 0), min(placed + slack + 1, frames)):
            low, high = offsets[start * phones + phone], offsets[start * phones + phone + 1]
            if low < high and durations[low] <= allowed and 2 * durations[high - 1] >= length:
                first, last = min(first, start), start
                longest = max(longest, min(durations[high - 1], allowed))
        if last < 0:
            continue
        lanes, width = last - first + 1, length + PAD
        distances = np.empty((lanes + longest - 1, width), np.float32)
        table = np.empty((longest + 1, lanes * width), np.float32)
        local_distances(queries, templates, index, template, first, warping, distances)
        warp(distances, warping, table)
        for start in range(first, last + 1):
            for arc in range(offsets[start * phones + phone], offsets[start * phones + phone + 1]):
                n = durations[arc]
                if n <= longest:
                    cost = table[n, (start - first + 1) * width - 1]
                    cost += floors[start] - floors[start + n]
                    if cost < min(bridges[arc], costs[arc, winners - 1]):
                        _insert(costs, best, arc, cost, template)
    return costs, best


@kernel
def _insert(costs: Floats, templates: Ints, row: int, cost: float, template: int) -> None:
    """Put a template in its place in a sorted row, whose worst drops out."""
    rank = costs.shape[1] - 1
    while rank and cost < costs[row, rank - 1]:
        costs[row, rank], templates[row, rank] = costs[row, rank - 1], templates[row, rank - 1]
        rank -= 1
    costs[row, rank], templates[row, rank] = cost, template
