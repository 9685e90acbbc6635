"""The phone graph: an arc for each phone that may span a stretch of the input.

A stretch is matched in two ways. Its *whole* cost is the DTW distance to entire templates of the
phone. Its *spliced* cost lets every input frame take its own nearest template frames, from the
three classes of the phone in its context. An arc costs a mixture of the two. Contexts are known
only to the search, so the graph is pruned with each arc's cost in its best context.
"""

from typing import NamedTuple

import numpy as np

from tbsr.align.tree import POSITIONS, Tying
from tbsr.arrays import HUGE, Floats, Ints, kernel, offsets_of
from tbsr.decode.dtw import PAD, Warping, local_distances, warp
from tbsr.decode.timefilter import COST_STEP, Selection
from tbsr.lang.lexicon import SILENCE
from tbsr.metric.loss import soft_minimum
from tbsr.settings import GraphSettings, MetricSettings
from tbsr.templates.database import SILENCE_PIECE, Templates
from tbsr.templates.index import Index, Queries

#: Arcs are shorter than this many frames. A longer pause is a chain of arcs.
DURATIONS = 48
SILENCE_DURATIONS = SILENCE_PIECE + 3


class PhoneGraph(NamedTuple):
    """Nodes are the T + 1 frame boundaries. Costs are above the floor of each frame."""

    offsets: Ints  # (T * phones + 1,) the arcs of each start and phone, by rising duration
    durations: Ints  # (arcs,)
    bounds: Floats  # (arcs,) the mixed cost in the best context
    winner_offsets: Ints  # (arcs + 1,) each arc's winners, best first; a bridge has none
    winners: Ints  # templates
    costs: Floats  # each winner's whole cost, less what its arc gains by the soft minimum
    futures: Floats  # (T + 1, phones) the least cost to the end, if this phone comes next


class _Matches(NamedTuple):
    """The best templates for the stretches that have any."""

    slots: Ints  # (T, phones, DURATIONS) a row of the next two, or -1
    costs: Floats  # (rows, winners) rising
    templates: Ints  # (rows, winners) -1 where there are fewer


def build_graph(
    queries: Queries,
    selection: Selection,
    templates: Templates,
    index: Index,
    tying: Tying,
    warping: Warping,
    metric: MetricSettings,
    settings: GraphSettings,
) -> PhoneGraph:
    spliced = _best_spliced_costs(selection.class_costs, tying.offsets)
    whole = spliced + np.float32(metric.bridge) * np.arange(DURATIONS, dtype=np.float32)
    matches = _match(
        queries, selection, templates, index, warping, whole, settings.slack, settings.winners
    )
    matched = np.flatnonzero(matches.slots >= 0)
    rows = matches.slots.ravel()[matched]
    soft, _ = soft_minimum(matches.costs, metric.temperature)
    whole.ravel()[matched] = soft[rows]

    weight = np.float32(metric.splice_weight)
    bounds = weight * spliced + (1 - weight) * whole
    kept, futures = _prune(bounds, settings.beam)
    rows = matches.slots.ravel()[kept]
    won = (matches.templates[rows] >= 0) & (rows >= 0)[:, None]
    return PhoneGraph(
        offsets=offsets_of(np.bincount(kept // DURATIONS, minlength=whole[..., 0].size)),
        durations=(kept % DURATIONS).astype(np.uint8),
        bounds=bounds.ravel()[kept],
        winner_offsets=offsets_of(won.sum(axis=1)).astype(np.int32),
        winners=matches.templates[rows][won],
        costs=(matches.costs - (matches.costs[:, 0] - soft)[:, None])[rows][won],
        futures=futures,
    )


@kernel
def splice_costs(costs: Ints, first: int, middle: int, last: int, start: int, out: Floats) -> None:
    """Fill ``out[n]`` with the least cost of n frames from `start` in three classes in turn."""
    a, b, c = np.float32(0), HUGE, HUGE
    out[0] = HUGE
    for t in range(start, start + len(out) - 1):
        c = min(c, b) + np.float32(costs[last, t])
        b = (min(b, a) if t > start else HUGE) + np.float32(costs[middle, t])
        a += np.float32(costs[first, t])
        out[t - start + 1] = c * COST_STEP


@kernel
def _best_spliced_costs(class_costs: Ints, class_offsets: Ints) -> Floats:
    """(T, phones, DURATIONS): spliced costs if each frame could choose its own context."""
    roots, frames = len(class_offsets) - 1, class_costs.shape[1]
    best = np.full((roots, frames), 255, np.uint8)
    for root in range(roots):
        for label in range(class_offsets[root], class_offsets[root + 1]):
            for t in range(frames):
                best[root, t] = min(best[root, t], class_costs[label, t])
    costs = np.full((frames, roots // POSITIONS, DURATIONS), HUGE)
    for t in range(frames):
        for phone in range(roots // POSITIONS):
            size = min(SILENCE_DURATIONS if phone == SILENCE else DURATIONS, frames - t + 1)
            root = phone * POSITIONS
            splice_costs(best, root, root + 1, root + 2, t, costs[t, phone, :size])
    return costs


@kernel
def _match(
    queries: Queries,
    selection: Selection,
    templates: Templates,
    index: Index,
    warping: Warping,
    bridges: Floats,
    slack: int,
    winners: int,
) -> _Matches:
    """Warp every activation, and keep the best templates that beat each stretch's bridge."""
    frames, lanes = len(bridges), 2 * slack + 1
    slots = np.full(bridges.shape, -1, np.int32)
    costs = np.empty((bridges.size + 1, winners), np.float32)  # only the used rows take memory
    best = np.empty((bridges.size + 1, winners), np.int32)
    costs[0], best[0], used = 0, -1, 1
    floors = np.zeros(frames + 1)
    floors[1:] = np.cumsum(selection.floors.astype(np.float64))
    for activation in np.argsort(selection.middles):
        template = selection.templates[activation]
        phone = templates.triphones[template, 1]
        length = templates.offsets[template + 1] - templates.offsets[template]
        origin = selection.middles[activation] - length // 2 - slack
        longest, width = min(length + length // 2 + slack, DURATIONS - 1), length + PAD
        distances = np.empty((lanes + longest - 1, width), np.float32)
        table = np.empty((longest + 1, lanes * width), np.float32)
        local_distances(queries, templates, index, template, origin, warping, distances)
        warp(distances, warping, table)
        for start in range(max(origin, 0), min(origin + lanes, frames)):
            for n in range(max(POSITIONS, (length + 1) // 2), min(longest, frames - start) + 1):
                cost = (
                    table[n, (start - origin + 1) * width - 1] - floors[start + n] + floors[start]
                )
                if cost < bridges[start, phone, n] < HUGE / 4:
                    row = slots[start, phone, n]
                    if row < 0:
                        slots[start, phone, n] = row = used
                        costs[row], best[row] = HUGE, -1
                        used += 1
                    rank = winners - 1
                    if cost < costs[row, rank]:
                        while rank and cost < costs[row, rank - 1]:
                            costs[row, rank], best[row, rank] = (
                                costs[row, rank - 1],
                                best[row, rank - 1],
                            )
                            rank -= 1
                        costs[row, rank], best[row, rank] = cost, template
    return _Matches(slots, costs[:used], best[:used])


@kernel
def _prune(costs: Floats, beam: float) -> tuple[Ints, Floats]:
    """The flat indices of the arcs on paths within `beam` of the best, and the graph's futures.

    Short silences are always kept, so that the search can never meet a dead end.
    """
    frames, phones, _ = costs.shape
    futures = np.full((frames + 1, phones), HUGE)
    after, before = np.full(frames + DURATIONS, HUGE), np.full(frames + DURATIONS, HUGE)
    futures[frames, SILENCE] = after[frames] = before[0] = 0
    for t in range(frames - 1, -1, -1):
        for phone in range(phones):
            for n in range(DURATIONS):
                futures[t, phone] = min(futures[t, phone], costs[t, phone, n] + after[t + n])
        after[t] = futures[t].min()
    kept = []
    for t in range(frames):
        for phone in range(phones):
            for n in range(POSITIONS, DURATIONS):
                reached = before[t] + costs[t, phone, n]
                before[t + n] = min(before[t + n], reached)
                escape = phone == SILENCE and n < 2 * POSITIONS and t + n <= frames
                if escape or reached + after[t + n] < after[0] + beam:
                    kept.append((t * phones + phone) * DURATIONS + n)
    return np.array(kept, np.int64), futures
