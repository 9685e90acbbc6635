"""Whether two systems' errors on the same speech differ by more than chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbsr.scoring.bootstrap import rate_interval
from tbsr.scoring.wer import Counts

LEVEL = 0.05
#: Fewer units cannot reach `LEVEL` even if all agree, and their bootstrap interval is too narrow.
FEWEST_UNITS = 6


class Paired(NamedTuple):
    """The second system's WER less the first's, with some unit of speech taken as independent."""

    units: int
    low: float  # the 95% interval, in points
    high: float
    p: float

    @property
    def significant(self) -> bool:
        return self.p < LEVEL


def paired_test(first: Sequence[Counts], second: Sequence[Counts]) -> Paired | None:
    """From each system's counts on each utterance, or on each speaker. None if they are too few."""
    if len(first) < FEWEST_UNITS:
        return None
    units = [(b.errors - a.errors, a.words) for a, b in zip(first, second, strict=True)]
    return Paired(len(units), *rate_interval(units), sign_flip_p([more for more, _ in units]))


def sign_flip_p(differences: Sequence[int]) -> float:
    """The exact two-sided p-value of the paired permutation test.

    If the systems are alike, each difference is as likely to have had the other sign. The chances
    of each sum of the positive ones are built up by convolution.
    """
    sizes = sorted(abs(difference) for difference in differences if difference)
    gains = sum(difference for difference in differences if difference > 0)
    chances = np.zeros(min(gains, sum(sizes) - gains) + 1)  # the lower tail is all that is needed
    chances[0] = 1
    for size in sizes:
        chances[size:] += chances[:-size]
        chances /= 2
    return min(1.0, 2 * float(chances.sum()))
