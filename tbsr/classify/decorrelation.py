"""The space that distances are taken in, and the covariances of the rows there."""

from typing import Literal

import numpy as np
import scipy.linalg

from tbsr.classify.neighbours import Rows
from tbsr.runtime.arrays import Floats

Decorrelation = Literal["mce", "lda", "pca"] | None

#: The least shrinkage, so that every covariance has an inverse.
RIDGE = 1e-9
OUTLYING = 1e4


def decorrelate(rows: Rows, kind: Decorrelation, count: int | None, shrinkage: float) -> Floats:
    """(features, dimensions): what to multiply the rows by. They are centred.

    "lda" and "mce" whiten the covariance within classes. "lda" then turns to the discriminant
    directions, best first; "mce", unless it has dimensions to drop, stays nearest to the features.
    """
    size, width = rows.values.shape
    if kind is None:
        return np.eye(width)
    if kind == "pca" or width > size:  # so few rows span fewer dimensions than there are features
        axes = scipy.linalg.svd(rows.values, full_matrices=False)[2].T
        if kind == "pca":
            return axes[:, :count]
        return axes @ decorrelate(rows._replace(values=rows.values @ axes), kind, count, shrinkage)
    means = np.array([rows.values[run].mean(axis=0) for run in rows.runs()])[rows.labels]
    within = covariance(rows.values - means)
    variance = np.trace(within) / width + RIDGE * rows.values.var()
    whitened = shrunk(within, variance, shrinkage)
    if kind == "mce" and (count or width) >= width:
        variances, axes = scipy.linalg.eigh(whitened)
        return axes / np.sqrt(variances) @ axes.T
    # The directions that no class mean differs in come last, in order of their variance.
    return scipy.linalg.eigh(covariance(means) + 1e-6 * within, whitened)[1][:, ::-1][:, :count]


def class_covariances(rows: Rows, shrinkage: float) -> Floats:
    """(classes, D, D), each shrunk toward the mean variance within classes."""
    covariances = np.array([covariance(rows.values[run]) for run in rows.runs()])
    variances = np.diagonal(covariances, axis1=1, axis2=2).mean(axis=1)
    variance = variances[rows.labels].mean() + RIDGE * rows.values.var()
    return shrunk(covariances, variance, shrinkage)


def covariance(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    return centred.T @ centred / len(values)


def shrunk(covariances: Floats, variance: float, shrinkage: float) -> Floats:
    share = max(shrinkage, RIDGE)
    return (1 - share) * covariances + share * (variance or 1) * np.eye(covariances.shape[-1])


def spread(rows: Rows, matrices: Floats) -> float:
    """The root mean square distance from the rows to their mean, under the usual matrix.

    That is the mean one, less any whose class is so narrow that it dwarfs the others.
    """
    squares = np.tensordot(matrices, covariance(rows.values))
    return float(np.sqrt(squares[squares <= OUTLYING * squares.min()].mean())) or 1.0
