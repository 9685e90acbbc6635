"""Template frames stored by class, and data sharpening."""

from typing import NamedTuple

import numpy as np

from tbsr.arrays import HUGE, Bools, Floats, Ints, group_by, kernel
from tbsr.parallel import Workers, shards
from tbsr.templates.database import Templates

#: Neighbours are sought among at most this many frames of a class, so time stays linear.
MOST_CANDIDATES = 8192


class Bank(NamedTuple):
    """The frames that recognition compares with, from some or all of the templates."""

    frames: Floats  # (frames, D) by class, sharpened
    offsets: Ints  # (classes + 1,)
    sources: Ints  # (frames,) rows of Templates.frames
    means: Floats  # (classes, D)


def build_bank(
    templates: Templates, chosen: Bools, classes: int, neighbours: int, workers: Workers
) -> Bank:
    """Bank the chosen templates, each frame replaced by the mean of its neighbours in its class.

    No frame of any other template has a part in the result.
    """
    rows = templates.rows(np.flatnonzero(chosen))
    order, offsets = group_by(templates.classes[rows], classes)
    sources = rows[order].astype(np.int32)
    frames = templates.frames[sources]
    means = np.zeros((classes, frames.shape[1]), np.float32)
    filled = np.flatnonzero(np.diff(offsets)).tolist()
    members = [frames[offsets[label] : offsets[label + 1]] for label in filled]
    for label, own in zip(filled, members, strict=True):
        means[label] = own.mean(axis=0)
    if neighbours > 1:
        sharpened = workers.map(lambda own: sharpen(own, neighbours), members, "sharpening")
        for own, result in zip(members, sharpened, strict=True):
            own[:] = result
    return Bank(frames, offsets, sources, means)


def sharpen(frames: Floats, neighbours: int, some: Floats | None = None) -> Floats:
    """Replace each of one class's frames, or of some of them, by the mean of near ones."""
    some = frames if some is None else some
    candidates = np.ascontiguousarray(frames[:: len(frames) // MOST_CANDIDATES + 1])
    scaled = candidates / (frames.var(axis=0) + np.float32(0.05))
    keys = np.column_stack([-2 * scaled, (scaled * candidates).sum(axis=1)])
    count = max(1, min(neighbours, len(candidates) // 4))
    result = np.empty_like(some)
    for block in shards(len(some), 128):
        distances = some[block] @ keys[:, :-1].T + keys[:, -1]
        result[block] = _neighbour_means(distances, candidates, count)
    return result


@kernel
def _neighbour_means(distances: Floats, candidates: Floats, count: int) -> Floats:
    means = np.zeros((len(distances), candidates.shape[1]), np.float32)
    nearest, columns = np.empty(count, np.float32), np.empty(count, np.int32)
    for row in range(len(distances)):
        nearest_in_lanes(distances[row], nearest, columns)
        for column in columns:
            for d in range(candidates.shape[1]):
                means[row, d] += candidates[column, d]
    return means / np.float32(count)


@kernel
def nearest_in_lanes(distances: Floats, nearest: Floats, columns: Ints) -> None:
    """Nearly the K smallest distances, at the speed of a vectorised minimum.

    Lane k of K holds columns k, k + K, k + 2K, ..., and gives its smallest to ``nearest[k]`` and
    ``columns[k]``. The very nearest is always among them. An empty lane gives HUGE.
    """
    lanes = len(nearest)
    for k in range(lanes):
        nearest[k], columns[k] = HUGE, 0
    for start in range(0, len(distances), lanes):
        first = np.uint64(start)  # unsigned indices need no wrap-around, and so vectorise
        for lane in range(np.uint64(min(lanes, len(distances) - start))):
            distance = distances[first + lane]
            columns[lane] = np.int32(first + lane) if distance < nearest[lane] else columns[lane]
            nearest[lane] = min(distance, nearest[lane])
