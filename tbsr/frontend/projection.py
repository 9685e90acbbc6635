"""Linear projections to fewer dimensions: LDA with MLLT, and PCA."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.linalg

from tbsr.frontend.frames import Frames, Stream, join, splice
from tbsr.frontend.moments import Moments, class_moments, sums_by_label
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.parallel import Workers, shards

MLLT_ITERATIONS = 20
MLLT_SMOOTHING = 20.0  # frames


class Projection(NamedTuple):
    """``splice(frames, context) @ matrix + shift``."""

    context: Ints  # (1,)
    matrix: Floats  # (spliced dimensions, dimensions)
    shift: Floats  # (dimensions,)

    def apply(self, values: Floats) -> Floats:
        return splice(values, int(self.context[0])) @ self.matrix + self.shift

    def apply_all(self, frames: Stream, workers: Workers) -> Frames:
        projected = workers.map(lambda u: self.apply(frames.of(u)), range(len(frames.lengths)))
        return join(projected, frames.lengths, len(self.shift))

    def then(self, transform: Floats) -> "Projection":
        """This projection, followed by ``@ transform``."""
        transform = transform.astype(np.float32)
        return Projection(self.context, self.matrix @ transform, self.shift @ transform)


def fit_projection(
    frames: Stream, labels: Ints, context: int, dimensions: int, workers: Workers
) -> Projection:
    """LDA, then MLLT."""
    projection = fit_lda(frames, labels, context, dimensions, workers)
    values, classes = projection.apply_all(frames, workers).values, int(labels.max()) + 1
    return projection.then(fit_mllt(class_moments(values, labels, classes, MLLT_SMOOTHING)))


def fit_lda(
    frames: Stream, labels: Ints, context: int, dimensions: int, workers: Workers
) -> Projection:
    """The directions that best separate the classes, scaled to unit variance within them.

    `frames` may come from any front end and be of any width. `labels` has a class for each
    frame, or -1 to leave it out.
    """
    classes = int(labels.max()) + 1

    def accumulate(shard: range) -> tuple[Floats, Floats]:
        shard_labels = labels[frames.offsets[shard.start] : frames.offsets[shard.stop]]
        spliced = np.concatenate([splice(frames.of(u), context) for u in shard])[shard_labels >= 0]
        return sums_by_label(spliced, shard_labels[shard_labels >= 0], classes), spliced.T @ spliced

    width = frames.width * (2 * context + 1)
    sums, scatter = np.zeros((classes, width)), np.zeros((width, width))
    for part in workers.map(accumulate, shards(len(frames.lengths), 16), "LDA"):
        sums += part[0]
        scatter += part[1]
    counts = np.bincount(labels[labels >= 0], minlength=classes)
    mean = sums.sum(axis=0) / counts.sum()
    explained = sums.T @ (sums / np.maximum(counts, 1)[:, None]) / counts.sum()
    within = scatter / counts.sum() - explained
    within += 1e-5 * np.trace(within) / width * np.eye(width)
    _, directions = scipy.linalg.eigh(explained - np.outer(mean, mean), within)
    matrix = np.ascontiguousarray(directions[:, ::-1][:, :dimensions], np.float32)
    return Projection(np.array([context]), matrix, (-mean @ matrix).astype(np.float32))


def fit_mllt(moments: Moments) -> Floats:
    """The transform under which diagonal covariances fit the classes best.

    These are Gales's semi-tied covariances, updated a row at a time. The result, to be applied
    as ``frames @ transform``, leaves each dimension's variance within classes at 1.
    """
    weights = moments.counts / moments.counts.sum()
    rows = np.eye(moments.means.shape[1])
    for _ in range(MLLT_ITERATIONS):
        variances = np.einsum("cij,ij->ic", rows @ moments.covariances, rows)
        scatters = np.tensordot(weights / variances, moments.covariances, axes=1)
        for i, scatter in enumerate(scatters):
            cofactor = np.linalg.inv(rows)[:, i]
            row = np.linalg.solve(scatter, cofactor)
            rows[i] = row / np.sqrt(row @ cofactor)
    pooled = np.tensordot(weights, moments.covariances, axes=1)
    return rows.T / np.sqrt(np.diag(rows @ pooled @ rows.T))


def fit_pca(segments: Sequence[Floats], width: int) -> Projection:
    """The principal components of these frames, once each dimension has unit variance."""
    count = sum(map(len, segments))
    mean = sum(frames.sum(axis=0, dtype=float) for frames in segments) / count
    covariance = sum((frames - mean).T @ (frames - mean) for frames in segments) / count
    scales = 1 / np.sqrt(np.diag(covariance) + 1e-12)
    _, axes = scipy.linalg.eigh(scales[:, None] * covariance * scales)
    matrix = np.ascontiguousarray(scales[:, None] * axes[:, ::-1][:, :width], np.float32)
    return Projection(np.array([0]), matrix, (-mean @ matrix).astype(np.float32))
