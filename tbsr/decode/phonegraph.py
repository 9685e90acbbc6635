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
from tbsr.decode.classcosts import splice_costs
from tbsr.decode.dtw import Warping
from tbsr.decode.matching import match
from tbsr.decode.timefilter import Selection
from tbsr.lang.lexicon import SILENCE
from tbsr.metric.loss import soft_minimum
from tbsr.settings import GraphSettings, MetricSettings
from tbsr.templates.database import SILENCE_PIECE, Templates
from tbsr.templates.index import Index, Queries

#: Arcs are shorter than this many frames. A longer pause is a chain of arcs.
DURATIONS = 48
SILENCE_DURATIONS = SILENCE_PIECE + 3
#: About what the search will add for a phone and for each of its frames, in language and in
#: context. Without them, pruning would favour many short phones, and tokens that lag behind.
PHONE_TOLL, FRAME_TOLL = 45.0, 3.0


class PhoneGraph(NamedTuple):
    """Nodes are the T + 1 frame boundaries. Costs are above the floor of each frame."""

    offsets: Ints  # (T * phones + 1,) the arcs of each start and phone, by rising duration
    durations: Ints  # (arcs,)
    bounds: Floats  # (arcs,) the mixed cost in the best context
    winner_offsets: Ints  # (arcs + 1,) each arc's winners, best first; a bridge has none
    winners: Ints  # templates
    costs: Floats  # each winner's whole cost, less what its arc gains by the soft minimum
    futures: Floats  # (T + 1, phones) the least cost to the end, with tolls, by the next phone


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
    limits = settings.slack, settings.winners
    matches = match(queries, selection, templates, index, warping, whole, *limits)
    soft, _ = soft_minimum(matches.costs, metric.temperature)
    np.minimum(whole, soft[matches.rows], out=whole)
    bounds = metric.splice_weight * spliced + (1 - metric.splice_weight) * whole
    tolls = np.zeros(bounds.shape[1:], np.float32)
    tolls[SILENCE + 1 :] = PHONE_TOLL + FRAME_TOLL * np.arange(DURATIONS)
    kept, futures = _prune(bounds + tolls, settings.beam)

    rows = matches.rows.ravel()[kept]
    won = matches.templates[rows] >= 0
    starts = np.bincount(kept // DURATIONS, minlength=len(bounds) * tying.phones)
    return PhoneGraph(
        offsets=offsets_of(starts).astype(np.int32),
        durations=(kept % DURATIONS).astype(np.uint8),
        bounds=bounds.ravel()[kept],
        winner_offsets=offsets_of(won.sum(axis=1)).astype(np.int32),
        winners=matches.templates[rows][won],
        costs=(matches.costs - (matches.costs[:, 0] - soft)[:, None])[rows][won],
        futures=futures,
    )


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
            splice_costs(best, (root, root + 1, root + 2), t, costs[t, phone, :size])
    return costs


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
