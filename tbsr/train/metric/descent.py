"""The metric that MCE starts from, and the descent."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tbsr.frontend.moments import class_moments
from tbsr.metric.curves import Point, distance_from
from tbsr.metric.loss import Evaluation
from tbsr.metric.optimiser import Adam, annealing
from tbsr.metric.sparse import SparseMetric, correlated_pairs, mahalanobis
from tbsr.runtime.arrays import Bools, Floats
from tbsr.runtime.journal import NO_JOURNAL, Journal
from tbsr.settings.sections import MetricSettings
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


class _Descent(NamedTuple):
    parameters: Floats
    mean: Floats  # Adam's moments
    square: Floats
    curve: Floats  # a Point in each row


def train(
    start: SparseMetric,
    batches: Sequence[Batch],
    settings: MetricSettings,
    journal: Journal = NO_JOURNAL,
) -> Iterator[Checkpoint]:
    """Descend, with steps that shrink to nothing in the second half. The start comes first."""
    yield Checkpoint(start, 0.0, [Point(0, 0.0)])
    if not batches:
        return
    matrices, random, adam = start.matrices(), np.random.default_rng(0), Adam(settings.step_size)
    schedule = np.concatenate([random.permutation(len(batches)) for _ in range(settings.epochs)])

    def descend(state: _Descent, _: int) -> _Descent:
        metric, step = start._replace(parameters=state.parameters), len(state.curve) - 1
        loss, error, gradient = batches[schedule[step]](metric)
        # Each class has its share of the gradient; one step size should suit any number.
        gradient = gradient * len(gradient)
        adam.steps, adam.mean, adam.square = step, state.mean, state.square
        move = adam(gradient) if settings.optimiser == "adam" else -settings.step_size * gradient
        metric = metric.moved(annealing(step, len(schedule)) * move)
        before = Point(*state.curve[-1])._replace(loss=loss, training_error=error)
        after = Point(step + 1, distance_from(matrices, metric.matrices()))
        curve = np.vstack([state.curve[:-1], before, after])
        return _Descent(metric.parameters, adam.mean, adam.square, curve)

    state = _Descent(start.parameters, adam.mean, adam.square, np.array([Point(0, 0.0)]))
    stretches = np.array_split(np.arange(len(schedule)), min(settings.checkpoints, len(schedule)))
    for number, stretch in enumerate(stretches, start=1):
        state = journal.iterate(f"MCE, part {number}", state, descend, len(stretch), shown=True)
        curve = [Point(int(step), *rest) for step, *rest in state.curve.tolist()]
        log.info("MCE: loss %.4f", np.mean([curve[step].loss for step in stretch]))
        yield Checkpoint(
            start._replace(parameters=state.parameters), number / len(stretches), curve
        )
