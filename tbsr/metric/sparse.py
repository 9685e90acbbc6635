"""Sparse, positive definite weight matrices, one for each class."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse.csgraph import connected_components

from tbsr.runtime.arrays import Bools, Floats, Ints

#: No eigenvalue of a matrix, scaled to a unit diagonal, falls below this.
EIGENVALUE_FLOOR = 0.05


class SparseMetric(NamedTuple):
    """``L = S (I + C) S``, where S is a positive diagonal and C is symmetric and sparse.

    `parameters` holds log S on its diagonal and C off it. So L has a weight just where the mask
    has one, and a step of a given size means the same whatever the scale of a feature.
    """

    parameters: Floats  # (classes, D, D)
    mask: Bools  # (classes, D, D) symmetric, with a true diagonal

    def matrices(self) -> Floats:
        """(classes, D, D)"""
        return self._scales() * np.where(self._diagonal(), 1, self.parameters)

    def gradient(self, by_matrix: Floats) -> Floats:
        """Turn a symmetric gradient with respect to L into one with respect to `parameters`."""
        by_log_scale = 2 * (by_matrix * self.matrices()).sum(axis=2, keepdims=True)
        return np.where(self._diagonal(), by_log_scale, by_matrix * self._scales() * self.mask)

    def moved(self, step: Floats) -> "SparseMetric":
        """One step on. Where that would leave L indefinite, C shrinks until it does not."""
        parameters = (self.parameters + step) * self.mask
        couplings = np.where(self._diagonal(), 0, parameters)
        lowest = -np.abs(couplings).sum(axis=2, keepdims=True).max(axis=1, keepdims=True)
        doubtful = lowest.ravel() < EIGENVALUE_FLOOR - 1  # by Gershgorin's bound
        lowest[doubtful] = np.linalg.eigvalsh(couplings[doubtful])[:, :1, None]
        shrink = (1 - EIGENVALUE_FLOOR) / np.maximum(-lowest, 1 - EIGENVALUE_FLOOR)
        return self._replace(parameters=parameters * np.where(self._diagonal(), 1, shrink))

    def _diagonal(self) -> Bools:
        return np.eye(self.mask.shape[1], dtype=bool)

    def _scales(self) -> Floats:
        scales = np.exp(np.diagonal(self.parameters, axis1=1, axis2=2))
        return scales[:, :, None] * scales[:, None]


def correlated_pairs(
    covariances: Floats,
    threshold: float,
    pattern: Literal["pairs", "blocks"] = "pairs",
    largest: int | None = None,
) -> Bools:
    """The paper's Fig. 1: a weight for each pair whose correlation in the class is strong.

    With `pattern` "blocks", features that a chain of such pairs links get a weight too. Chains
    grow from the strongest pair down, and never past `largest` features.
    """
    mask = np.abs(_unit_diagonal(covariances)) > threshold
    mask |= np.eye(mask.shape[1], dtype=bool)
    if largest:
        for class_mask, covariance in zip(mask, covariances, strict=True):
            chains = DisjointSet(range(len(class_mask)))
            for i, j in ranked_pairs(covariance, threshold).tolist():
                if chains.subset_size(i) + chains.subset_size(j) <= largest:
                    chains.merge(i, j)
                class_mask[i, j] = class_mask[j, i] = chains.connected(i, j)
    if pattern == "blocks":
        for class_mask in mask:
            for block in blocks(class_mask):
                class_mask[np.ix_(block, block)] = True
    return mask


def ranked_pairs(covariance: Floats, threshold: float) -> Ints:
    """(pairs, 2): those of one class whose correlation passes the threshold, strongest first."""
    strengths = np.abs(_unit_diagonal(covariance[None]))[0]
    pairs = np.argwhere(np.triu(strengths > threshold, 1))
    return pairs[np.argsort(-strengths[*pairs.T], kind="stable")]


def blocks(mask: Bools) -> list[list[int]]:
    """The sets of features on which one class's matrix is block diagonal."""
    count, labels = connected_components(mask)
    return [np.flatnonzero(labels == block).tolist() for block in range(count)]


def mahalanobis(covariances: Floats, mask: Bools) -> SparseMetric:
    """Each class's inverse covariance, as far as the mask allows.

    Row i comes from regressing feature i on those that the mask pairs it with. That is exact for
    a diagonal, a block diagonal or a full mask, and near the best sparse fit for any other.
    """
    identity = np.eye(mask.shape[1])
    inverse = np.empty_like(covariances)
    for i, unit in enumerate(identity):
        paired = mask[:, i, :, None] & mask[:, i, None, :]
        inverse[:, i] = np.linalg.solve(np.where(paired, covariances, identity), unit)
    inverse = (inverse + inverse.mT) / 2
    log_scales = 0.5 * np.log(np.diagonal(inverse, axis1=1, axis2=2))
    parameters = np.where(identity, log_scales[:, None], _unit_diagonal(inverse))
    return SparseMetric(np.zeros_like(parameters), mask).moved(parameters)


def _unit_diagonal(matrices: Floats) -> Floats:
    roots = np.sqrt(np.diagonal(matrices, axis1=1, axis2=2))
    return matrices / (roots[:, :, None] * roots[:, None])
