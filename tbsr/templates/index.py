"""The bank under a metric, laid out so that any distance is one short dot product.

With ``d(x, y) = (x - y)' L_c (x - y) + bias_c`` for a frame y of class c,

    d(x, y) = (x' L_c x + bias_c) + [x, 1] . [-2 L_c y, y' L_c y]

The first term is one matrix product for all classes; the last vector is y's key.
"""

from typing import NamedTuple

import numpy as np

from tbsr.frontend.moments import pair_products
from tbsr.runtime.arrays import Floats, Ints, kernel
from tbsr.runtime.simd import LANES
from tbsr.templates.bank import Bank
from tbsr.templates.database import Templates

#: The bias of a class that has no frames.
ABSENT = 1000.0
#: DTW reads this many input frames at a time, so the input gets that many more, and LANES again.
SPAN = 2 * LANES


class Index(NamedTuple):
    keys: Floats  # (frames, D + 1) by class
    offsets: Ints  # (classes + 1,)
    owners: Ints  # (frames,) the template of each key
    leads: Ints  # (frames,) frames from the key to the middle of its template
    rows: Ints  # (template frames,) the key of each row of Templates.frames, if banked
    centroids: Floats  # (classes, D + 1) the keys of the class means
    quadratic: Floats  # (classes, D (D + 1) / 2) the weight of each x_i x_j in x' L_c x
    biases: Floats  # (classes,) -log det L_c


class Layout(NamedTuple):
    """The part of an index on which the metric has no bearing."""

    owners: Ints
    leads: Ints
    rows: Ints


class Queries(NamedTuple):
    """Input frames, ready to be compared with keys."""

    points: Floats  # (T, D + 1) [x, 1]
    columns: Floats  # (D + 1, T + SPAN + LANES) the same transposed, and padded
    norms: Floats  # (classes, T + SPAN + LANES) x' L_c x + bias_c


def build_index(templates: Templates, bank: Bank, matrices: Floats) -> Index:
    """Index the bank under `matrices`, (classes, D, D)."""
    return index_under(lay_out(templates, bank), bank, matrices)


def lay_out(templates: Templates, bank: Bank) -> Layout:
    owners = np.repeat(np.arange(len(templates.lengths), dtype=np.int32), templates.lengths)
    owners = owners[bank.sources]
    middles = templates.offsets[:-1] + templates.lengths // 2
    rows = np.full(len(templates.frames), -1, np.int32)
    rows[bank.sources] = np.arange(len(owners))
    return Layout(owners, (middles[owners] - bank.sources).astype(np.int8), rows)


def index_under(layout: Layout, bank: Bank, matrices: Floats) -> Index:
    i, j = np.triu_indices(bank.frames.shape[1])
    biases = np.where(np.diff(bank.offsets), -np.linalg.slogdet(matrices)[1], ABSENT)
    single = matrices.astype(np.float32)
    return Index(
        _keys(bank.frames, bank.offsets, single),
        bank.offsets,
        *layout,
        centroids=_keys(bank.means, np.arange(len(matrices) + 1), single),
        quadratic=np.ascontiguousarray(matrices[:, i, j] * np.where(i == j, 1, 2), np.float32),
        biases=biases.astype(np.float32),
    )


def banked_frames(index: Index, matrices: Floats) -> Floats:
    """The sharpened frames, by class, as they can be read back from their keys."""
    keys = np.split(index.keys[:, :-1], index.offsets[1:-1])
    inverses = (np.linalg.inv(matrices) / -2).astype(np.float32)
    return np.concatenate(
        [class_keys @ inverse for class_keys, inverse in zip(keys, inverses, strict=True)]
    )


@kernel
def _keys(frames: Floats, offsets: Ints, matrices: Floats) -> Floats:
    keys = np.empty((len(frames), frames.shape[1] + 1), np.float32)
    for label in range(len(matrices)):
        first, members = offsets[label], frames[offsets[label] : offsets[label + 1]]
        weighted = np.dot(members, matrices[label])
        for row in range(len(members)):
            norm = np.float32(0)
            for d in range(frames.shape[1]):
                keys[first + row, d] = -2 * weighted[row, d]
                norm += weighted[row, d] * members[row, d]
            keys[first + row, -1] = norm
    return keys


def make_queries(index: Index, frames: Floats) -> Queries:
    points = np.column_stack([frames, np.ones(len(frames), np.float32)])
    columns = np.pad(points.T.copy(), ((0, 0), (0, SPAN + LANES)))
    norms = index.quadratic @ pair_products(columns[:-1])
    norms += index.biases[:, None]
    return Queries(points, columns, norms)
