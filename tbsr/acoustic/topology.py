"""The HMM of a phone: three states from left to right, with no transition costs."""

from typing import Any

import numpy as np

from tbsr.acoustic.scorer import COST_STEP
from tbsr.runtime.arrays import HUGE, Floats, Ints, leaf

#: A value for each of a phone's states.
Costs = tuple[Any, Any, Any]
Marks = tuple[int, int, int]


@leaf
def advance(
    costs: Costs, marks: Marks, entry: Any, entry_mark: int, emissions: Costs
) -> tuple[Costs, Marks]:
    """One frame of Viterbi: ``cost[j] = emissions[j] + min(cost[j], cost[j - 1])``.

    A path may enter the first state at the cost `entry`. Each path's mark goes with it.
    """
    (a, b, c), (i, j, k) = costs, marks
    c, k = (b, j) if b < c else (c, k)
    b, j = (a, i) if a < b else (b, j)
    a, i = (entry, entry_mark) if entry < a else (a, i)
    return (a + emissions[0], b + emissions[1], c + emissions[2]), (i, j, k)


@leaf
def emissions_at(costs: Ints, classes: Marks, t: int) -> Costs:
    """Those of a phone's tied states, from a scorer's (tied states, T) costs."""
    first, middle, last = classes
    return (
        COST_STEP * np.float32(costs[first, t]),
        COST_STEP * np.float32(costs[middle, t]),
        COST_STEP * np.float32(costs[last, t]),
    )


@leaf
def splice_costs(costs: Ints, classes: Marks, start: int, out: Floats) -> None:
    """Fill ``out[n]`` with the least cost of n frames from `start` in three classes in turn."""
    totals, entry, out[0] = (HUGE, HUGE, HUGE), np.float32(0), HUGE
    for t in range(start, start + len(out) - 1):
        totals, _ = advance(totals, (0, 0, 0), entry, 0, emissions_at(costs, classes, t))
        entry, out[t - start + 1] = HUGE, totals[2]


@leaf
def state_starts(costs: Ints, classes: Marks, start: int, end: int) -> tuple[int, int]:
    """The first frames of the second and third class, on the cheapest way from `start` to `end`.

    A path's mark counts its frames in the first class, and in its upper half those in the second.
    """
    totals, entry, marks = (HUGE, HUGE, HUGE), np.float32(0), (0, 0, 0)
    for t in range(start, end):
        totals, (i, j, k) = advance(totals, marks, entry, 0, emissions_at(costs, classes, t))
        entry, marks = HUGE, (i + 1, j + (1 << 32), k)
    second = start + (marks[2] & 0xFFFFFFFF)
    return second, second + (marks[2] >> 32)
