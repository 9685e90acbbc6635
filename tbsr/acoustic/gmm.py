"""A mixture of diagonal Gaussians for each HMM state."""

from typing import NamedTuple

import numpy as np

from tbsr.runtime.arrays import HUGE, Floats, Ints, kernel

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
def mixture_costs(keys: Floats, offsets: Ints, frames: Floats) -> Floats:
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
