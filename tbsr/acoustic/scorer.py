"""What decoding needs of an acoustic model, and the one scale of its costs."""

from typing import Protocol

import numpy as np

from tbsr.runtime.arrays import HUGE, Floats, Ints, kernel

#: A cost is minus twice a log likelihood. It is stored as a byte: so many of these steps above the
#: best tied state of its frame. On that scale, the same beams and weights serve any scorer.
COST_STEP, _MOST_STEPS = np.float32(0.5), np.float32(255)


class Scorer(Protocol):
    """An acoustic model, which guides the time filter and adds its costs to the templates'."""

    def state_costs(self, frames: Floats) -> Ints:
        """(tied states, T) for a segment, as `quantise` gives them. Any thread may call it."""


@kernel
def quantise(costs: Floats) -> tuple[Floats, Ints]:
    """Each frame's least cost, and the steps above that, from costs of (tied states, T)."""
    floors, steps = np.full(costs.shape[1], HUGE), np.empty(costs.shape, np.uint8)
    for state_costs in costs:
        for t in range(len(floors)):
            floors[t] = min(floors[t], state_costs[t])
    for row in range(len(costs)):
        state_costs, out = costs[row], steps[row]
        for t in range(len(floors)):
            out[t] = np.int32(
                min((state_costs[t] - floors[t]) / COST_STEP + np.float32(0.5), _MOST_STEPS)
            )
    return floors, steps


@kernel
def best_in_any_context(costs: Ints, ranges: Ints) -> Ints:
    """(phones * POSITIONS, T): the cost of each position of each phone in its best tied state."""
    bounds = ranges.reshape(-1, 2)
    best = np.full((len(bounds), costs.shape[1]), _MOST_STEPS, np.uint8)
    for root, (low, high) in enumerate(bounds):
        for label in range(low, high):
            state_costs, out = costs[label], best[root]
            for t in range(len(out)):
                out[t] = min(out[t], state_costs[t])
    return best
