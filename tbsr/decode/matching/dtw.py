"""Asymmetric dynamic time warping of one template, from LANES start times at once."""

import math
from typing import NamedTuple

import numpy as np

from tbsr.runtime.arrays import HUGE, Floats, Ints, kernel, leaf
from tbsr.runtime.simd import LANES, add, add_term, load, minimum, multiply_add, splat, store
from tbsr.settings.sections import MetricSettings
from tbsr.templates.database import Templates
from tbsr.templates.index import SPAN, Index, Queries

#: A table's columns before a template's first frame.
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


_shape_distances = leaf(shape_distances)


@kernel
def new_scratch(length: int, frames: int) -> tuple[Floats, Floats]:
    """The distances and the table for templates and inputs up to these lengths."""
    distances = np.empty((length, frames + LANES + SPAN), np.float32)
    return distances, np.full((frames + 1, PAD + length, LANES), HUGE)


@leaf
def local_distances(
    queries: Queries,
    templates: Templates,
    index: Index,
    template: int,
    start: int,
    frames: int,
    warping: Warping,
    out: Floats,
) -> None:
    """Fill ``out[j, i]`` with the distance from template frame j to input frame start + i.

    That is for each i that `warp` reads over so many frames, which must be within the input.
    """
    first, last = templates.offsets[template], templates.offsets[template + 1] - 1
    zero, width = splat(0), queries.columns.shape[1]
    for row in range(first, last + 1, 4):
        rows = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
        keys = index.rows[rows[0]], index.rows[rows[1]], index.rows[rows[2]], index.rows[rows[3]]
        for i in range(0, frames + LANES - 1, SPAN):
            low = high = zero, zero, zero, zero
            for d in range(index.keys.shape[1]):
                place = d * width + start + i
                low = add_term(index.keys, keys, d, load(queries.columns, place), low)
                high = add_term(index.keys, keys, d, load(queries.columns, place + LANES), high)
            for k in range(4):
                place = templates.classes[rows[k]] * width + start + i
                target = (rows[k] - first) * out.shape[1] + i
                store(out, target, add(low[k], load(queries.norms, place)))
                store(out, target + LANES, add(high[k], load(queries.norms, place + LANES)))
    if warping.root_scale:
        for j in range(last + 1 - first):
            for i in range(frames + LANES - 1):
                out[j, i] = _shape_distances(out[j, i], warping.root_scale)


@leaf
def warp(distances: Floats, length: int, frames: int, warping: Warping, table: Floats) -> None:
    """Fill ``table[n, PAD + j, lane]``: the cost of n input frames from `lane` on, up to frame j.

    ``D[n, j] = min over k in 0, 1, 2 of D[n - 1, j - k] + gammas[k] * d[j, n] + penalties[k]``

    from ``D[0, -1] = 0``.
    """
    gammas, penalties, stride = warping.gammas, warping.penalties, table.shape[1] * LANES
    g0, g1, g2 = splat(gammas[0]), splat(gammas[1]), splat(gammas[2])
    p0, p1, p2 = splat(penalties[0]), splat(penalties[1]), splat(penalties[2])
    store(table, (PAD - 1) * LANES, splat(0))
    for n in range(frames):
        before, last = load(table, n * stride), load(table, n * stride + LANES)
        for j in range(length):
            place, d = n * stride + (PAD + j) * LANES, load(distances, j * distances.shape[1] + n)
            same = load(table, place)
            best = minimum(add(same, multiply_add(g0, d, p0)), add(last, multiply_add(g1, d, p1)))
            store(table, place + stride, minimum(best, add(before, multiply_add(g2, d, p2))))
            before, last = last, same


@kernel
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
    length = templates.offsets[template + 1] - templates.offsets[template]
    distances, table = new_scratch(length, frames)
    local_distances(queries, templates, index, template, start, frames, warping, distances)
    warp(distances, length, frames, warping, table)
    return table[-1, -1, 0], trace(distances, warping, table)


@kernel
def trace(distances: Floats, warping: Warping, table: Floats) -> Ints:
    """The template frame of each input frame, on the best path in a full table's first lane."""
    path, column = np.empty(len(table) - 1, np.int64), table.shape[1] - 1
    for n in range(len(table) - 1, 0, -1):
        path[n - 1] = column - PAD
        best, advance = HUGE, 0
        for k in range(3):
            cost = table[n - 1, column - k, 0] + warping.gammas[k] * distances[column - PAD, n - 1]
            if cost + warping.penalties[k] < best:
                best, advance = cost + warping.penalties[k], k
        column -= advance
    return path
