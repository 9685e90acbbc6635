"""Which tied state each frame of a lattice's phones is in."""

from typing import NamedTuple

import numpy as np

from tbsr.acoustic.topology import state_starts
from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.decode.tokenpassing.traceback import Phones
from tbsr.runtime.arrays import Ints, int64, kernel


class Runs(NamedTuple):
    """Stretches of frames in one tied state: POSITIONS for each phone, in the phones' order."""

    arcs: Ints
    classes: Ints
    starts: Ints
    ends: Ints


def state_runs(phones: Phones, tying: Tying, class_costs: Ints) -> Runs:
    """Divide each phone among its three tied states in the cheapest way."""
    classes = tying.table.reshape(-1, POSITIONS)[phones.triphones]
    bounds = _divide(classes, phones.starts, phones.ends, class_costs)
    arcs = np.repeat(phones.arcs, POSITIONS)
    return Runs(arcs, classes.ravel(), bounds[:, :-1].ravel(), bounds[:, 1:].ravel())


@kernel
def _divide(classes: Ints, starts: Ints, ends: Ints, costs: Ints) -> Ints:
    """(phones, 4): the start, the first frames of the second and third state, and the end."""
    bounds = np.empty((len(starts), POSITIONS + 1), np.int32)
    for phone, (first, middle, last) in enumerate(classes):
        start, end = int64(starts[phone]), int64(ends[phone])
        bounds[phone, 1], bounds[phone, 2] = state_starts(costs, (first, middle, last), start, end)
        bounds[phone, 0], bounds[phone, 3] = start, end
    return bounds
