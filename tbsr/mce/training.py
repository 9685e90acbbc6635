"""The metric that MCE starts from, and the descent."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tbsr.arrays import Bools
from tbsr.features.moments import class_moments
from tbsr.metric.curves import Point, distance_from
from tbsr.metric.loss import Evaluation
from tbsr.metric.optimiser import annealing, make_optimiser
from tbsr.metric.sparse import SparseMetric, correlated_pairs, mahalanobis
from tbsr.parallel import progress
from tbsr.settings import MetricSettings
from tbsr.templates.database import Templates

log = logging.getLogger(__name__)

#: Some of the training speech, which judges a metric. The gradient is by its parameters.
Batch = Callable[[SparseMetric], Evaluation]


class Checkpoint(NamedTuple):
    metric: SparseMetric
    share: float  # of all the steps
    curve: list[Point]  # up to this metric


def initial_metric(
    templates: Templates, chosen: Bools, classes: int, settings: MetricSettings
) -> SparseMetric:
    """The untrained metric of this kind, from the chosen templates' frames before sharpening."""
    labels = np.where(np.repeat(chosen, templates.lengths), templates.classes, -1)
    covariances = class_moments(templates.frames, labels, classes, settings.smoothing).covariances
    if settings.kind == "euclidean":
        covariances[:] = np.eye(covariances.shape[1])
    threshold = settings.threshold if settings.kind == "mce-sparse" else math.inf
    return mahalanobis(covariances, correlated_pairs(covariances, threshold, settings.pattern))


def train(
    metric: SparseMetric, batches: Sequence[Batch], settings: MetricSettings
) -> Iterator[Checkpoint]:
    """Descend, with steps that shrink to nothing in the second half. The start comes first."""
    start, curve = metric.matrices(), [Point(0, 0.0)]
    yield Checkpoint(metric, 0.0, curve.copy())
    if not batches:
        return
    optimiser = make_optimiser(settings.optimiser, settings.step_size)
    random = np.random.default_rng(0)
    schedule = np.concatenate([random.permutation(len(batches)) for _ in range(settings.epochs)])
    stretches = np.array_split(np.arange(len(schedule)), min(settings.checkpoints, len(schedule)))
    for number, stretch in enumerate(stretches, start=1):
        with progress("MCE", len(stretch)) as bar:
            for step in stretch.tolist():
                loss, error, gradient = batches[schedule[step]](metric)
                curve[step] = curve[step]._replace(loss=loss, training_error=error)
                # Each class has its share of the gradient; one step size should suit any number.
                move = optimiser(gradient * len(gradient))
                metric = metric.moved(annealing(step, len(schedule)) * move)
                curve.append(Point(step + 1, distance_from(start, metric.matrices())))
                bar.update()
        log.info("MCE: loss %.4f", np.mean([curve[step].loss for step in stretch]))
        yield Checkpoint(metric, number / len(stretches), curve.copy())
