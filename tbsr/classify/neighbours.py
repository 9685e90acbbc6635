"""The nearest rows of each class, by that class's own matrix, found in bounded memory."""

from collections.abc import Iterator
from itertools import pairwise
from math import isqrt
from typing import NamedTuple

import numpy as np

from tbsr.runtime.arrays import HUGE, Bools, Floats, Ints
from tbsr.runtime.parallel import shards

#: Queries are taken in chunks of about this many distances, and at least this many at a time.
CHUNK, FEWEST_QUERIES = 2**20, 64
#: Of equally near rows the first wins: each is this much further, for the usual squared length.
TIE = 1e-13


class Rows(NamedTuple):
    """Training rows, sorted by class. No class is empty."""

    values: Floats  # (rows, D)
    labels: Ints  # (rows,) rising from 0

    def runs(self) -> list[slice]:
        """Where each class lies."""
        bounds = np.searchsorted(self.labels, np.arange(self.labels[-1] + 2)).tolist()
        return [slice(*ends) for ends in pairwise(bounds)]

    def only(self, chosen: Bools | Ints) -> "Rows":
        return Rows(self.values[chosen], self.labels[chosen])


class Neighbours(NamedTuple):
    """In no order. Where a class has too few rows, the rest are at a HUGE distance."""

    distances: Floats  # (queries, classes, count)
    rows: Ints  # (queries, classes, count)


class Search:
    """``(x - y)' L (x - y) = x' L x - 2 x . (L y) + y' L y``, and all but x is known ahead."""

    def __init__(self, rows: Rows, matrices: Floats) -> None:
        self.rows, self.matrices, self.runs = rows, matrices, rows.runs()
        self.keys = np.empty((len(rows.values), rows.values.shape[1] + 1), matrices.dtype)
        for run, matrix in zip(self.runs, matrices, strict=True):
            weighted = rows.values[run] @ matrix
            self.keys[run, :-1] = -2 * weighted
            self.keys[run, -1] = np.vecdot(weighted, rows.values[run])
        self.keys[:, -1] += TIE * self.keys[:, -1].mean() * np.arange(len(self.keys))

    def nearest(self, queries: Floats, count: int, selves: Ints | None = None) -> Neighbours:
        """`selves` has, for each query, a row that it may not find, or -1."""
        shape = len(queries), len(self.runs), count
        squares, rows = np.full(shape, HUGE, self.keys.dtype), np.zeros(shape, np.intp)
        points = np.column_stack([queries, np.ones(len(queries), queries.dtype)])
        for label, run in enumerate(self.runs):
            keys, rows[:, label] = self.keys[run], run.start
            for shard in shards(len(queries), max(CHUNK // len(keys), FEWEST_QUERIES)):
                part = slice(shard.start, shard.stop)
                scores = points[part] @ keys.T
                if selves is not None:
                    inside = np.flatnonzero((selves[part] >= run.start) & (selves[part] < run.stop))
                    scores[inside, selves[part][inside] - run.start] = HUGE
                found = smallest(scores, count)
                squares[part, label, : found.shape[1]] = np.take_along_axis(scores, found, axis=1)
                rows[part, label, : found.shape[1]] += found
            squares[:, label] += np.vecdot(queries @ self.matrices[label], queries)[:, None]
        return Neighbours(np.where(squares < HUGE / 2, np.sqrt(squares.clip(0)), HUGE), rows)

    def exact(self, queries: Floats, count: int) -> Iterator[Neighbours]:
        """`nearest` in chunks, with distances taken afresh from differences, so that 0 is 0."""
        for chunk in self.chunks(len(queries), count):
            distances, rows = self.nearest(queries[chunk], count)
            for label, run in enumerate(self.runs):
                found = rows[:, label, : run.stop - run.start]
                gaps = queries[chunk, None] - self.rows.values[found]
                weighted = (queries[chunk] @ self.matrices[label])[:, None]
                squares = np.vecdot(gaps, weighted + self.keys[found, :-1] / 2)
                distances[:, label, : found.shape[1]] = np.sqrt(squares.clip(0))
            yield Neighbours(distances, rows)

    def chunks(self, queries: int, count: int) -> list[range]:
        """Runs of queries whose neighbours take little memory."""
        return shards(queries, max(CHUNK // (count * max(self.matrices.shape)), 1))


def smallest(scores: Floats, count: int) -> Ints:
    """The columns of each row's `count` smallest scores, or all the columns if they are fewer.

    Columns are dealt into groups, and the smallest lie in the groups with the smallest minima.
    Taking minima is many times faster than partitioning.
    """
    queries, width = scores.shape
    if width <= count:
        return np.broadcast_to(np.arange(width), scores.shape)
    depth = isqrt(width // count)
    if depth < 3:
        return np.argpartition(scores, count - 1, axis=1)[:, :count]
    groups = width // depth
    minima = scores[:, : groups * depth].reshape(queries, depth, groups).min(axis=1)
    members = smallest(minima, count)[:, None] + groups * np.arange(depth)[:, None]
    rest = np.broadcast_to(np.arange(groups * depth, width), (queries, width % depth))
    columns = np.hstack([members.reshape(queries, -1), rest])
    found = np.argpartition(np.take_along_axis(scores, columns, axis=1), count - 1, axis=1)
    return np.take_along_axis(columns, found[:, :count], axis=1)
