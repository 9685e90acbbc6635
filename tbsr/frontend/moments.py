"""The means and covariances of labelled frames."""

from typing import NamedTuple

import numpy as np

from tbsr.runtime.arrays import Floats, Ints, group_by, kernel


class Moments(NamedTuple):
    counts: Ints  # (classes,)
    means: Floats  # (classes, D)
    covariances: Floats  # (classes, D, D)


@kernel
def sums_by_label(values: Floats, labels: Ints, classes: int) -> Floats:
    """(classes, D): the sum of the rows with each label."""
    sums = np.zeros((classes, values.shape[1]))
    for row in range(len(labels)):
        for d in range(values.shape[1]):
            sums[labels[row], d] += values[row, d]
    return sums


def class_moments(values: Floats, labels: Ints, classes: int, smoothing: float) -> Moments:
    """Each class's moments. Frames labelled -1 are left out.

    The frames are to be in LDA space, where the covariance within classes is the identity.
    That counts as `smoothing` more frames in each class, so a rare class is still well-formed.
    """
    order, offsets = group_by(labels + 1, classes + 1)
    counts, dimensions = np.diff(offsets)[1:], values.shape[1]
    means = np.zeros((classes, dimensions))
    scatters = np.zeros((classes, dimensions, dimensions))
    for label in np.flatnonzero(counts):
        members = values[order[offsets[label + 1] : offsets[label + 2]]].astype(np.float64)
        means[label] = members.mean(axis=0)
        members -= means[label]
        scatters[label] = members.T @ members
    covariances = (scatters + smoothing * np.eye(dimensions)) / (counts + smoothing)[:, None, None]
    return Moments(counts, means, covariances)


@kernel
def pair_products(columns: Floats) -> Floats:
    """``columns[i] * columns[j]`` for each i <= j, in the order of `np.triu_indices`."""
    size, frames = columns.shape
    products, row = np.empty((size * (size + 1) // 2, frames), np.float32), 0
    for i in range(size):
        for j in range(i, size):
            for t in range(frames):
                products[row, t] = columns[i, t] * columns[j, t]
            row += 1
    return products
