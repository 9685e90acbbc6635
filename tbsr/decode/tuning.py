"""Choosing the search's weights by the word errors that they give on lattices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from tbsr.decode.lattice import Lattice, Weights, best_words
from tbsr.decode.pieces import Pieces
from tbsr.scoring.wer import Counts, count_errors
from tbsr.settings import SearchSettings

FIRST_GUESS = Weights(lm_weight=22.0, word_penalty=20.0)
#: The grid around the weights that the lattices were made with.
LM_FACTORS = 1.1 ** np.arange(-5, 6)
PENALTY_STEPS = 10.0 * np.arange(-4, 5)


class TuningSet(NamedTuple):
    """Speech that the recogniser has not heard, and what was said in it."""

    pieces: Pieces
    references: Sequence[Sequence[str]]


class Tuned(NamedTuple):
    weights: Weights
    wer: float  # averaged over nearby weights, which makes it less of a lottery
    grid: list[tuple[float, float, float]]  # lm_weight, word_penalty, WER


def first_weights(settings: SearchSettings) -> Weights:
    """The weights that the settings fix, and a guess at the others."""
    fixed = {name: getattr(settings, name) for name in Weights._fields}
    return FIRST_GUESS._replace(**{name: x for name, x in fixed.items() if x is not None})


def tune(
    lattices: Sequence[Lattice],
    speech: TuningSet,
    words: Sequence[str],
    start: Weights,
    settings: SearchSettings,
) -> Tuned:
    """The best weights near `start`, of those that `settings` leaves free. Ties stay near it."""
    factors = LM_FACTORS if settings.lm_weight is None else np.ones(1)
    steps = PENALTY_STEPS if settings.word_penalty is None else np.zeros(1)
    grid = [
        Weights(round(start.lm_weight * factor, 6), start.word_penalty + step)
        for factor in factors.tolist()
        for step in steps.tolist()
    ]

    def wer(weights: Weights) -> float:
        found = speech.pieces.regroup(best_words(lattice, weights, words) for lattice in lattices)
        return sum(map(count_errors, speech.references, found), Counts()).wer

    rates = np.array([wer(weights) for weights in grid])
    smoothed = gaussian_filter(rates.reshape(len(factors), -1), sigma=1, mode="nearest").ravel()
    moves = np.add.outer(np.abs(np.log(factors)), np.abs(steps) / 100).ravel()
    best = np.lexsort((moves, smoothed.round(2)))[0]
    table = [(*weights, rate) for weights, rate in zip(grid, rates.tolist(), strict=True)]
    return Tuned(grid[best], float(smoothed[best]), table)
