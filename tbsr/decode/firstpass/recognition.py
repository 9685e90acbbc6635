"""Recognition by a scorer alone, down to the tied state of each frame."""

import numpy as np

from tbsr.acoustic.tree import Tying
from tbsr.decode.firstpass.statepaths import Runs, state_runs
from tbsr.decode.firstpass.viterbi import beam_search
from tbsr.decode.lattices.lattice import Lattice, Weights, arc_costs, best_path
from tbsr.decode.tokenpassing.tokens import Beams
from tbsr.decode.tokenpassing.traceback import Phones
from tbsr.lang.language import Language
from tbsr.runtime.arrays import Ints


def recognise(
    costs: Ints, tying: Tying, language: Language, weights: Weights, beams: Beams
) -> tuple[Lattice, Phones, Runs]:
    """The lattice for a scorer's costs, the phones on it, and the tied states in those."""
    lattice, phones = beam_search(costs, tying, language.network, weights, beams)
    return lattice, phones, state_runs(phones, tying, costs)


def best_states(
    costs: Ints, tying: Tying, language: Language, weights: Weights, beams: Beams
) -> Ints:
    """Each frame's tied state on the best path."""
    lattice, _, runs = recognise(costs, tying, language, weights, beams)
    best = np.isin(runs.arcs, best_path(lattice, arc_costs(lattice, weights)))
    return np.repeat(runs.classes[best], (runs.ends - runs.starts)[best])
