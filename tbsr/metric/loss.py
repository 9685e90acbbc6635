"""The minimum classification error loss, over the distances to a query's neighbours."""

from typing import NamedTuple

import numpy as np

from tbsr.runtime.arrays import Floats


class Loss(NamedTuple):
    values: Floats  # (queries,) between 0 and 1; above one half is a misclassification
    gradient: Floats  # (queries, 2, neighbours) by each distance


class Evaluation(NamedTuple):
    """A metric on a batch."""

    loss: float  # the smoothed share of errors
    error: float  # the true share
    gradient: Floats  # of the loss


def soft_minimum(distances: Floats, temperature: float) -> tuple[Floats, Floats]:
    """``-t log sum exp(-d / t)`` over the last axis, and its gradient. At 0 it is the minimum."""
    nearest = distances.min(axis=-1, keepdims=True)
    if temperature:
        shares = np.exp(np.maximum((nearest - distances) / temperature, -60))
    else:
        shares = (distances == nearest).astype(distances.dtype)
    totals = shares.sum(axis=-1, keepdims=True)
    return (nearest - temperature * np.log(totals))[..., 0], shares / totals


def mce_loss(distances: Floats, slopes: Floats, temperature: float) -> Loss:
    """``sigmoid(slope * (correct - rival))``: the paper's eq. 16, signed so that it is a loss.

    ``distances[q, 0]`` are to neighbours of the query's own class and ``distances[q, 1]`` to
    rivals; a missing neighbour is at a huge distance. Each side is reduced by a soft minimum,
    which is eq. 8 in log-sum-exp form with eta = 1 / temperature.
    """
    from scipy.special import expit  # slow to import, and decoding has no need of it

    nearest, shares = soft_minimum(distances, temperature)
    values = expit(slopes * (nearest[:, 0] - nearest[:, 1]))
    by_correct = slopes * values * (1 - values)
    return Loss(values, np.stack([by_correct, -by_correct], axis=1)[..., None] * shares)
