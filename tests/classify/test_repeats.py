"""Copies of a row neither flatter a figure nor spoil a fit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import make_classification

from tbsr import MCEClassifier
from tbsr.classify.evaluation import held_out_predictions, report, splits
from tbsr.classify.repeats import first_equal
from tbsr.classify.table import Table

X, Y = make_classification(90, 5, flip_y=0.4, random_state=0)
QUICK = MCEClassifier(max_iter=6)


def table(features, labels, test=None):
    return Table(features, labels.astype(str), [*"abcde"[: features.shape[1]]], test)


@given(arrays(float, (8, 2), elements=st.sampled_from([0.0, -0.0, 1.0, np.nan, -np.nan])))
def test_rows_are_equal_by_value(rows):
    expected = [[np.array_equal(a, b, equal_nan=True) for b in rows].index(True) for a in rows]
    assert first_equal(rows).tolist() == expected


@pytest.mark.parametrize("times", [2, 7])
def test_a_repeated_table_has_the_error_of_the_plain_one(times):
    repeated = table(np.tile(X, (times, 1)), np.tile(Y, times))
    plain = held_out_predictions(QUICK, table(X, Y))
    assert held_out_predictions(QUICK, repeated).mistakes == times * plain.mistakes > 0
    assert f"{90 * (times - 1)} row(s) repeat" in report(QUICK, repeated)


def test_copies_change_no_fit_and_neighbours_keep_their_positions():
    plain, repeated = (MCEClassifier().fit(X.repeat(n, 0), Y.repeat(n)) for n in (1, 3))
    np.testing.assert_allclose(plain.predict_proba(X + 0.1), repeated.predict_proba(X + 0.1))
    assert repeated.kneighbors(X, 1)[1].ravel().tolist() == list(range(0, 270, 3))


def test_overlap_in_a_fixed_split_is_named_with_the_error_on_the_rest():
    rows = np.r_[:60, 50:90]
    rest = held_out_predictions(QUICK, table(X, Y, np.arange(90) >= 60)).error
    said = report(QUICK, table(X[rows], Y[rows], np.arange(100) >= 60))
    assert "10 of the 40 test rows are training rows too" in said
    assert f"on the other 30, MCE's error is {rest:.1f}%" in said
    assert "repeat" not in (plain := report(QUICK, table(X, Y))) and "Overlap" not in plain


@pytest.mark.parametrize(("values", "noise"), [(2, 0), (12, 0.1)])
def test_equal_rows_of_a_coarse_table_are_separate_examples(values, noise):
    random = np.random.default_rng(0)
    features = random.integers(values, size=(200 * values, 2))
    labels = (features.sum(axis=1) + (random.random(len(features)) < noise)) % 2
    coarse = table(features.astype(float), labels)
    assert held_out_predictions(QUICK, coarse).error <= 150 * noise
    assert "separate examples" in report(QUICK, coarse)


def test_copies_of_one_row_a_class_cannot_be_cross_validated():
    with pytest.raises(ValueError, match="no class has two different rows"):
        splits(table(X[[0, 0, 1, 1]], np.array([0, 0, 1, 1])))
