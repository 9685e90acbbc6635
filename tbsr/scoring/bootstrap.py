"""How far a word error rate depends on which utterances were in the test set."""

from collections.abc import Sequence

import numpy as np

from tbsr.scoring.wer import Counts, percent

RESAMPLES = 10_000


def interval(per_utterance: Sequence[Counts]) -> tuple[float, float]:
    """The 95% interval of the WER, in percent."""
    return rate_interval([(counts.errors, counts.words) for counts in per_utterance])


def rate_interval(units: Sequence[tuple[int, int]]) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of errors over words, given both for each unit.

    Units are drawn with replacement from a fixed seed, one resample at a time. Their order does
    not matter.
    """
    if not units:
        return 0.0, 0.0
    errors, words = np.array(sorted(units)).T
    random = np.random.default_rng(0)
    draws = (random.integers(len(words), size=len(words)) for _ in range(RESAMPLES))
    rates = [percent(errors[draw].sum(), words[draw].sum()) for draw in draws]
    low, high = np.percentile(rates, [2.5, 97.5])
    return float(low), float(high)
