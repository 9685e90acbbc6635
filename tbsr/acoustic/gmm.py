"""A Gaussian mixture model (GMM) with diagonal covariances for each tied state.

A Gaussian's cost is the product of its `gaussian_keys` with a frame's `powers`, and a mixture's is
the `log_add` of those. Training, alignment and decoding all score by these.
"""

from typing import NamedTuple

import numpy as np

from tbsr.runtime.arrays import HUGE, Floats, Ints, kernel, leaf

#: Costs further apart than this add up to the smaller one. It is 8 log 2.
SMOOTH_RANGE = np.float32(5.545)
CURVATURE = np.float32(0.25) / SMOOTH_RANGE


class Mixtures(NamedTuple):
    """Gaussian g costs ``constants[g] + sum(precisions[g] * (x - means[g])**2)`` at x.

    That is minus twice its weighted log density, but for a constant that all share.
    """

    offsets: Ints  # (states + 1,) each state's Gaussians
    means: Floats  # (Gaussians, D)
    precisions: Floats  # (Gaussians, D)
    constants: Floats  # (Gaussians,)

    def keys(self) -> Floats:
        parameters = self.means, self.precisions, self.constants
        return gaussian_keys(*(np.asarray(array, np.float32) for array in parameters))


@kernel
def gaussian_constants(weights: Floats, variances: Floats) -> Floats:
    constants = np.empty(len(weights), np.float32)
    for g in range(len(weights)):
        constants[g] = -2 * np.log(weights[g])
        for d in range(variances.shape[1]):
            constants[g] += np.log(variances[g, d])
    return constants


@kernel
def gaussian_keys(means: Floats, precisions: Floats, constants: Floats) -> Floats:
    """(Gaussians, 2 D + 1): ``[-2 precisions * means, precisions, the cost at 0]``."""
    count, width = means.shape
    keys = np.empty((count, 2 * width + 1), np.float32)
    for g in range(count):
        keys[g, -1] = constants[g]
        for d in range(width):
            keys[g, d], keys[g, width + d] = -2 * precisions[g, d] * means[g, d], precisions[g, d]
            keys[g, -1] += precisions[g, d] * means[g, d] ** 2
    return keys


def powers(values: Floats) -> Floats:
    """(frames, 2 D + 1): ``[x, x**2, 1]``."""
    return np.column_stack([values, values**2, np.ones(len(values), values.dtype)])


@leaf
def log_add(a: np.float32, b: np.float32) -> np.float32:
    """``-2 log(exp(-a / 2) + exp(-b / 2))`` to within 0.15, by a parabola that vectorises."""
    near = max(SMOOTH_RANGE - abs(a - b), np.float32(0))
    return min(a, b) - CURVATURE * near * near


@leaf
def mixture_cost(keys: Floats, first: int, stop: int, frame: Floats, costs: Floats) -> np.float32:
    """Of one frame's `powers`, under the Gaussians `first` to `stop`. `costs` gets each one's."""
    total = HUGE
    for g in range(first, stop):
        cost = np.float32(0)
        for d in range(len(frame)):
            cost += keys[np.uint64(g), np.uint64(d)] * frame[np.uint64(d)]
        costs[g - first], total = cost, log_add(total, cost)
    return total


@kernel
def mixture_costs(keys: Floats, offsets: Ints, frames: Floats) -> Floats:
    """(states, T): the same for all frames and states, by products that stay in the cache."""
    costs, columns = np.full((len(offsets) - 1, len(frames)), HUGE), np.ascontiguousarray(frames.T)
    for first in range(0, len(costs), 24):
        last = min(first + 24, len(costs))
        products = np.dot(keys[offsets[first] : offsets[last]], columns)
        for state in range(first, last):
            total = costs[state]
            for g in range(offsets[state], offsets[state + 1]):
                gaussian = products[g - offsets[first]]
                for t in range(len(total)):
                    total[t] = log_add(total[t], gaussian[t])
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
        first, stop = offsets[state], offsets[state + 1]
        gaussian_shares(keys, first, stop, frames[t], shares)
        for g in range(stop - first):
            key = keys[first + g]
            for d in range(len(key)):
                expected[t, d] += shares[g] * key[d]
    return expected


@leaf
def gaussian_shares(keys: Floats, first: int, stop: int, frame: Floats, shares: Floats) -> None:
    """Fill `shares` with the posteriors of a mixture's Gaussians, given a frame's `powers`."""
    cost, total = mixture_cost(keys, first, stop, frame, shares), np.float32(0)
    for g in range(stop - first):
        gap = np.float32(0.5) * (cost - shares[g])
        shares[g] = np.exp(gap) if gap > -10 else 0
        total += shares[g]
    for g in range(stop - first):
        shares[g] /= total
