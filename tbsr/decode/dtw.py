"""Asymmetric dynamic time warping of one template, from several start times at once."""

import math
from typing import NamedTuple

import numpy as np

from tbsr.arrays import HUGE, Floats, Ints, kernel
from tbsr.settings import MetricSettings
from tbsr.templates.database import Templates
from tbsr.templates.index import VECTOR, Index, Queries

#: Impassable columns before a template's first frame, which keep the lanes of a table apart.
PAD = 2


class Warping(NamedTuple):
    """Advancing a template by k frames costs ``gammas[k] * distance + penalties[k]``."""

    gammas: Floats  # (3,)
    penalties: Floats  # (3,)
    root_scale: float  # 0 for squared distances


def warping_of(settings: MetricSettings, dimensions: int) -> Warping:
    """Roots are scaled to grow like squares at a typical distance, so beams suit both."""
    return Warping(
        np.array(settings.gammas, np.float32),
        np.array([settings.step_penalty, 0, settings.step_penalty], np.float32),
        2 * math.sqrt(dimensions) if settings.distance == "root" else 0.0,
    )


def shape_distances(squared: Floats, root_scale: float) -> Floats:
    """Squared distances, or their roots. The bias of a class can take a square below zero."""
    if root_scale:
        return np.float32(root_scale) * np.sqrt(np.maximum(squared, np.float32(1)))
    return squared


def distance_slopes(squared: Floats, root_scale: float) -> Floats:
    """The derivative of `shape_distances`."""
    if root_scale:
        return (squared > 1) * np.float32(root_scale**2 / 2) / shape_distances(squared, root_scale)
    return np.ones_like(squared)


_shape_distances = kernel(shape_distances)


@kernel
def local_distances(
    queries: Queries,
    templates: Templates,
    index: Index,
    template: int,
    start: int,
    warping: Warping,
    out: Floats,
) -> None:
    """Fill ``out[i, PAD + j]`` with the distance from input frame start + i to template frame j.

    Frames outside the input are impassable.
    """
    first, dimensions = templates.offsets[template], index.keys.shape[1]
    low, high = max(start, 0), min(start + len(out), len(queries.points))
    origin, column = np.uint64(low), np.empty(max(high - low, 0) + VECTOR, np.float32)
    count = np.uint64(len(column) // VECTOR * VECTOR)
    weights, x = np.zeros(len(queries.columns), np.float32), queries.columns
    out[:] = HUGE
    for j in range(out.shape[1] - PAD):
        key, label = index.rows[first + j], templates.classes[first + j]
        for d in range(dimensions):
            weights[d] = index.keys[key, d]
        column[:] = 0
        for d in range(np.uint64(len(x) // 4)):
            a, b, c, e = (
                np.uint64(4 * d),
                np.uint64(4 * d + 1),
                np.uint64(4 * d + 2),
                np.uint64(4 * d + 3),
            )
            wa, wb, wc, we = weights[a], weights[b], weights[c], weights[e]
            for i in range(count):
                t = origin + i
                column[i] += wa * x[a, t] + wb * x[b, t] + wc * x[c, t] + we * x[e, t]
        for i in range(np.uint64(max(high - low, 0))):
            out[np.uint64(low - start) + i, PAD + j] = _shape_distances(
                column[i] + queries.norms[label, origin + i], warping.root_scale
            )


@kernel
def warp(distances: Floats, warping: Warping, table: Floats) -> None:
    """Fill ``table[n, lane * width + PAD + j]``: the cost of n input frames from `lane` on.

    ``D[n, j] = min over k in 0, 1, 2 of D[n - 1, j - k] + gammas[k] * d[n, j] + penalties[k]``

    from ``D[0, -1] = 0``. `distances` is (lanes + len(table) - 2, width). The lanes lie side by
    side, so each row is one flat loop over a window of `distances`, which vectorises.
    """
    width, cells = distances.shape[1], table.shape[1]
    g0, g1, g2 = warping.gammas[0], warping.gammas[1], warping.gammas[2]
    p0, p1, p2 = warping.penalties[0], warping.penalties[1], warping.penalties[2]
    flat = distances.reshape(-1)
    table[0] = HUGE
    table[0, PAD - 1 :: width] = 0
    one, two = np.uint64(1), np.uint64(2)
    for n in range(1, len(table)):
        old, new, window = table[n - 1], table[n], flat[(n - 1) * width :]
        new[0] = new[1] = HUGE
        for x in range(np.uint64(cells - PAD)):
            d = window[x + two]
            stay, step, skip = old[x + two] + g0 * d, old[x + one] + g1 * d, old[x] + g2 * d
            new[x + two] = min(stay + p0, step + p1, skip + p2)


def warping_path(
    queries: Queries,
    templates: Templates,
    index: Index,
    template: int,
    start: int,
    frames: int,
    warping: Warping,
) -> tuple[float, Ints]:
    """The cost of a template over so many input frames, and its frame at each of those."""
    width = templates.offsets[template + 1] - templates.offsets[template] + PAD
    distances = np.empty((frames, width), np.float32)
    table = np.empty((frames + 1, width), np.float32)
    local_distances(queries, templates, index, template, start, warping, distances)
    warp(distances, warping, table)
    return table[-1, -1], trace(distances, warping, table)


@kernel
def trace(distances: Floats, warping: Warping, table: Floats) -> Ints:
    """The template frame of each input frame, on the best path through a table of one lane."""
    path, column = np.empty(len(table) - 1, np.int64), table.shape[1] - 1
    for n in range(len(table) - 1, 0, -1):
        path[n - 1] = column - PAD
        best, advance = HUGE, 0
        for k in range(3):
            cost = table[n - 1, column - k] + warping.gammas[k] * distances[n - 1, column]
            if cost + warping.penalties[k] < best:
                best, advance = cost + warping.penalties[k], k
        column -= advance
    return path
