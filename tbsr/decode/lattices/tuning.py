"""Choosing the search's weights by the errors that they give on lattices."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter

from tbsr.corpus.utterance import Utterance
from tbsr.decode.lattices.lattice import (
    Lattice,
    Weights,
    arc_costs,
    best_path,
    concatenate,
    fixed_weights,
)
from tbsr.lang.prefix_tree import PAUSE
from tbsr.lang.ties import joined
from tbsr.scoring.wer import characters_of, count_errors, percent
from tbsr.settings.sections import SearchSettings

FIRST_GUESS = Weights(lm_weight=26.0, word_penalty=20.0, hmm_weight=0.5)
SEARCHES = 2
#: The grid around the weights that the lattices were made with.
LM_FACTORS = 1.1 ** np.arange(-5, 6)
PENALTY_STEPS = 10.0 * np.arange(-4, 5)
HMM_STEPS = 0.1 * np.arange(-3, 4)
#: Tuning never silences the templates, so that every decision rests on recordings.
MOST_HMM_WEIGHT = 0.9
#: A move this long must save so many errors, or a small tuning set would be followed too far.
LONG_MOVE, MOVE_ERRORS = Weights(10.0, 40.0, 0.3), 2


class References(NamedTuple):
    """What was said in each utterance, and how errors in that are counted."""

    sentences: Sequence[Sequence[str]]
    by_characters: bool = False

    @classmethod
    def of(cls, utterances: Iterable[Utterance], by_characters: bool) -> "References":
        return cls([u.words or () for u in utterances], by_characters)

    @property
    def size(self) -> int:
        return sum(len(self._units(sentence)) for sentence in self.sentences)

    def errors(self, utterance: int, words: Sequence[str]) -> int:
        return count_errors(self._units(self.sentences[utterance]), self._units(words)).errors

    def _units(self, words: Sequence[str]) -> Sequence[str]:
        return characters_of(words) if self.by_characters else words


class Tuned(NamedTuple):
    weights: Weights
    error_rate: float  # averaged over nearby weights, which makes it less of a lottery
    grid: Sequence[tuple[float, ...]]  # the weights, then the error rate


def first_weights(settings: SearchSettings) -> Weights:
    """The weights that the settings fix, and a guess at the others."""
    return fixed_weights(settings, FIRST_GUESS)


def is_free(settings: SearchSettings) -> list[bool]:
    """For each weight, whether the settings leave it to be tuned."""
    return [getattr(settings, name) is None for name in Weights._fields]


def tune(
    lattices: Sequence[Lattice],
    references: References,
    words: Sequence[str],
    start: Weights,
    settings: SearchSettings,
) -> Tuned:
    """The best weights near `start`, of those that `settings` leaves free."""
    shares = (start.hmm_weight + HMM_STEPS).round(6)
    ranges = (
        (start.lm_weight * LM_FACTORS).round(6),
        start.word_penalty + PENALTY_STEPS,
        shares[(shares >= 0) & (shares <= MOST_HMM_WEIGHT)],
    )
    axes = [
        values.tolist() if free else [fixed]
        for values, free, fixed in zip(ranges, is_free(settings), start, strict=True)
    ]
    grid = [Weights(*point) for point in product(*axes)]
    rates = np.array(_error_rates(lattices, references, words, grid))
    shaped = rates.reshape([*map(len, axes)])
    smoothed = gaussian_filter(shaped, sigma=1, mode="nearest").ravel()
    moves = ((np.subtract(grid, start) / LONG_MOVE) ** 2).sum(axis=1)
    best = np.argmin(smoothed + percent(MOVE_ERRORS, references.size) * moves)
    table = [(*weights, rate) for weights, rate in zip(grid, rates.tolist(), strict=True)]
    return Tuned(grid[best], float(smoothed[best]), table)


def tune_by_searching(
    search: Callable[[Weights], Sequence[Lattice]],
    references: References,
    words: Sequence[str],
    settings: SearchSettings,
) -> Tuned:
    """Lattices are good only near the weights that made them, so it searches again."""
    tuned = Tuned(first_weights(settings), math.nan, [])
    for _ in range(SEARCHES if any(is_free(settings)) else 0):
        start = tuned.weights
        tuned = tune(search(start), references, words, start, settings)
        if tuned.weights == start:
            break
    return tuned


def _error_rates(
    lattices: Sequence[Lattice],
    references: References,
    words: Sequence[str],
    grid: Sequence[Weights],
) -> list[float]:
    """One path through all the lattices in a row for each point. Most sentences come up again."""
    whole, total = concatenate(lattices), references.size
    ends = np.cumsum([len(lattice.words) for lattice in lattices])

    @cache
    def errors(utterance: int, found: tuple[int, ...]) -> int:
        return references.errors(utterance, joined([words[word] for word in found]))

    def rate(weights: Weights) -> float:
        path = best_path(whole, arc_costs(whole, weights))
        path = path[whole.words[path] != PAUSE]
        found, cuts = whole.words[path].tolist(), [0, *np.searchsorted(path, ends).tolist()]
        sentences = (tuple(found[start:stop]) for start, stop in pairwise(cuts))
        return percent(sum(map(errors, range(len(lattices)), sentences)), total)

    return [rate(weights) for weights in grid]
