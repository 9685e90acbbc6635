"""The time filter: which templates may match which stretch of the input.

A gate opens some classes at each frame. In each open class the nearest template frames are
hits, and hits on one diagonal vote for an activation of their template.
"""

from typing import NamedTuple

import numpy as np

from tbsr.align.tree import POSITIONS
from tbsr.arrays import HUGE, Bools, Floats, Ints, group_by, kernel
from tbsr.decode.dtw import Warping, shape_distances
from tbsr.knobs import K
from tbsr.settings import SelectSettings
from tbsr.templates.bank import nearest_in_lanes
from tbsr.templates.database import Templates
from tbsr.templates.index import Index, Queries

#: Hits this many frames off an activation's diagonal still vote for it.
DIAGONAL_TOLERANCE = 4
#: Activations compete with those whose middle lies in the same slot of this many frames.
SLOT = 4
#: Class costs are stored as whole multiples of this.
COST_STEP = np.float32(0.5)


class Hits(NamedTuple):
    """The nearest frames for each open (class, time) pair; pairs are sorted by class."""

    classes: Ints  # (pairs,)
    times: Ints  # (pairs,)
    distances: Floats  # (pairs, hits) squared; HUGE where a class has too few frames
    owners: Ints  # (pairs, hits) the template that was hit
    leads: Ints  # (pairs, hits) frames from the hit to the middle of that template


class Selection(NamedTuple):
    """What the time filter found in one utterance."""

    templates: Ints  # (activations,)
    middles: Ints  # (activations,) the input frame at the middle of each template
    floors: Floats  # (T,) the cost of the best class
    class_costs: Ints  # (classes, T) above the floor, in units of COST_STEP


def centroid_distances(index: Index, queries: Queries) -> Floats:
    """(classes, T): the cost of each frame under each class's Gaussian."""
    distances = index.centroids @ queries.points.T
    distances += queries.norms
    return distances


def unguided_gate(centroids: Floats, classes: int) -> Bools:
    """(classes, T): open the classes whose Gaussians score best on each frame."""
    rank = min(classes, len(centroids)) - 1
    return centroids <= np.partition(centroids.T.copy(), rank, axis=1)[:, rank]


def select(
    queries: Queries,
    centroids: Floats,
    gate: Bools,
    templates: Templates,
    index: Index,
    warping: Warping,
    settings: SelectSettings,
) -> Selection:
    """Run the filter behind any gate that opens at least one class at each frame."""
    hits = find_hits(queries, gate, index, settings.hits)
    found, middles, votes = vote(hits, templates, gate.shape[1])
    order = np.argsort(-votes)
    room = settings.activations * SLOT
    slots = np.clip(middles[order], 0, gate.shape[1]) // SLOT
    phones = templates.phones[found[order]]
    kept = order[within_quota(slots, phones, room, max(1, round(settings.quota * room)))]
    costs = shape_distances(_class_costs(hits, centroids, index), warping.root_scale)
    costs[:POSITIONS] = costs[:POSITIONS].min(axis=0)  # the classes of silence come in any order
    floors = costs.min(axis=0)
    costs -= floors - COST_STEP / 2
    costs /= COST_STEP
    return Selection(found[kept], middles[kept], floors, np.minimum(costs, 255).astype(np.uint8))


def find_hits(queries: Queries, gate: Bools, index: Index, count: int) -> Hits:
    """One matrix product for each class, against the frames that the gate lets through."""
    classes, times = np.divmod(np.flatnonzero(gate), gate.shape[1])
    filled = np.diff(index.offsets)[classes] > 0
    classes, times = classes[filled], times[filled]
    shape = (len(times), count)
    arrays = (np.empty(shape, dtype) for dtype in (np.float32, np.int32, np.int8))
    hits = Hits(classes, times, *arrays)
    _find_hits(queries.points[times], queries.norms[classes, times], index, hits)
    return hits


@kernel
def _find_hits(points: Floats, norms: Floats, index: Index, hits: Hits) -> None:
    columns = np.empty(hits.distances.shape[1], np.int32)
    start = 0
    while start < len(points):
        label, stop = hits.classes[start], start + 1
        while stop < min(len(points), start + 48) and hits.classes[stop] == label:
            stop += 1
        first = index.offsets[label]
        products = np.dot(points[start:stop], index.keys[first : index.offsets[label + 1]].T)
        for pair in range(start, stop):
            nearest_in_lanes(products[pair - start], hits.distances[pair], columns)
            for k in range(len(columns)):
                hits.distances[pair, k] += norms[pair]
                hits.owners[pair, k] = index.owners[first + columns[k]]
                hits.leads[pair, k] = index.leads[first + columns[k]]
        start = stop


def vote(hits: Hits, templates: Templates, frames: int) -> tuple[Ints, Ints, Floats]:
    """Candidate activations: their templates, middles, and votes for each template frame."""
    ceilings = np.full(frames, HUGE)
    np.minimum.at(ceilings, hits.times, hits.distances.min(axis=1))
    order, _ = group_by(hits.times, frames)
    ceilings += np.float32(K["margin"])
    found, middles, votes = _vote(hits, order, ceilings, len(templates.triphones))
    return found, middles, votes / (templates.lengths[found] + K["lenc"]).astype(np.float32)


@kernel
def _vote(hits: Hits, order: Ints, ceilings: Floats, templates: int) -> tuple[Ints, Ints, Floats]:
    """In order of time, each hit adds how far it is below its frame's ceiling to an activation."""
    latest = np.full(templates, -1, np.int32)  # each template's newest activation
    size = hits.owners.size
    found, middles = np.empty(size, np.int32), np.empty(size, np.int32)
    votes = np.empty(size, np.float32)
    count = 0
    for pair in order:
        t = hits.times[pair]
        for k in range(hits.owners.shape[1]):
            weight = ceilings[t] - hits.distances[pair, k]
            if weight > 0:
                template, middle = hits.owners[pair, k], t + hits.leads[pair, k]
                own = latest[template]
                if own >= 0 and abs(middles[own] - middle) <= DIAGONAL_TOLERANCE:
                    votes[own] += weight
                else:
                    found[count], middles[count], votes[count] = template, middle, weight
                    latest[template] = count
                    count += 1
    return found[:count], middles[:count], votes[:count]


@kernel
def within_quota(slots: Ints, groups: Ints, room: int, quota: int) -> Bools:
    """First come, first served: at most `room` in each slot, and `quota` of one group there."""
    kept = np.zeros(len(slots), np.bool_)
    if len(slots):
        totals = np.zeros(slots.max() + 1, np.int32)
        counts = np.zeros((len(totals), groups.max() + 1), np.int32)
        for i in range(len(slots)):
            if totals[slots[i]] < room and counts[slots[i], groups[i]] < quota:
                totals[slots[i]] += 1
                counts[slots[i], groups[i]] += 1
                kept[i] = True
    return kept


def _class_costs(hits: Hits, centroids: Floats, index: Index) -> Floats:
    """(classes, T): how far each frame is from the template frames of each class.

    That is a soft minimum over the hits. A closed class has none, and gets its Gaussian's cost,
    shifted by what the hits gained over the Gaussians in the open classes at that frame.
    """
    temperature = np.float32(K["frame_temp"])
    nearest = hits.distances.min(axis=1)
    mass = np.exp(np.maximum((nearest[:, None] - hits.distances) / temperature, -30)).sum(axis=1)
    sizes = np.diff(index.offsets)[hits.classes] / np.diff(index.offsets).mean()
    measured = nearest - temperature * (np.log(mass) - K["prior"] * np.log(sizes))
    gains = (measured - centroids[hits.classes, hits.times]) * (1 - K["centroid"])
    shifts = np.bincount(hits.times, gains) / np.bincount(hits.times) + K["fallback"]
    costs = centroids + shifts.astype(np.float32)
    costs[hits.classes, hits.times] = centroids[hits.classes, hits.times] + gains
    return costs
