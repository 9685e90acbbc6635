"""fMLLR: feature-space maximum likelihood linear regression, with a prior for scarce speech.

A transform W, (D, D + 1), takes a frame x to ``W [x, 1]``. It maximises the likelihood of a
speaker's frames under the tied states that they were aligned to, times a Gaussian prior. The prior
is wide in the directions in which the training speakers differ, and narrow in all others. So a
few seconds of speech move the transform in those directions only, and minutes move it freely.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.gmm import Mixtures, expected_parameters
from tbsr.acoustic.lbfgs import minimise
from tbsr.acoustic.tree import FIRST_SPOKEN, SILENT
from tbsr.frontend.moments import pair_products
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.parallel import shards

#: A speaker with more frames than this is fitted to an even sample of them.
MOST_FRAMES = 20_000
MOST_DIRECTIONS = 100
#: The prior's precision for an element of a transform, outside its wide directions, is the first
#: plus the second over the frames of speech. A few frames say even less than their number
#: suggests: they come from a few phones, and the transform can learn their mistakes by heart.
PRECISION, CAUTION = 150.0, 6e5
#: A direction in which speakers vary this much is twice as wide as the others, in variance.
ELEMENT_VARIANCE = 0.0005
#: Silence counts for at most this share of the speech.
SILENCE_SHARE = 0.2
#: Frames that differ by less than this are digital silence, which says nothing about a recording.
STILL = 1e-3
ITERATIONS, TOLERANCE = 40, 1e-7


class Prior(NamedTuple):
    """Its precision matrix is a multiple of ``I - directions' directions``."""

    mean: Floats  # (D, D + 1)
    directions: Floats  # (directions, D * (D + 1)) orthogonal, each shorter than 1


def flat_prior(dimensions: int) -> Prior:
    """One that knows no speakers, and leaves frames as they are."""
    return Prior(np.eye(dimensions, dimensions + 1), np.empty((0, dimensions * (dimensions + 1))))


def fit_prior(transforms: Sequence[Floats]) -> Prior:
    """The mean of speakers' transforms, and their principal components."""
    mean = np.mean(transforms, axis=0)
    sample = np.array(transforms[:: len(transforms) // (10 * MOST_DIRECTIONS) + 1]) - mean
    spreads = sample.reshape(len(sample), -1) / np.sqrt(len(sample))
    return Prior(mean, _directions(spreads, MOST_DIRECTIONS))


def widened(prior: Prior, transforms: Sequence[Floats]) -> Prior:
    """The prior, made wide toward these speakers too. For any other it is nearly as it was."""
    if not transforms:
        return prior
    gaps = (np.array(transforms[:MOST_DIRECTIONS]) - prior.mean).reshape(-1, prior.mean.size)
    shares = (prior.directions**2).sum(axis=1, keepdims=True)
    spreads = prior.directions * np.sqrt(ELEMENT_VARIANCE / (1 - shares))
    return Prior(prior.mean, _directions(np.vstack([spreads, gaps]), len(spreads) + len(gaps)))


def _directions(spreads: Floats, most: int) -> Floats:
    """Those of a prior whose covariance, beyond each element's own, is ``spreads' spreads``."""
    _, sizes, axes = np.linalg.svd(spreads, full_matrices=False)
    variances = sizes[:most, None] ** 2
    return np.sqrt(variances / (variances + ELEMENT_VARIANCE)) * axes[:most]


def transformed(values: Floats, transform: Floats) -> Floats:
    transform = transform.astype(np.float32)
    return values @ transform[:, :-1].T + transform[:, -1]


def fit_transform(
    values: Floats, classes: Ints, start: Floats, mixtures: Mixtures, prior: Prior
) -> Floats:
    """One speaker's fMLLR transform, from their frames and each one's tied state.

    It is a step of EM: `start` decides which Gaussians of its state a frame belongs to.
    """
    spoken, silent = np.flatnonzero(classes >= FIRST_SPOKEN), np.flatnonzero(classes == SILENT)
    if not len(spoken):
        return prior.mean
    precision, speech = PRECISION + CAUTION / len(spoken), _even_sample(spoken, MOST_FRAMES)
    silent = silent[np.abs(values[silent] - values[silent - 1]).max(axis=1) > STILL]
    rows = np.concatenate([speech, _even_sample(silent, int(SILENCE_SHARE * len(speech)))])
    targets = expected_parameters(transformed(values[rows], start), classes[rows], mixtures)
    extended = np.column_stack([values[rows], np.ones(len(rows), np.float32)])
    quadratic, linear = _scatters(extended, targets[0]), targets[1].T @ extended
    # In the variables of these factors, each row's curvature is nearly the identity.
    curvatures = quadratic + precision * np.eye(extended.shape[1])
    factors = np.linalg.inv(np.linalg.cholesky(curvatures))

    def transform_at(variables: Floats) -> Floats:
        return start + (variables.reshape(len(start), 1, -1) @ factors)[:, 0]

    def objective(variables: Floats) -> tuple[float, Floats]:
        transform = transform_at(variables)
        gap, square = (transform - prior.mean).ravel(), transform[:, :-1]
        pull = precision * (gap - prior.directions @ gap @ prior.directions)
        pushed = (quadratic @ transform[..., None])[..., 0]
        value = np.vdot(transform, pushed / 2 - linear) + gap @ pull / 2
        gradient = pushed - linear + pull.reshape(transform.shape)
        gradient[:, :-1] -= len(rows) * np.linalg.inv(square).T
        value -= len(rows) * np.linalg.slogdet(square)[1]
        return float(value), (factors @ gradient[..., None]).ravel()

    return transform_at(minimise(objective, np.zeros(start.size), ITERATIONS, TOLERANCE))


def _even_sample(rows: Ints, most: int) -> Ints:
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // max(most, 1)]


def _scatters(frames: Floats, weights: Floats) -> Floats:
    """``sum over t of weights[t, i] * outer(frames[t], frames[t])`` for each i."""
    i, j = np.triu_indices(frames.shape[1])
    sums = np.zeros((len(i), weights.shape[1]))
    for block in shards(len(frames), 256):
        columns = np.ascontiguousarray(frames[block.start : block.stop].T)
        sums += pair_products(columns) @ weights[block.start : block.stop]
    scatters = np.empty((weights.shape[1], frames.shape[1], frames.shape[1]))
    scatters[:, i, j] = scatters[:, j, i] = sums.T
    return scatters
