"""Distances between given pairs of points, and their gradient with respect to the matrices."""

from typing import NamedTuple

import numpy as np

from tbsr.runtime.arrays import Floats, Ints, kernel


class Pairs(NamedTuple):
    """Pairs (x, y), sorted by the class of y."""

    differences: Floats  # (pairs, D) x - y
    offsets: Ints  # (classes + 1,)


@kernel
def quadratic_forms(pairs: Pairs, matrices: Floats) -> Floats:
    """(pairs,): ``(x - y)' L_c (x - y)``."""
    forms = np.zeros(len(pairs.differences), matrices.dtype)
    for label in range(len(matrices)):
        first = pairs.offsets[label]
        differences = pairs.differences[first : pairs.offsets[label + 1]]
        weighted = np.dot(differences, matrices[label])
        for i in range(len(differences)):
            total = forms[first + i]
            for d in range(differences.shape[1]):
                total += differences[i, d] * weighted[i, d]
            forms[first + i] = total
    return forms


def distance_gradient(pairs: Pairs, weights: Floats, matrices: Floats) -> Floats:
    """(classes, D, D): that of the weighted sum of ``(x - y)' L_c (x - y) - log det L_c``."""
    totals = np.diff(np.concatenate([[0], np.cumsum(weights, dtype=float)])[pairs.offsets])
    gradient = scatters(pairs, weights) - totals[:, None, None] * np.linalg.inv(matrices)
    return (gradient + gradient.mT) / 2


@kernel
def scatters(pairs: Pairs, weights: Floats) -> Floats:
    """(classes, D, D): the gradient of the quadratic forms' weighted sum."""
    dimensions = pairs.differences.shape[1]
    result = np.empty((len(pairs.offsets) - 1, dimensions, dimensions), weights.dtype)
    for label in range(len(result)):
        first = pairs.offsets[label]
        differences = pairs.differences[first : pairs.offsets[label + 1]]
        weighted = np.empty_like(differences)
        for i in range(len(differences)):
            for d in range(dimensions):
                weighted[i, d] = weights[first + i] * differences[i, d]
        np.dot(differences.T, weighted, result[label])
    return result
