"""The HMM of a phone: three states from left to right, with no transition costs."""

import numpy as np

from tbsr.acoustic.scorer import COST_STEP
from tbsr.runtime.arrays import HUGE, Floats, Ints, leaf


@leaf
def splice_costs(costs: Ints, classes: tuple[int, int, int], start: int, out: Floats) -> None:
    """Fill ``out[n]`` with the least cost of n frames from `start` in three classes in turn.

    ``D[n, k] = costs[classes[k], start + n - 1] + min(D[n - 1, k], D[n - 1, k - 1])``
    """
    first, middle, last = classes
    a, b, c = np.float32(0), HUGE, HUGE
    out[0] = HUGE
    for t in range(start, start + len(out) - 1):
        c = min(c, b) + np.float32(costs[last, t])
        b = (min(b, a) if t > start else HUGE) + np.float32(costs[middle, t])
        a += np.float32(costs[first, t])
        out[t - start + 1] = c * COST_STEP
