"""The descent: class matrices, and a transform that all the classes share."""

from dataclasses import dataclass, field

import numpy as np

from tbsr.classify.neighbours import Neighbours, Rows, Search
from tbsr.classify.objective import Criterion, matrix_gradient
from tbsr.metric.curves import Point, distance_from
from tbsr.metric.optimiser import Adam
from tbsr.metric.sparse import SparseMetric
from tbsr.runtime.arrays import Floats, Ints

#: A class's distance is a soft minimum over so many of its rows.
VOTERS = 24
#: Against the shared transform's, the classes' steps and their pull toward the start.
CLASS_STEP, CLASS_PULL = 0.25, 0.6


@dataclass
class Descent:
    """Class c's matrix is ``A L_c A'``. A starts as the identity, and moves only if `shared`.

    The classes borrow strength from each other through A, which can also shrink a useless
    direction to nothing, however it lies to the features.
    """

    metric: SparseMetric
    criterion: Criterion
    step_size: float
    pull: float  # toward the start, in the loss summed over the rows
    shared: bool
    transform: Floats = field(init=False)

    def __post_init__(self) -> None:
        dimensions = self.metric.mask.shape[1]
        self.transform = self._identity = np.eye(dimensions, dtype=np.float32)
        self._start, self._first = self.metric.parameters, self.metric.matrices()
        self._by_transform = Adam(self.step_size / dimensions**0.5)
        self._by_class = Adam(self.step_size * (CLASS_STEP if self.shared else 1))

    def search(self, rows: Rows) -> Search:
        return Search(rows, self.transform @ self.metric.matrices() @ self.transform.T)

    def find(self, search: Search, queries: Floats, selves: Ints | None = None) -> Neighbours:
        return search.nearest(queries, VOTERS if self.criterion.temperature else 1, selves)

    def step(self, number: int, search: Search, batch: Ints, rate: float) -> Point:
        """Move against the gradient on these rows. The result is of the metric before that."""
        queries, labels = search.rows.only(batch)
        found = self.find(search, queries, batch)
        loss = self.criterion.loss(found.distances, labels)
        gradient = matrix_gradient(queries, search.rows, found, loss.gradient / len(batch))
        metric, transform, pull = self.metric, self.transform, self.pull / len(search.rows.labels)
        if self.shared:
            gradient = gradient @ transform
            by_transform = 2 * (gradient @ metric.matrices()).sum(axis=0)
            move = self._by_transform(by_transform + pull * (transform - self._identity))
            self.transform = transform + rate * move
            gradient = transform.T @ gradient
            gradient = (gradient + gradient.mT) / 2
        gradient = metric.gradient(gradient) + CLASS_PULL * pull * (metric.parameters - self._start)
        # A row's many weights off the diagonal together move about as far as the one on it.
        others = np.maximum(metric.mask.sum(axis=2, dtype=np.float32).mean(axis=1) - 1, 1)
        sizes = np.where(self._identity, 1, others[:, None, None] ** -0.5)
        self.metric = metric.moved(rate * sizes * self._by_class(gradient))
        error = self.criterion.error(found.distances, labels)
        return Point(number, self.distance(search), float(loss.values.mean()), error)

    def distance(self, search: Search) -> float:
        return distance_from(self._first, search.matrices)
