"""DTW of the activations: the best whole templates for each stretch of the input."""

from typing import NamedTuple

import numpy as np

from tbsr.align.tree import POSITIONS
from tbsr.arrays import HUGE, Floats, Ints, kernel
from tbsr.decode.dtw import PAD, Warping, local_distances, warp
from tbsr.decode.timefilter import Selection
from tbsr.templates.database import Templates
from tbsr.templates.index import Index, Queries


class Matches(NamedTuple):
    """Row 0 of the last two has no templates, and stands for every stretch without a match."""

    rows: Ints  # (T, phones, durations)
    costs: Floats  # (rows, winners) rising, above the floors of the stretch's frames
    templates: Ints  # (rows, winners) -1 where there are fewer


@kernel
def match(
    queries: Queries,
    selection: Selection,
    templates: Templates,
    index: Index,
    warping: Warping,
    bridges: Floats,
    slack: int,
    winners: int,
) -> Matches:
    """Warp each activation from every start within `slack` frames of where it was placed.

    Each stretch keeps its `winners` best templates, of those that cost less than its entry in
    `bridges`, (T, phones, durations).
    """
    frames, _, durations = bridges.shape
    rows, used = np.zeros(bridges.shape, np.int32), 1
    costs = np.empty((bridges.size + 1, winners), np.float32)  # only the used rows take memory
    best = np.empty((bridges.size + 1, winners), np.int32)
    costs[0], best[0] = HUGE, -1
    floors, lanes = np.zeros(frames + 1), 2 * slack + 1
    for t in range(frames):
        floors[t + 1] = floors[t] + selection.floors[t]
    for activation, template in enumerate(selection.templates):
        phone = templates.triphones[template, 1]
        length = templates.offsets[template + 1] - templates.offsets[template]
        origin = selection.middles[activation] - length // 2 - slack
        longest, width = min(length + length // 2 + slack, durations - 1), length + PAD
        distances = np.empty((lanes + longest - 1, width), np.float32)
        table = np.empty((longest + 1, lanes * width), np.float32)
        local_distances(queries, templates, index, template, origin, warping, distances)
        warp(distances, warping, table)
        for start in range(max(origin, 0), min(origin + lanes, frames)):
            last = (start - origin + 1) * width - 1
            for n in range(max(POSITIONS, (length + 1) // 2), min(longest, frames - start) + 1):
                cost, row = (
                    table[n, last] + floors[start] - floors[start + n],
                    rows[start, phone, n],
                )
                if cost < bridges[start, phone, n] < HUGE / 4 and cost < costs[row, winners - 1]:
                    if row == 0:
                        rows[start, phone, n] = row = used
                        costs[row], best[row], used = HUGE, -1, used + 1
                    _insert(costs, best, row, cost, template)
    return Matches(rows, costs[:used], best[:used])


@kernel
def _insert(costs: Floats, templates: Ints, row: int, cost: float, template: int) -> None:
    """Put a template in its place in a sorted row, whose worst drops out."""
    rank = costs.shape[1] - 1
    while rank and cost < costs[row, rank - 1]:
        costs[row, rank], templates[row, rank] = costs[row, rank - 1], templates[row, rank - 1]
        rank -= 1
    costs[row, rank], templates[row, rank] = cost, template
