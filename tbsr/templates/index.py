"""The bank under a metric, laid out so that any distance is one short dot product.

With ``d(x, y) = (x - y)' L_c (x - y) + bias_c`` for a frame y of class c,

    d(x, y) = (x' L_c x + bias_c) + [x, 1] . [-2 L_c y, y' L_c y]

The first term is one matrix product for all classes; the last vector is y's key.
"""

from typing import NamedTuple

import numpy as np

from tbsr.arrays import Floats, Ints
from tbsr.templates.bank import Bank
from tbsr.templates.database import Templates

#: The bias of a class that has no frames.
ABSENT = 1000.0
#: Kernels work on whole vectors of this many floats.
VECTOR = 8


class Index(NamedTuple):
    keys: Floats  # (frames, D + 1) by class
    offsets: Ints  # (classes + 1,)
    owners: Ints  # (frames,) the template of each key
    leads: Ints  # (frames,) frames from the key to the middle of its template
    rows: Ints  # (template frames,) the key of each row of Templates.frames, if banked
    centroids: Floats  # (classes, D + 1) the keys of the class means
    quadratic: Floats  # (classes, D (D + 1) / 2) the weight of each x_i x_j in x' L_c x
    biases: Floats  # (classes,) -log det L_c


class Queries(NamedTuple):
    """Input frames, ready to be compared with keys."""

    points: Floats  # (T, D + 1) [x, 1]
    columns: Floats  # the same transposed, with zeros to round off the kernels' loops
    norms: Floats  # (classes, T) x' L_c x + bias_c


def build_index(templates: Templates, bank: Bank, matrices: Floats) -> Index:
    """Index the bank under `matrices`, (classes, D, D)."""
    dimensions = bank.frames.shape[1]
    keys = np.empty((len(bank.frames), dimensions + 1), np.float32)
    for label, matrix in enumerate(matrices):
        own = slice(*bank.offsets[label : label + 2])
        keys[own] = _keys(bank.frames[own], matrix)
    owners = np.repeat(np.arange(len(templates.lengths), dtype=np.int32), templates.lengths)
    owners = owners[bank.sources]
    middles = templates.offsets[:-1] + templates.lengths // 2
    rows = np.full(len(templates.frames), -1, np.int32)
    rows[bank.sources] = np.arange(len(keys))
    i, j = np.triu_indices(dimensions)
    biases = np.where(np.diff(bank.offsets), -np.linalg.slogdet(matrices)[1], ABSENT)
    return Index(
        keys=keys,
        offsets=bank.offsets,
        owners=owners,
        leads=(middles[owners] - bank.sources).astype(np.int8),
        rows=rows,
        centroids=_keys(bank.means[:, None], matrices)[:, 0],
        quadratic=np.ascontiguousarray(matrices[:, i, j] * np.where(i == j, 1, 2), np.float32),
        biases=biases.astype(np.float32),
    )


def banked_frames(index: Index, matrices: Floats) -> Floats:
    """The sharpened frames, by class, as they can be read back from their keys."""
    keys = np.split(index.keys[:, :-1], index.offsets[1:-1])
    inverses = (np.linalg.inv(matrices) / -2).astype(np.float32)
    return np.concatenate([own @ inverse for own, inverse in zip(keys, inverses, strict=True)])


def _keys(frames: Floats, matrix: Floats) -> Floats:
    weighted = frames @ matrix.astype(np.float32)
    return np.concatenate([-2 * weighted, (weighted * frames).sum(-1, keepdims=True)], axis=-1)


def make_queries(index: Index, frames: Floats) -> Queries:
    i, j = np.triu_indices(frames.shape[1])
    norms = index.quadratic @ (frames.T[i] * frames.T[j])
    norms += index.biases[:, None]
    points = np.column_stack([frames, np.ones(len(frames), np.float32)])
    columns = np.pad(points.T.copy(), ((0, -points.shape[1] % 4), (0, VECTOR)))
    return Queries(points, columns, norms)
