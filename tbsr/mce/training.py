"""The metric that MCE starts from, and the descent."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tbsr.arrays import Bools, Floats
from tbsr.features.moments import class_moments
from tbsr.metric.optimiser import make_optimiser
from tbsr.metric.sparse import SparseMetric, correlated_pairs, mahalanobis
from tbsr.parallel import progress
from tbsr.settings import MetricSettings
from tbsr.templates.database import Templates

log = logging.getLogger(__name__)

#: Some of the training speech: a metric's mean loss on it, and the gradient by its parameters.
Batch = Callable[[SparseMetric], tuple[float, Floats]]


class Checkpoint(NamedTuple):
    metric: SparseMetric
    step: int
    share: float  # of all the steps
    losses: list[float]  # of each batch since the last checkpoint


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
    yield Checkpoint(metric, 0, 0.0, [])
    if not batches:
        return
    optimiser = make_optimiser(settings.optimiser, settings.step_size)
    random = np.random.default_rng(0)
    schedule = np.concatenate([random.permutation(len(batches)) for _ in range(settings.epochs)])
    stretches = np.array_split(np.arange(len(schedule)), min(settings.checkpoints, len(schedule)))
    for number, stretch in enumerate(stretches, start=1):
        losses = []
        with progress("MCE", len(stretch)) as bar:
            for step in stretch.tolist():
                loss, gradient = batches[schedule[step]](metric)
                # Each class has its share of the gradient; one step size should suit any number.
                move = optimiser(gradient * len(gradient))
                metric = metric.moved(min(1, 2 - 2 * step / len(schedule)) * move)
                losses.append(loss)
                bar.update()
        log.info("MCE: loss %.4f", np.mean(losses))
        yield Checkpoint(metric, step + 1, number / len(stretches), losses)
