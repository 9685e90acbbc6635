"""The MCE loss of a batch of queries along their warping paths, and its gradient."""

import logging
import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from tbsr.acoustic.tree import Tying
from tbsr.decode.matching.dtw import distance_slopes, shape_distances, warping_of
from tbsr.metric.loss import Evaluation, mce_loss
from tbsr.metric.pairs import Pairs, distance_gradient, quadratic_forms
from tbsr.metric.sparse import SparseMetric
from tbsr.runtime.arrays import Bools, Floats, Ints, group_by, offsets_of, spans
from tbsr.runtime.parallel import Workers, shards
from tbsr.settings.sections import MetricSettings
from tbsr.templates.bank import Bank
from tbsr.templates.database import Templates
from tbsr.train.metric.descent import Batch
from tbsr.train.metric.neighbours import Neighbours, find_neighbours

log = logging.getLogger(__name__)

#: With little data, batches shrink so that a pass through the queries has this many.
FEWEST_BATCHES = 8
SHARD = 2000  # queries


def neighbour_batches(
    start: SparseMetric,
    templates: Templates,
    queries: Sequence[Bools],
    banks: Sequence[Bank],
    tying: Tying,
    settings: MetricSettings,
    workers: Workers,
) -> list[Batch]:
    """The paper's criterion: single templates, against neighbours that are found once."""
    found = find_neighbours(templates, queries, banks, tying, start.matrices(), settings, workers)
    count = len(found.penalties)
    log.info("MCE: %d templates have neighbours of their own class and rivals", count)
    order = np.random.default_rng(0).permutation(count)
    batches = np.array_split(order, max(FEWEST_BATCHES, math.ceil(count / settings.batch)))
    return [
        partial(evaluate, found, np.sort(batch), settings, workers)
        for batch in batches
        if len(batch)
    ]


def evaluate(
    neighbours: Neighbours,
    batch: Ints,
    settings: MetricSettings,
    workers: Workers,
    metric: SparseMetric,
) -> Evaluation:
    """A query's distance to a neighbour is ``penalty + sum of gamma * d(x, y)`` along their path.

    Correct minus rival is divided by the query's length. It is computed at the precision of the
    neighbours' frames.
    """
    matrices = metric.matrices().astype(neighbours.frames.dtype)
    root_scale = warping_of(settings, matrices.shape[1]).root_scale
    biases = -np.linalg.slogdet(matrices)[1]

    def accumulate(shard: range) -> tuple[Floats, Floats]:
        queries = batch[shard]
        lengths = np.diff(neighbours.offsets)[queries]
        rows = spans(neighbours.offsets[queries], lengths)
        paths, gammas = neighbours.paths[rows], neighbours.gammas[rows]
        classes = neighbours.classes[paths]
        order, offsets = group_by(classes.ravel(), len(matrices))
        differences = neighbours.frames[rows].take(order // paths[0].size, axis=0)
        differences -= neighbours.targets.take(paths.ravel()[order], axis=0)
        pairs = Pairs(differences, offsets)

        squared = biases[classes]
        squared.ravel()[order] += quadratic_forms(pairs, matrices)
        local = shape_distances(squared, root_scale)
        distances = np.add.reduceat(gammas * local, offsets_of(lengths)[:-1])
        distances += neighbours.penalties[queries]
        loss = mce_loss(distances, settings.slope / lengths, settings.temperature)

        weights = np.repeat(loss.gradient, lengths, axis=0) * gammas
        weights = (weights * distance_slopes(squared, root_scale)).ravel()[order]
        return loss.values, distance_gradient(pairs, weights.astype(matrices.dtype), matrices)

    values, gradients = zip(*workers.map(accumulate, shards(len(batch), SHARD)), strict=True)
    losses, gradient = np.concatenate(values), np.sum(gradients, axis=0) / len(batch)
    return Evaluation(float(losses.mean()), float(np.mean(losses > 0.5)), metric.gradient(gradient))
