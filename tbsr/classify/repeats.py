"""Rows that are copies of one another. Judged against its own copy, any row is easy."""

import numpy as np
from numpy.typing import NDArray

from tbsr.runtime.arrays import Bools, Floats, Ints

#: A coarse table has at most so many values in a column, and so many different rows,
COARSE_VALUES, COARSE_ROWS = 10, 100
#: and has those at least so often, on average.
COARSE_REPEATS = 5
#: Copies agree in class. Past this share of repeats whose class is disputed, they are no copies.
MOST_DISPUTED = 0.25


def first_equal(features: Floats) -> Ints:
    """For each row, the first that has the same features. Missing values are equal."""
    plain = np.ascontiguousarray(np.where(np.isnan(features), np.nan, features + 0.0))
    packed = plain.view(f"V{plain[0].nbytes}").ravel()
    _, firsts, inverse = np.unique(packed, return_index=True, return_inverse=True)
    return firsts[inverse]


def originals(features: Floats, labels: NDArray) -> Ints:
    """For each row, the first of its copies.

    A table such as passengers by sex and deck has none. Its equal rows are separate examples, and
    how often each class occurs among them is what there is to learn.
    """
    firsts, numbers = first_equal(features), np.arange(len(labels))
    repeats = firsts != numbers
    disputed = _disputed(firsts, labels)[repeats].sum() > MOST_DISPUTED * repeats.sum()
    few = (~repeats).sum() <= min(COARSE_ROWS, len(labels) / COARSE_REPEATS)
    coarse = few and all(len(np.unique(column)) <= COARSE_VALUES for column in features.T)
    return numbers if disputed or coarse else firsts


def without_copies(features: Floats, labels: NDArray) -> Ints:
    """The rows to learn from. Equal ones that differ in class all keep their vote."""
    firsts = originals(features, labels)
    return np.flatnonzero((firsts == np.arange(len(labels))) | _disputed(firsts, labels))


def _disputed(firsts: Ints, labels: NDArray) -> Bools:
    return np.isin(firsts, firsts[labels != labels[firsts]])
