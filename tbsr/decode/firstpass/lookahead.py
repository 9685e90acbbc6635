"""Acoustic look-ahead for the first pass: what the rest of the segment costs at the least.

It is a backward pass over a free loop of phones, in which each frame may choose its own context.
"""

import numpy as np

from tbsr.acoustic.scorer import COST_STEP, best_in_any_context
from tbsr.acoustic.tree import POSITIONS
from tbsr.lang.lexicon import SILENCE
from tbsr.runtime.arrays import HUGE, Floats, Ints, kernel

#: About what a search will add for a phone and for each of its frames, in language and in
#: context. Without them, pruning would favour many short phones, and tokens that lag behind.
PHONE_PENALTY, FRAME_PENALTY = 45.0, 3.0
#: The look-ahead for pairs of phones is made for a block of frames at a time, from this far on.
BLOCK, HORIZON = 24, 16


def loop_costs(class_costs: Ints, ranges: Ints) -> tuple[Floats, Floats]:
    """(T, phone, position): each frame's cost with its penalty; (phone,): insertion penalties."""
    speech = np.arange(len(ranges)) != SILENCE
    best = COST_STEP * best_in_any_context(class_costs, ranges).T.reshape(-1, *ranges.shape[:2])
    best += np.float32(FRAME_PENALTY) * speech[:, None]
    return np.ascontiguousarray(best), np.float32(PHONE_PENALTY) * speech


@kernel
def state_lookahead(costs: Floats, penalties: Floats) -> tuple[Floats, Floats]:
    """The least cost of frames t onward: from within each state, and before entering each phone.

    ``within[t, p, j] = costs[t, p, j] + min(within[t + 1, p, j], what follows j at t + 1)``
    """
    frames, phones, _ = costs.shape
    within = np.full((frames + 1, phones, POSITIONS), HUGE)
    before = np.full((frames + 1, phones), HUGE)
    before[frames, SILENCE] = best = np.float32(0)
    for t in range(frames - 1, -1, -1):
        following, best = best, HUGE
        for p in range(phones):
            after = following
            for j in range(POSITIONS - 1, -1, -1):
                within[t, p, j] = costs[t, p, j] + min(within[t + 1, p, j], after)
                after = within[t + 1, p, j]
            before[t, p] = within[t, p, 0] + penalties[p]
            best = min(best, before[t, p])
    return within, before


@kernel
def pair_lookahead(costs: Floats, within: Floats, before: Floats, start: int, out: Floats) -> None:
    """Fill ``out[t - start, j, p, r]`` for a block of frames from `start`.

    It is the least cost of frames t + 1 onward, from state j of phone p at t if phone r is next.
    """
    frames, phones, _ = costs.shape
    stop = min(start + BLOCK + HORIZON, frames)
    later = np.empty((POSITIONS + 1, phones), np.float32)
    for p in range(phones):
        for j in range(POSITIONS):
            later[j] = within[stop, p, j]
        for t in range(stop - 1, start - 1, -1):
            for r in range(phones):
                later[POSITIONS, r] = before[t + 1, r]
            for j in range(POSITIONS):
                onward, cost = out[min(t - start, BLOCK), j, p], costs[t, p, j]
                for r in range(phones):
                    onward[r] = min(later[j, r], later[j + 1, r])
                for r in range(phones):
                    later[j, r] = onward[r] + cost
