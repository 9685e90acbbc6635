"""Template frames stored by class, and data sharpening."""

from typing import NamedTuple

import numpy as np

from tbsr.runtime.arrays import Bools, Floats, Ints, group_by, kernel
from tbsr.runtime.parallel import Workers
from tbsr.templates.database import Templates
from tbsr.templates.nearest import nearest_keys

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
    for label, class_frames in zip(filled, members, strict=True):
        means[label] = class_frames.mean(axis=0)
    if neighbours > 1:
        sharpened = workers.map(
            lambda class_frames: sharpen(class_frames, neighbours), members, "sharpening"
        )
        for class_frames, result in zip(members, sharpened, strict=True):
            class_frames[:] = result
    return Bank(frames, offsets, sources, means)


def sharpen(frames: Floats, neighbours: int, some: Floats | None = None) -> Floats:
    """Replace each of one class's frames, or of some of them, by the mean of near ones."""
    some = frames if some is None else some
    candidates = np.ascontiguousarray(frames[:: len(frames) // MOST_CANDIDATES + 1])
    scaled = candidates / (frames.var(axis=0) + np.float32(0.05))
    keys = np.column_stack([-2 * scaled, (scaled * candidates).sum(axis=1)])
    count = max(1, min(neighbours, len(candidates) // 4))
    shape = len(some), count
    found, points = np.empty(shape, np.int32), np.column_stack([some, np.ones_like(some[:, :1])])
    nearest_keys(points, keys, np.empty(shape, np.float32), found)
    return _means(candidates, found)


@kernel
def _means(frames: Floats, rows: Ints) -> Floats:
    means = np.zeros((len(rows), frames.shape[1]), np.float32)
    for mean in range(len(rows)):
        for row in rows[mean]:
            for d in range(frames.shape[1]):
                means[mean, d] += frames[row, d]
    return means / np.float32(rows.shape[1])
