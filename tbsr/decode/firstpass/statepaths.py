"""Which class each frame of a lattice's phones is in."""

from typing import NamedTuple

import numpy as np

from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.decode.tokenpassing.traceback import Phones
from tbsr.runtime.arrays import Ints, int64, kernel


class Runs(NamedTuple):
    """Stretches of frames in one class: POSITIONS for each phone, in the order of the phones."""

    arcs: Ints
    classes: Ints
    starts: Ints
    ends: Ints


def state_runs(phones: Phones, tying: Tying, class_costs: Ints) -> Runs:
    """Divide each phone among its three classes in the cheapest way."""
    classes = tying.table.reshape(-1, POSITIONS)[phones.triphones]
    bounds = _divide(classes, phones.starts, phones.ends, class_costs)
    arcs = np.repeat(phones.arcs, POSITIONS)
    return Runs(arcs, classes.ravel(), bounds[:, :-1].ravel(), bounds[:, 1:].ravel())


@kernel
def _divide(classes: Ints, starts: Ints, ends: Ints, costs: Ints) -> Ints:
    """(phones, 4): the start, the first frames of the second and third class, and the end.

    `b` is the least cost so far of being in the second class, and `c` in the third.
    """
    bounds = np.empty((len(starts), POSITIONS + 1), np.int32)
    for phone, (first, middle, last) in enumerate(classes):
        start, impossible = starts[phone], 1 << 40
        a, b, c = int64(costs[first, start]), impossible, impossible
        entered = second = third = start
        for t in range(start + 1, ends[phone]):
            if b < c:
                c, second, third = b, entered, t
            if a < b:
                b, entered = a, t
            a, b, c = a + costs[first, t], b + costs[middle, t], c + costs[last, t]
        bounds[phone, 0], bounds[phone, 1] = start, second
        bounds[phone, 2], bounds[phone, 3] = third, ends[phone]
    return bounds
