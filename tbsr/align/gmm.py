"""A mixture of diagonal Gaussians for each HMM state."""

from typing import NamedTuple

import numpy as np

from tbsr.arrays import Floats, Ints, group_by, offsets_of
from tbsr.parallel import Workers

FRAMES_PER_GAUSSIAN = 60  # at least
#: A state's Gaussians grow as this power of its frames, so silence has room for breath and noise.
SHARE_POWER = 0.4
#: A state with more frames than this is fitted to an even sample of them.
MOST_FRAMES = 20_000
VARIANCE_FLOOR = 0.01  # of the variance over all frames
EM_ITERATIONS = 8


class Mixtures(NamedTuple):
    """Gaussian g costs ``constants[g] + sum(precisions[g] * (x - means[g])**2)`` at x.

    That is minus twice its weighted log density, but for a constant that all share.
    """

    offsets: Ints  # (states + 1,) each state's Gaussians
    means: Floats  # (Gaussians, D)
    precisions: Floats  # (Gaussians, D)
    constants: Floats  # (Gaussians,)


def fit_mixtures(
    values: Floats, states: Ints, count: int, gaussians: int, workers: Workers
) -> Mixtures:
    """Fit each state to its frames, with `gaussians` for an average one; state -1 is left out."""
    order, offsets = group_by(states + 1, count + 1)
    everything = values[_thin(order[offsets[1] :])]
    floor = VARIANCE_FLOOR * everything.var(axis=0) + 1e-8

    def fit(state: int) -> tuple[Floats, Floats, Floats]:
        rows = order[offsets[state + 1] : offsets[state + 2]]
        if len(rows) < 5:  # hardly seen: stay open to any sound
            return _fit_mixture(everything, 1, floor)
        share = (len(rows) * count / (offsets[-1] - offsets[1])) ** SHARE_POWER
        size = max(1, min(round(gaussians * share), len(rows) // FRAMES_PER_GAUSSIAN))
        return _fit_mixture(values[_thin(rows)], size, floor)

    fitted = list(workers.map(fit, range(count), "Gaussians"))
    weights, means, variances = (np.concatenate(part) for part in zip(*fitted, strict=True))
    return Mixtures(
        offsets_of([len(weights) for weights, _, _ in fitted]),
        means,
        1 / variances,
        np.log(variances).sum(axis=1) - 2 * np.log(weights),
    )


def _thin(rows: Ints) -> Ints:
    return rows[:: len(rows) // MOST_FRAMES + 1]


def _fit_mixture(values: Floats, size: int, floor: Floats) -> tuple[Floats, Floats, Floats]:
    """Weights, means and variances, grown by splitting the heaviest Gaussians between EM runs."""
    centre = values.mean(axis=0)
    values = values - centre
    powers = np.hstack([values, values**2])
    weights = np.ones(1, np.float32)
    means, variances = np.zeros_like(values[:1]), np.maximum(values.var(axis=0), floor)[None]
    for _ in range((size - 1).bit_length()):
        heavy = np.argsort(-weights, kind="stable")[: size - len(weights)]
        signs = np.random.default_rng(len(weights)).choice([-1, 1], means[heavy].shape)
        nudge = 0.3 * np.sqrt(variances[heavy]) * signs.astype(np.float32)
        weights[heavy] /= 2
        means[heavy] -= nudge
        weights = np.concatenate([weights, weights[heavy]])
        means = np.concatenate([means, means[heavy] + 2 * nudge])
        variances = np.concatenate([variances, variances[heavy]])
        for _ in range(EM_ITERATIONS):
            scores = np.hstack([means / variances, -0.5 / variances]) @ powers.T
            biases = np.log(weights) - 0.5 * (np.log(variances) + means**2 / variances).sum(axis=1)
            scores += biases[:, None]
            shares = np.exp(np.maximum(scores - scores.max(axis=0), -30))
            shares /= shares.sum(axis=0)
            counts = shares.sum(axis=1)
            means, squares = np.hsplit(shares @ powers / counts[:, None], 2)
            weights, variances = counts / len(values), np.maximum(squares - means**2, floor)
    return weights, means + centre, variances
