"""Cepstral mean normalisation (CMN)."""

import numpy as np

from tbsr.frontend.mfcc import Mfcc
from tbsr.runtime.arrays import Floats


class CepstralMean:
    """One speaker's mean over the loud frames, on which pauses have no bearing."""

    def __init__(self) -> None:
        self.total: Floats = np.zeros(())
        self.count = 0

    def add(self, mfcc: Mfcc) -> None:
        self.total = self.total + mfcc.values[mfcc.loud].sum(axis=0, dtype=np.float64)
        self.count += int(np.count_nonzero(mfcc.loud))

    def merge(self, other: "CepstralMean") -> None:
        self.total, self.count = self.total + other.total, self.count + other.count

    @property
    def value(self) -> Floats:
        return np.asarray(self.total / max(self.count, 1), np.float32)
