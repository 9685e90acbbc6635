"""The GMM-HMM: tied states, each with a Gaussian mixture."""

from dataclasses import dataclass
from functools import cached_property

from tbsr.acoustic.gmm import Mixtures, mixture_costs, powers
from tbsr.acoustic.scorer import quantise
from tbsr.acoustic.tree import Tying
from tbsr.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class GmmHmm:
    """A `Scorer` of frames after LDA and any fMLLR."""

    tying: Tying
    mixtures: Mixtures

    def state_costs(self, frames: Floats) -> Ints:
        return quantise(mixture_costs(self.keys, self.mixtures.offsets, powers(frames)))[1]

    @cached_property
    def keys(self) -> Floats:
        return self.mixtures.keys()
