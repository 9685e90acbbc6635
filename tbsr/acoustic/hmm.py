"""An HMM that is ready to decode."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tbsr.acoustic.gmm import Mixtures, powers, state_costs
from tbsr.acoustic.tree import Tying
from tbsr.decode.firstpass.statepaths import Runs, state_runs
from tbsr.decode.firstpass.viterbi import first_pass
from tbsr.decode.lattices.lattice import Lattice, Weights, arc_costs, best_path
from tbsr.decode.matching.classcosts import as_bytes
from tbsr.decode.tokenpassing.tokens import Beams
from tbsr.decode.tokenpassing.traceback import Phones
from tbsr.lang.language import Language
from tbsr.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class GmmHmm:
    tying: Tying
    mixtures: Mixtures

    def class_costs(self, frames: Floats) -> Ints:
        """(classes, T) above each frame's best, in units of COST_STEP."""
        return as_bytes(state_costs(self._keys, self.mixtures.offsets, powers(frames)))[1]

    def listen(
        self, costs: Ints, language: Language, weights: Weights, beams: Beams
    ) -> tuple[Lattice, Phones, Runs]:
        """The HMM pass's lattice for `class_costs`, the phones on it, and the classes in those."""
        lattice, phones = first_pass(costs, self.tying, language.network, weights, beams)
        return lattice, phones, state_runs(phones, self.tying, costs)

    def label(self, frames: Floats, language: Language, weights: Weights, beams: Beams) -> Ints:
        """Each frame's class on the best path."""
        lattice, _, runs = self.listen(self.class_costs(frames), language, weights, beams)
        best = np.isin(runs.arcs, best_path(lattice, arc_costs(lattice, weights)))
        return np.repeat(runs.classes[best], (runs.ends - runs.starts)[best])

    @cached_property
    def _keys(self) -> Floats:
        return self.mixtures.keys()
