"""The MCE loss of a batch of queries along their warping paths, and its gradient."""

from typing import NamedTuple

import numpy as np

from tbsr.arrays import Floats, Ints, group_by, offsets_of, spans
from tbsr.decode.dtw import Warping, shape_distances
from tbsr.mce.neighbours import Neighbours
from tbsr.metric.loss import mce_loss
from tbsr.metric.pairs import Pairs, quadratic_forms, scatters
from tbsr.metric.sparse import SparseMetric
from tbsr.parallel import Workers, shards
from tbsr.settings import MetricSettings

SHARD = 2000  # queries


class Objective(NamedTuple):
    loss: float  # the mean over the batch
    error: float  # the share of the queries that are nearer to their rivals
    gradient: Floats  # of the loss, by SparseMetric.parameters


def evaluate(
    metric: SparseMetric,
    neighbours: Neighbours,
    batch: Ints,
    warping: Warping,
    settings: MetricSettings,
    workers: Workers,
) -> Objective:
    """A query's distance to a neighbour is ``penalty + sum of gamma * d(x, y)`` along their path.

    Own minus rival is divided by the query's length. It is computed at the precision of the
    neighbours' frames.
    """
    matrices = metric.matrices().astype(neighbours.frames.dtype)
    biases = -np.linalg.slogdet(matrices)[1]

    def accumulate(shard: range) -> tuple[Floats, Floats, Floats]:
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
        local = shape_distances(squared, warping.root_scale)
        distances = np.add.reduceat(gammas * local, offsets_of(lengths)[:-1])
        distances += neighbours.penalties[queries]
        loss = mce_loss(distances, settings.slope / lengths, settings.temperature)

        weights = np.repeat(loss.gradient, lengths, axis=0) * gammas
        if warping.root_scale:
            weights *= (squared > 1) * warping.root_scale**2 / (2 * local)
        totals = np.bincount(classes.ravel(), weights.ravel(), len(matrices)).astype(float)
        return loss.values, scatters(pairs, weights.ravel()[order].astype(matrices.dtype)), totals

    values, by_form, by_bias = zip(*workers.map(accumulate, shards(len(batch), SHARD)), strict=True)
    by_matrix = sum(by_form) - np.sum(by_bias, axis=0)[:, None, None] * np.linalg.inv(matrices)
    losses = np.concatenate(values)
    gradient = metric.gradient((by_matrix + by_matrix.mT) / (2 * len(batch)))
    return Objective(float(losses.mean()), float((losses > 0.5).mean()), gradient)
