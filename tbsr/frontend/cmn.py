"""Cepstral mean normalisation (CMN)."""

import numpy as np

from tbsr.frontend.mfcc import Cepstra
from tbsr.runtime.arrays import Floats


class Mean:
    """One speaker's mean over the loud frames, on which pauses have no bearing."""

    def __init__(self) -> None:
        self.total: Floats = np.zeros(())
        self.count = 0

    def add(self, cepstra: Cepstra) -> None:
        self.total = self.total + cepstra.values[cepstra.loud].sum(axis=0, dtype=np.float64)
        self.count += int(np.count_nonzero(cepstra.loud))

    def merge(self, other: "Mean") -> None:
        self.total, self.count = self.total + other.total, self.count + other.count

    @property
    def value(self) -> Floats:
        return np.asarray(self.total / max(self.count, 1), np.float32)
