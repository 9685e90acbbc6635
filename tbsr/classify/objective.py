"""The MCE loss of a batch of rows against their neighbours, and its gradient by the matrices."""

from math import inf, log
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from tbsr.classify.neighbours import Neighbours, Rows
from tbsr.metric.loss import Loss, mce_loss, soft_minimum
from tbsr.runtime.arrays import HUGE, Floats, Ints

#: The square root's slope is taken at this distance for any below it, as between twin rows.
CLOSEST = 0.01


class Criterion(NamedTuple):
    """Its unit of distance is the spread of the rows."""

    temperature: float  # of the soft minimum over a class's neighbours; 0 takes the nearest
    slope: float  # the paper's xi
    eta: float = inf  # how sharply the best rival outweighs the others

    def scores(self, distances: Floats) -> Floats:
        """(queries, classes): the distance to each class."""
        return soft_minimum(distances, self.temperature)[0]

    def error(self, distances: Floats, labels: Ints) -> float:
        return float(np.mean(self.scores(distances).argmin(axis=1) != labels))

    def loss(self, distances: Floats, labels: Ints) -> Loss:
        """The paper's eq. 13. The gradient has the shape of `distances`."""
        scores, shares = soft_minimum(distances, self.temperature)
        correct = labels[:, None] == np.arange(scores.shape[1])
        rivals = scores + log(scores.shape[1] - 1) / self.eta  # eq. 8 takes their mean
        sides = np.stack([np.where(correct, scores, HUGE), np.where(correct, HUGE, rivals)], axis=1)
        values, gradient = mce_loss(sides, np.array(self.slope, scores.dtype), 1 / self.eta)
        return Loss(values, np.where(correct, gradient[:, 0], gradient[:, 1])[..., None] * shares)


def matrix_gradient(queries: Floats, rows: Rows, found: Neighbours, by_distance: Floats) -> Floats:
    """(classes, D, D): the sum over all pairs of ``w (x - y) (x - y)'``.

    Each row is in many pairs, so the product is expanded, and a pair costs D steps and not D * D.
    """
    weights = by_distance / (2 * np.maximum(found.distances, CLOSEST))
    starts = np.arange(len(queries) + 1) * weights.shape[2]
    halves = []
    for label, run in enumerate(rows.runs()):
        members, pulls = rows.values[run], weights[:, label]
        columns = found.rows[:, label].ravel() - run.start
        pairs = csr_array((pulls.ravel(), columns, starts), (len(queries), len(members)))
        by_member = np.bincount(columns, pulls.ravel(), len(members)).astype(members.dtype)
        pulled = queries * pulls.sum(axis=1, keepdims=True) - 2 * (pairs @ members)
        used = members[by_member != 0]
        halves.append(queries.T @ pulled + used.T @ (used * by_member[by_member != 0, None]))
    gradient = np.array(halves)
    return (gradient + gradient.mT) / 2
