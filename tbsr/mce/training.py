"""The metric that MCE starts from, and the descent."""

import logging
import math
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from tbsr.align.tree import Tying
from tbsr.arrays import Bools
from tbsr.decode.dtw import warping_of
from tbsr.features.moments import class_moments
from tbsr.mce.neighbours import find_neighbours
from tbsr.mce.objective import evaluate
from tbsr.metric.optimiser import make_optimiser
from tbsr.metric.sparse import SparseMetric, correlated_pairs, mahalanobis
from tbsr.parallel import Workers, progress
from tbsr.settings import MetricSettings, Settings
from tbsr.templates.database import Templates

log = logging.getLogger(__name__)

#: With little data, batches shrink so that a pass through the queries has this many.
FEWEST_BATCHES = 8


class Checkpoint(NamedTuple):
    metric: SparseMetric
    step: int
    share: float  # of all the steps
    curves: dict[str, list[float]]  # the loss and error of each batch since the last checkpoint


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
    metric: SparseMetric,
    templates: Templates,
    chosen: Bools,
    tying: Tying,
    settings: Settings,
    workers: Workers,
) -> Iterator[Checkpoint]:
    """Descend the MCE loss of the chosen templates. The first checkpoint is the start."""
    yield Checkpoint(metric, 0, 0.0, {})
    own = settings.metric
    warping = warping_of(own, templates.frames.shape[1])
    neighbours = find_neighbours(templates, chosen, tying, metric.matrices(), settings, workers)
    queries = len(neighbours.penalties)
    log.info("MCE: %d templates have neighbours of their own class and rivals", queries)
    if queries < FEWEST_BATCHES:
        return
    batches = max(FEWEST_BATCHES, math.ceil(queries / own.batch))
    steps = own.epochs * batches
    optimiser, random = make_optimiser(own.optimiser, own.step_size), np.random.default_rng(0)
    schedule = (
        np.sort(batch)
        for _ in range(own.epochs)
        for batch in np.array_split(random.permutation(queries), batches)
    )
    for number, stretch in enumerate(np.array_split(np.arange(steps), min(own.checkpoints, steps))):
        curves: dict[str, list[float]] = {"loss": [], "error": []}
        with progress("MCE", len(stretch)) as bar:
            for batch in islice(schedule, len(stretch)):
                loss, error, gradient = evaluate(metric, neighbours, batch, warping, own, workers)
                # Each class has its share of the gradient; one step size should suit any number.
                metric = metric.moved(optimiser(gradient * tying.classes))
                curves["loss"].append(loss)
                curves["error"].append(error)
                bar.update()
        log.info("MCE: loss %.3f, template error %.1f%%", loss, 100 * error)
        yield Checkpoint(metric, int(stretch[-1]) + 1, (number + 1) / own.checkpoints, curves)
