"""From training rows to a transform and a matrix for each class, for each kind of distance."""

from math import inf
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.random import RandomState

from tbsr.classify.decorrelation import (
    Decorrelation,
    class_covariances,
    decorrelate,
    spread,
)
from tbsr.classify.neighbours import Rows
from tbsr.classify.objective import Criterion
from tbsr.classify.selection import helpful_pairs, sufficient_pairs
from tbsr.classify.training import Descent
from tbsr.metric.curves import Point
from tbsr.metric.optimiser import annealing
from tbsr.metric.sparse import SparseMetric, correlated_pairs
from tbsr.runtime.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from tbsr.classify.estimator import MCEClassifier

#: A batch is a tenth of the rows, within these bounds.
BATCH = 256, 1024
#: Whatever is estimated from many rows, such as an error, takes at most so many.
SAMPLE = 2000
#: The held-out error is measured at every so many steps.
HELD_OUT_EVERY = 4


class Learnt(NamedTuple):
    transform: Floats  # (features, D)
    matrices: Floats  # (classes, D, D)
    curve: list[Point]


def learn_metric(
    rows: Rows, kind: Decorrelation, settings: "MCEClassifier", random: RandomState
) -> Learnt:
    if settings.distance.startswith("mce"):
        return _train(rows, kind, settings, random)
    transform = decorrelate(rows, kind, settings.n_components, settings.shrinkage)
    rows, shape = rows._replace(values=rows.values @ transform), (len(rows.runs()), 1, 1)
    if settings.distance == "euclidean":
        return Learnt(transform, np.tile(np.eye(transform.shape[1]), shape), [])
    if settings.distance == "class-mahalanobis":
        return Learnt(transform, np.linalg.inv(class_covariances(rows, settings.shrinkage)), [])
    together = class_covariances(rows._replace(labels=0 * rows.labels), settings.shrinkage)
    return Learnt(transform, np.tile(np.linalg.inv(together), shape), [])


def sample(size: int, random: RandomState, count: int = SAMPLE) -> Ints:
    return np.sort(random.permutation(size)[:count])


def _train(
    rows: Rows, kind: Decorrelation, settings: "MCEClassifier", random: RandomState
) -> Learnt:
    """MCE works in single precision, where the rows' spread is 1."""
    held = _hold_out(rows, settings.validation_fraction if settings.max_iter else 0, random)
    transform = decorrelate(rows.only(~held), kind, settings.n_components, settings.shrinkage)
    rows = rows._replace(values=rows.values @ transform)
    unit = spread(rows, np.eye(transform.shape[1])[None])
    rows = rows._replace(values=(rows.values / unit).astype(np.float32))
    seen, unseen = rows.only(~held), rows.only(held)

    covariances, steps = class_covariances(seen, settings.shrinkage), settings.max_iter
    most = transform.shape[1] if settings.n_max is None else settings.n_max
    criterion = Criterion(settings.temperature, settings.xi, settings.eta or inf)
    start = _start(covariances, _mask(covariances, settings, most))
    descent = Descent(start, criterion, settings.learning_rate, settings.alpha, kind == "mce")
    selects = settings.distance == "mce-sparse" and settings.threshold == "auto"
    curve, rejoin = [], 2 * steps // 3
    for step in range(steps):
        if selects and step == steps // 3:
            _grow_mask(descent, seen, settings.shrinkage, most, random)
        search = descent.search(seen if step <= rejoin else rows)
        size = len(search.rows.labels)
        batch = sample(size, random, int(np.clip(size // 10, *BATCH)))
        point = descent.step(step, search, batch, annealing(step, steps))
        if held.any() and step <= rejoin and not step % HELD_OUT_EVERY:
            error = criterion.error(descent.find(search, unseen.values).distances, unseen.labels)
            point = point._replace(held_out_error=error)
        curve.append(point)
    curve.append(Point(steps, descent.distance(descent.search(rows))))
    transform = transform @ descent.transform / (unit if kind else 1)
    return Learnt(transform, descent.metric.matrices().astype(float), curve)


def _hold_out(rows: Rows, share: float, random: RandomState) -> Bools:
    """A share of each class, rounded down, so that a small class stays whole."""
    held, share = np.zeros(len(rows.labels), bool), min(share, SAMPLE / len(rows.labels))
    for run in rows.runs():
        size = run.stop - run.start
        held[run][sample(size, random, int(share * size))] = True
    return held


def _mask(covariances: Floats, settings: "MCEClassifier", most: int) -> Bools:
    if settings.distance != "mce-sparse":
        return correlated_pairs(covariances, -inf if settings.distance == "mce-full" else inf)
    if settings.threshold == "auto":
        return sufficient_pairs(covariances, most)
    return correlated_pairs(covariances, settings.threshold, settings.pattern, settings.max_block)


def _start(covariances: Floats, mask: Bools) -> SparseMetric:
    """Each class's inverse variances, over those of all classes and dimensions."""
    variances = np.diagonal(covariances, axis1=1, axis2=2)
    log_scales = -0.5 * np.log(variances / variances.mean())
    return SparseMetric((log_scales[..., None] * np.eye(mask.shape[1])).astype(np.float32), mask)


def _grow_mask(
    descent: Descent, rows: Rows, shrinkage: float, most: int, random: RandomState
) -> None:
    queries, metric = sample(len(rows.labels), random), descent.metric
    found = descent.find(descent.search(rows), rows.values[queries], queries)
    rows = rows._replace(values=rows.values @ descent.transform)
    covariances = class_covariances(rows, shrinkage)
    trial = rows, queries, found, descent.criterion
    mask = helpful_pairs(metric.mask, metric.matrices(), covariances, *trial, most)
    descent.metric = metric._replace(mask=mask)
