"""A selection to be stored, without the costs that no arc of its phone graph can read."""

import numpy as np

from tbsr.acoustic.tree import Tying
from tbsr.decode.matching.timefilter import Selection
from tbsr.lang.lexicon import SILENCE
from tbsr.runtime.arrays import Ints, spans


def compacted(selection: Selection, tying: Tying) -> Selection:
    """A guide leaves a few phones at each frame, so most of the costs go."""
    cells = _readable_cells(selection, tying)
    return selection._replace(
        class_costs=_taken(selection.class_costs, cells),
        scorer_costs=_taken(selection.scorer_costs, cells),
    )


def expanded(stored: Selection, tying: Tying) -> Selection:
    cells, shape = _readable_cells(stored, tying), (tying.classes, len(stored.floors))
    return stored._replace(
        class_costs=_put(stored.class_costs, cells, shape),
        scorer_costs=_put(stored.scorer_costs, cells, shape),
    )


def _readable_cells(selection: Selection, tying: Tying) -> Ints | None:
    """Flat places in (classes, T): each phone's classes where the guide has it, and silence's."""
    if not len(selection.guide):
        return None
    starts, phones, ends = selection.guide.T
    covered = np.zeros((tying.phones, len(selection.floors)), bool)
    covered.ravel()[spans(phones * covered.shape[1] + starts, ends - starts)] = True
    covered[SILENCE] = True
    return np.flatnonzero(covered[tying.phones_of_classes()])


def _taken(costs: Ints, cells: Ints | None) -> Ints:
    return costs if cells is None or not len(costs) else costs.take(cells)


def _put(stored: Ints, cells: Ints | None, shape: tuple[int, int]) -> Ints:
    if stored.ndim == len(shape):
        return stored
    costs = np.full(shape, np.iinfo(stored.dtype).max, stored.dtype)
    costs.ravel()[cells] = stored
    return costs
