"""The nearest template frames, in the classes that a gate opens at each input frame."""

from typing import NamedTuple

import numpy as np

from tbsr.decode.firstpass.statepaths import Runs
from tbsr.runtime.arrays import Bools, Floats, Ints, kernel, spans
from tbsr.templates.index import Index, Queries
from tbsr.templates.nearest import nearest_keys

#: A guide opens a class this many frames before and after the lattice has it.
MARGIN = 2


class Hits(NamedTuple):
    """The nearest frames for each open (class, time) pair; pairs are sorted by class."""

    classes: Ints  # (pairs,)
    times: Ints  # (pairs,)
    distances: Floats  # (pairs, hits) squared; HUGE where a class has too few frames
    owners: Ints  # (pairs, hits) the template that was hit
    leads: Ints  # (pairs, hits) frames from the hit to the middle of that template


def centroid_distances(index: Index, queries: Queries) -> Floats:
    """(classes, T): the cost of each frame under each class's Gaussian."""
    distances = index.centroids @ queries.points.T
    distances += queries.norms[:, : len(queries.points)]
    return distances


def unguided_gate(centroids: Floats, classes: int, stride: int = 1) -> Bools:
    """(classes, T): open the classes whose Gaussians score best, on one frame in `stride`."""
    rank, seen = min(classes, len(centroids)) - 1, centroids[:, ::stride]
    gate = np.zeros(centroids.shape, bool)
    gate[:, ::stride] = seen <= np.partition(seen.T.copy(), rank, axis=1)[:, rank]
    return gate


def guided_gate(runs: Runs, shape: tuple[int, ...]) -> Bools:
    """(classes, T): open the classes on a lattice, from a little before their runs to after."""
    gate = np.zeros(shape, bool)
    starts, ends = np.maximum(runs.starts - MARGIN, 0), np.minimum(runs.ends + MARGIN, shape[1])
    gate.ravel()[spans(runs.classes.astype(np.int64) * shape[1] + starts, ends - starts)] = True
    return gate


def find_hits(queries: Queries, gate: Bools, index: Index, count: int) -> Hits:
    """Each class's keys, against the frames that the gate lets through."""
    classes, times = np.divmod(np.flatnonzero(gate), gate.shape[1])
    filled = np.diff(index.offsets)[classes] > 0
    classes, times = classes[filled], times[filled]
    norms = queries.norms[classes, times]
    return hits_at(queries.points[times], norms, classes, times, index, count)


def hits_at(
    points: Floats, norms: Floats, classes: Ints, times: Ints, index: Index, count: int
) -> Hits:
    """The hits of pairs that are sorted by class, given each one's point and norm as in Queries."""
    shape = (len(times), count)
    arrays = (np.empty(shape, dtype) for dtype in (np.float32, np.int32, np.int8))
    hits = Hits(classes, times, *arrays)
    _find_hits(points, norms, index, hits)
    return hits


@kernel
def _find_hits(points: Floats, norms: Floats, index: Index, hits: Hits) -> None:
    start, found = 0, hits.owners
    while start < len(points):
        label, stop = hits.classes[start], start + 1
        while stop < len(points) and hits.classes[stop] == label:
            stop += 1
        first, pairs = index.offsets[label], slice(start, stop)
        keys = index.keys[first : index.offsets[label + 1]]
        nearest_keys(points[pairs], keys, hits.distances[pairs], found[pairs])
        for pair in range(start, stop):
            for k in range(found.shape[1]):
                key = first + found[pair, k]
                hits.distances[pair, k] += norms[pair]
                hits.owners[pair, k], hits.leads[pair, k] = index.owners[key], index.leads[key]
        start = stop
