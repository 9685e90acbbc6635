"""A mixture of diagonal Gaussians for each HMM state."""

from typing import NamedTuple

import numpy as np

from tbsr.arrays import HUGE, Floats, Ints, group_by, kernel, offsets_of
from tbsr.parallel import Workers

FRAMES_PER_GAUSSIAN = 60  # at least
#: A state's Gaussians grow as this power of its frames, so silence has room for breath and noise.
SHARE_POWER = 0.4
#: A state with more frames than this is fitted to an even sample of them.
MOST_FRAMES = 20_000
VARIANCE_FLOOR = 0.01  # of the variance over all frames
#: A Gaussian's few frames come from fewer speakers, so its state's variance counts as so many more.
SMOOTHING_FRAMES = 50
EM_ITERATIONS = 8
#: Costs further apart than this add up to the smaller one. It is 8 log 2.
SMOOTH_RANGE = np.float32(5.545)


class Mixtures(NamedTuple):
    """Gaussian g costs ``constants[g] + sum(precisions[g] * (x - means[g])**2)`` at x.

    That is minus twice its weighted log density, but for a constant that all share.
    """

    offsets: Ints  # (states + 1,) each state's Gaussians
    means: Floats  # (Gaussians, D)
    precisions: Floats  # (Gaussians, D)
    constants: Floats  # (Gaussians,)

    def keys(self) -> Floats:
        """(Gaussians, 2 D + 1): their product with the `powers` of a frame is its cost."""
        weighted = self.precisions * self.means
        constants = self.constants + (weighted * self.means).sum(axis=1)
        return np.column_stack([-2 * weighted, self.precisions, constants]).astype(np.float32)


def powers(values: Floats) -> Floats:
    """(frames, 2 D + 1): ``[x, x**2, 1]``."""
    return np.column_stack([values, values**2, np.ones(len(values), values.dtype)])


@kernel
def state_costs(keys: Floats, offsets: Ints, frames: Floats) -> Floats:
    """(states, T): the cost of `powers` of frames under every mixture.

    ``-2 log(exp(-a / 2) + exp(-b / 2))`` is taken as ``min(a, b)`` less a parabola in ``|a - b|``,
    which is right to 0.15 and vectorises. Each product is small enough to stay in the cache.
    """
    costs = np.full((len(offsets) - 1, len(frames)), HUGE)
    columns, curvature = np.ascontiguousarray(frames.T), np.float32(0.25) / SMOOTH_RANGE
    for first in range(0, len(costs), 24):
        last = min(first + 24, len(costs))
        products = np.dot(keys[offsets[first] : offsets[last]], columns)
        for state in range(first, last):
            total = costs[state]
            for g in range(offsets[state], offsets[state + 1]):
                own = products[g - offsets[first]]
                for t in range(len(total)):
                    near = max(SMOOTH_RANGE - abs(total[t] - own[t]), np.float32(0))
                    total[t] = min(total[t], own[t]) - curvature * near * near
    return costs


def expected_parameters(values: Floats, states: Ints, mixtures: Mixtures) -> tuple[Floats, Floats]:
    """For each frame, the precisions and the precisions times the means of its state's Gaussians.

    Both are averages, weighted by how likely each Gaussian is to have made the frame.
    """
    keys = _expected_keys(mixtures.keys(), mixtures.offsets, powers(values), states)
    weighted, precisions = np.hsplit(keys[:, :-1], 2)
    return precisions, weighted / -2


@kernel
def _expected_keys(keys: Floats, offsets: Ints, frames: Floats, states: Ints) -> Floats:
    expected, shares = np.zeros_like(frames), np.empty(np.diff(offsets).max(), np.float32)
    for t, state in enumerate(states):
        own = keys[offsets[state] : offsets[state + 1]]
        gaussian_shares(own, frames[t], shares)
        for g in range(len(own)):
            for d in range(keys.shape[1]):
                expected[t, d] += shares[g] * own[g, d]
    return expected


@kernel
def gaussian_shares(keys: Floats, frame: Floats, shares: Floats) -> float:
    """The cost of a frame's `powers` under one mixture. It fills `shares` with the posteriors."""
    best, total = HUGE, np.float32(0)
    for g in range(len(keys)):
        cost = np.float32(0)
        for d in range(len(frame)):
            cost += keys[g, d] * frame[d]
        shares[g], best = cost, min(best, cost)
    for g in range(len(keys)):
        gap = np.float32(0.5) * (best - shares[g])
        shares[g] = np.exp(gap) if gap > -10 else 0
        total += shares[g]
    for g in range(len(keys)):
        shares[g] /= total
    return best - 2 * np.log(total)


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
    moments = powers(values)[:, :-1]
    weights = np.ones(1, np.float32)
    whole = np.maximum(values.var(axis=0), floor)
    means, variances = np.zeros_like(values[:1]), whole[None]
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
            scores = np.hstack([means / variances, -0.5 / variances]) @ moments.T
            biases = np.log(weights) - 0.5 * (np.log(variances) + means**2 / variances).sum(axis=1)
            scores += biases[:, None]
            shares = np.exp(np.maximum(scores - scores.max(axis=0), -30))
            shares /= shares.sum(axis=0)
            counts = shares.sum(axis=1)
            means, squares = np.hsplit(shares @ moments / counts[:, None], 2)
            weights, variances = counts / len(values), np.maximum(squares - means**2, floor)
    trust = (weights / (weights + SMOOTHING_FRAMES / len(values)))[:, None]
    return weights, means + centre, trust * variances + (1 - trust) * whole
