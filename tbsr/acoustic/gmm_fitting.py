"""Fitting each tied state's GMM to its frames, by maximum likelihood."""

from functools import cache

import numpy as np

from tbsr.acoustic.gmm import Mixtures, gaussian_constants, gaussian_keys
from tbsr.runtime.arrays import Floats, Ints, group_by, kernel, offsets_of
from tbsr.runtime.parallel import Workers, shards

FRAMES_PER_GAUSSIAN = 60  # at least
#: A state's Gaussians grow as this power of its frames, so silence has room for breath and noise.
SHARE_POWER = 0.4
#: A state with more frames than this is fitted to an even sample of them.
MOST_FRAMES = 20_000
VARIANCE_FLOOR = 0.01  # of the variance over all frames
#: A Gaussian's few frames come from fewer speakers, so its state's variance counts as so many more.
SMOOTHING_FRAMES = 50
EM_ITERATIONS = 8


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

    found = workers.map(lambda some: [*map(fit, some)], shards(count, 8), "Gaussians")
    fitted = [mixture for some in found for mixture in some]
    weights, means, variances = (np.concatenate(part) for part in zip(*fitted, strict=True))
    return Mixtures(
        offsets_of([len(weights) for weights, _, _ in fitted]),
        means,
        1 / variances,
        gaussian_constants(weights, variances),
    )


def _thin(rows: Ints) -> Ints:
    return rows[:: len(rows) // MOST_FRAMES + 1]


def _fit_mixture(values: Floats, size: int, floor: Floats) -> tuple[Floats, Floats, Floats]:
    """Weights, means and variances."""
    signs = _signs(size, values.shape[1])
    return _grow(values.astype(np.float32, copy=False), signs, floor.astype(np.float32))


@cache
def _signs(size: int, dimensions: int) -> Floats:
    """The direction in which each Gaussian parts from the one that it is split from."""
    return np.random.default_rng(0).choice(np.array([-1, 1], np.float32), (size, dimensions))


@kernel
def _grow(values: Floats, signs: Floats, floor: Floats) -> tuple[Floats, Floats, Floats]:
    """A mixture of ``len(signs)``, grown by splitting the heaviest Gaussians between EM runs."""
    (count, width), size = values.shape, len(signs)
    centre, moments = np.zeros(width, np.float32), np.ones((2 * width + 1, count), np.float32)
    for t in range(count):
        for d in range(width):
            centre[d] += values[t, d] / count
    for t in range(count):
        for d in range(width):
            gap = values[t, d] - centre[d]
            moments[d, t], moments[width + d, t] = gap, gap * gap
    weights = np.ones(size, np.float32)
    means, variances = np.zeros_like(signs), np.ones_like(signs)
    _em_step(moments, floor, weights[:1], means[:1], variances[:1])
    whole, grown = variances[0].copy(), 1
    while grown < size:
        for old in np.argsort(-weights[:grown])[: size - grown]:
            weights[old] = weights[grown] = weights[old] / 2
            for d in range(width):
                nudge = 0.3 * np.sqrt(variances[old, d]) * signs[grown, d]
                means[old, d], means[grown, d] = means[old, d] - nudge, means[old, d] + nudge
                variances[grown, d] = variances[old, d]
            grown += 1
        for _ in range(EM_ITERATIONS):
            _em_step(moments, floor, weights[:grown], means[:grown], variances[:grown])
    for g in range(size):
        trust = weights[g] / (weights[g] + SMOOTHING_FRAMES / count)
        for d in range(width):
            means[g, d] += centre[d]
            variances[g, d] = trust * variances[g, d] + (1 - trust) * whole[d]
    return weights, means, variances


@kernel
def _em_step(
    moments: Floats, floor: Floats, weights: Floats, means: Floats, variances: Floats
) -> None:
    """Update a mixture in place. `moments` has the `powers` of a frame in each column."""
    size, width = means.shape
    keys = gaussian_keys(means, np.float32(1) / variances, gaussian_constants(weights, variances))
    sums = np.dot(_posteriors(np.dot(keys, moments)), moments.T)
    for g in range(size):
        weights[g] = sums[g, -1] / moments.shape[1]
        for d in range(width):
            means[g, d] = sums[g, d] / sums[g, -1]
            variances[g, d] = max(sums[g, width + d] / sums[g, -1] - means[g, d] ** 2, floor[d])


@kernel
def _posteriors(costs: Floats) -> Floats:
    """For each column, in place. ``(1 + x / 1024) ** 1024`` is an exp that vectorises."""
    best, totals = costs[0].copy(), np.zeros_like(costs[0])
    for row in costs:
        for t in range(len(row)):
            best[t] = min(best[t], row[t])
    for row in costs:
        for t in range(len(row)):
            share = np.float32(1) + max(best[t] - row[t], np.float32(-60)) / np.float32(2048)
            for _ in range(10):
                share *= share
            row[t] = share
            totals[t] += share
    for row in costs:
        for t in range(len(row)):
            row[t] /= totals[t]
    return costs
