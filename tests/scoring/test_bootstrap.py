import math

import pytest

from tbsr.scoring.bootstrap import interval
from tbsr.scoring.wer import Counts


def test_matches_the_binomial_interval():
    utterances = [Counts(1, substitutions=1)] * 200 + [Counts(1)] * 800
    margin = 196 * math.sqrt(0.2 * 0.8 / 1000)
    assert interval(utterances) == pytest.approx((20 - margin, 20 + margin), abs=0.15)


def test_long_utterances_weigh_more():
    low, high = interval([Counts(1, deletions=1), Counts(99)] * 50)
    assert 0.5 < low < 1 < high < 2


def test_repeats_in_any_order():
    utterances = [Counts(10 + i, insertions=i % 4) for i in range(30)]
    assert interval(utterances) == interval(utterances[::-1])


@pytest.mark.parametrize(
    ("utterances", "wer"), [([], 0), ([Counts()], 0), ([Counts(4, deletions=1)], 25)]
)
def test_nothing_to_vary(utterances, wer):
    assert interval(utterances) == (wer, wer)
