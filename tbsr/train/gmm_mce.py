"""MCE training of the GMMs, by extended Baum-Welch."""

import logging
from collections.abc import Sequence

import numpy as np

from tbsr.acoustic.gmm import Mixtures, gaussian_shares, mixture_cost, powers
from tbsr.runtime.arrays import Floats, Ints, kernel
from tbsr.runtime.journal import NO_JOURNAL, Journal
from tbsr.runtime.parallel import Workers
from tbsr.train.lattices import TEMPERATURE, TrainingLattices, expected_errors

log = logging.getLogger(__name__)

#: A Gaussian's old self counts as this many times its share of the rivals, plus so many frames.
DAMPING, INERTIA = 2.0, 400.0


def train_mixtures(
    mixtures: Mixtures,
    values: Floats,
    lattices: Sequence[TrainingLattices],
    steps: int,
    workers: Workers,
    journal: Journal = NO_JOURNAL,
) -> Mixtures:
    """Lower the expected errors in the lattices, by moving the means and variances."""
    frames = sum(int(batch.frames[0]) for batch in lattices)

    def step(mixtures: Mixtures, number: int) -> Mixtures:
        loss, statistics = _accumulate(mixtures, values, lattices, workers)
        log.info("MCE of the HMM, step %d: loss %.4f", number, loss / frames)
        return _updated(mixtures, statistics)

    return journal.iterate("MCE of the HMM", mixtures, step, steps)


def _accumulate(
    mixtures: Mixtures, values: Floats, lattices: Sequence[TrainingLattices], workers: Workers
) -> tuple[float, Floats]:
    keys = mixtures.keys()

    def accumulate(number: int) -> tuple[float, Floats]:
        batch = lattices[number]
        rows, frames = np.unique(batch.rows, return_inverse=True)
        cells = powers(values[rows]), frames, batch.classes
        loss, _, gradient = expected_errors(batch, _costs(keys, mixtures.offsets, *cells))
        return loss, _statistics(keys, mixtures.offsets, *cells, TEMPERATURE * gradient)

    loss, statistics = 0.0, np.zeros((len(keys), keys.shape[1] + 1))
    for part in workers.map(accumulate, range(len(lattices))):
        loss += part[0]
        statistics += part[1]
    return loss, statistics


def _updated(mixtures: Mixtures, statistics: Floats) -> Mixtures:
    """Pool the statistics with enough of the old Gaussian to keep each variance well above 0."""
    means, variances = mixtures.means, 1 / mixtures.precisions
    sums, squares = np.hsplit(statistics[:, :-2], 2)
    counts, rivals = np.hsplit(statistics[:, -2:], 2)
    squares = (squares - 2 * means * sums + counts * means**2) / variances
    sums = (sums - counts * means) / np.sqrt(variances)
    # In these standard units, a variance is 0 where (squares + D) (counts + D) = sums ** 2.
    least = (np.sqrt((squares - counts) ** 2 + 4 * sums**2) - squares - counts) / 2
    damping = np.maximum(DAMPING * rivals, 2 * least.max(axis=1, keepdims=True)) + INERTIA
    shifts = sums / (counts + damping)
    factors = (squares + damping) / (counts + damping) - shifts**2
    return Mixtures(
        mixtures.offsets,
        (means + shifts * np.sqrt(variances)).astype(np.float32),
        (mixtures.precisions / factors).astype(np.float32),
        (mixtures.constants + np.log(factors).sum(axis=1)).astype(np.float32),
    )


@kernel
def _costs(keys: Floats, offsets: Ints, points: Floats, frames: Ints, classes: Ints) -> Floats:
    costs, shares = np.empty(len(frames), np.float32), np.empty(len(keys), np.float32)
    for cell, state in enumerate(classes):
        first, stop = offsets[state], offsets[state + 1]
        costs[cell] = mixture_cost(keys, first, stop, points[frames[cell]], shares)
    return costs


@kernel
def _statistics(
    keys: Floats, offsets: Ints, points: Floats, frames: Ints, classes: Ints, weights: Floats
) -> Floats:
    """For each Gaussian, the weighted sum of its frames' powers, then that of weights below 0."""
    sums = np.zeros((len(keys), keys.shape[1] + 1), np.float32)
    shares = np.empty(len(keys), np.float32)
    for cell, state in enumerate(classes):
        if abs(weights[cell]) > 1e-3:
            first, point = offsets[state], points[frames[cell]]
            gaussian_shares(keys, first, offsets[state + 1], point, shares)
            for g in range(offsets[state + 1] - first):
                row, weight = sums[first + g], weights[cell] * shares[g]
                row[-1] += max(-weight, 0)
                for d in range(len(point)):
                    row[d] += weight * point[d]
    return sums
