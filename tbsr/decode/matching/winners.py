"""DTW of the activations: the best whole templates for each stretch of the input."""

import numpy as np

from tbsr.decode.matching.dtw import PAD, Warping, local_distances, new_scratch, warp
from tbsr.decode.matching.stretches import Stretches
from tbsr.decode.matching.timefilter import Selection
from tbsr.runtime.arrays import HUGE, Floats, Ints, int64, kernel, leaf
from tbsr.runtime.simd import LANES, prefetch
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
    """Warp each activation over the stretches from the 2 `slack` starts around its own.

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
    bars, most = bridges.copy(), 0  # what a template must beat
    for template in selection.templates:
        most = max(most, templates.offsets[template + 1] - templates.offsets[template])
    distances, table = new_scratch(most, most + most // 2 + slack)
    for activation, template in enumerate(selection.templates):
        _fetch_ahead(selection.templates, activation, templates, index)
        phone = templates.triphones[template, 1]
        number, length = (
            int64(template),
            templates.offsets[template + 1] - templates.offsets[template],
        )
        placed, allowed = selection.middles[activation] - length // 2, length + length // 2 + slack
        end = min(placed + max(slack, 1), frames)
        for first in range(max(placed - slack, 0), end, LANES):
            longest = 0
            for start in range(first, min(first + LANES, end)):
                low, high = offsets[start * phones + phone], offsets[start * phones + phone + 1]
                if low < high and durations[low] <= allowed and 2 * durations[high - 1] >= length:
                    longest = max(longest, min(int64(durations[high - 1]), allowed))
            if not longest:
                continue
            local_distances(queries, templates, index, number, first, longest, warping, distances)
            warp(distances, length, longest, warping, table)
            for start in range(first, min(first + LANES, end)):
                run = start * phones + phone
                for arc in range(offsets[run], offsets[run + 1]):
                    n = durations[arc]
                    if n > longest:
                        break
                    cost = (
                        table[n, PAD + length - 1, start - first]
                        + floors[start]
                        - floors[start + n]
                    )
                    if cost < bars[arc]:
                        _insert(costs, best, arc, cost, template)
                        bars[arc] = min(bridges[arc], costs[arc, winners - 1])
    return costs, best


@leaf
def _fetch_ahead(chosen: Ints, now: int, templates: Templates, index: Index) -> None:
    """A template's keys lie far apart, at the end of a chain of reads: each is started early."""
    if now + 6 < len(chosen):
        prefetch(templates.offsets, chosen[now + 6])
        prefetch(templates.triphones, chosen[now + 6] * templates.triphones.shape[1])
        prefetch(index.rows, templates.offsets[chosen[now + 4]])
        prefetch(templates.classes, templates.offsets[chosen[now + 4]])
        width, soon = index.keys.shape[1], chosen[now + 2]
        for row in range(templates.offsets[soon], templates.offsets[soon + 1]):
            for d in (0, width // 2, width - 1):
                prefetch(index.keys, index.rows[row] * width + d)


@leaf
def _insert(costs: Floats, templates: Ints, row: int, cost: float, template: int) -> None:
    """Put a template in its place in a sorted row, whose worst drops out.

    Several activations of a template may reach one stretch. It costs the same each time.
    """
    for rank in range(templates.shape[1]):
        if templates[row, rank] == template:
            return
    rank = costs.shape[1] - 1
    while rank and cost < costs[row, rank - 1]:
        costs[row, rank], templates[row, rank] = costs[row, rank - 1], templates[row, rank - 1]
        rank -= 1
    costs[row, rank], templates[row, rank] = cost, template
