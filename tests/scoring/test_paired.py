import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tbsr.scoring.bootstrap import interval
from tbsr.scoring.paired import paired_test, sign_flip_p
from tbsr.scoring.wer import Counts


@given(st.lists(st.integers(-9, 9), min_size=2, max_size=9))
def test_p_is_scipys_exact_one(differences):
    peer = stats.permutation_test([differences], np.sum, permutation_type="samples")
    assert sign_flip_p(differences) == pytest.approx(peer.pvalue)


def test_thousands_of_single_errors_give_the_sign_test():
    expected = stats.binomtest(1450, 3000).pvalue
    assert sign_flip_p([1] * 1450 + [-1] * 1550 + [0] * 2000) == pytest.approx(expected)


def test_pairing_finds_a_gain_that_separate_intervals_hide():
    first = [Counts(20, substitutions=1 + i % 15) for i in range(60)]
    second = [Counts(20, substitutions=1 + i % 15 - (i % 4 == 0)) for i in range(60)]
    assert interval(second)[1] > interval(first)[0]
    test = paired_test(first, second)
    assert test.low < -1.25 < test.high < 0
    assert test.p == 2 / 2**15


def test_five_units_are_too_few():
    assert paired_test([Counts(9, 9)] * 5, [Counts(9)] * 5) is None
    assert paired_test([Counts(9, 9)] * 6, [Counts(9)] * 6).significant
