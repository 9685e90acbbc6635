"""Fitting the decision to the training rows, each of which is judged without itself."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from tbsr.classify.neighbours import Search
from tbsr.classify.objective import Criterion
from tbsr.classify.selection import clearly_lower
from tbsr.classify.training import VOTERS
from tbsr.metric.loss import soft_minimum
from tbsr.metric.optimiser import Adam, annealing
from tbsr.runtime.arrays import HUGE, Bools, Floats, Ints

#: Of the vote, in spreads. The first stands unless another is clearly better.
TEMPERATURES = (0.3, 0.15, 0.6, 0.08, 0.04, 0.02, 0.01)
#: The sigmoid's slope, over the median margin.
SHARPNESS = 6.0
#: A class that is further than so many spreads counts as that far, lest it set the slope alone.
FAR = 3.0
SCALE_STEPS, SCALE_STEP_SIZE, SCALE_PULL = 30, 0.03, 3.0


def vote_temperature(distances: Floats, labels: Ints, spread: float) -> float:
    """Wide where the classes overlap, and narrow where their borders are intricate."""
    trials = [_criterion(distances, labels, spread * factor) for factor in TEMPERATURES]
    losses = [trial.loss(distances, labels).values for trial in trials]
    best = int(np.argmin(np.mean(losses, axis=1)))
    return trials[best if clearly_lower(losses[best], losses[0]) else 0].temperature


def class_scales(distances: Floats, labels: Ints) -> Floats:
    """A factor for each class's distances, which suits them to the nearest row's deciding alone."""
    criterion, optimiser = _criterion(distances, labels, 0.0), Adam(SCALE_STEP_SIZE)
    logs = np.zeros(distances.shape[1])
    for step in range(SCALE_STEPS):
        scaled = distances * np.exp(logs)[:, None]
        by_distance = criterion.loss(scaled, labels).gradient
        gradient = np.where(distances < HUGE, by_distance * scaled, 0).sum(axis=(0, 2))
        logs += annealing(step, SCALE_STEPS) * optimiser(gradient + SCALE_PULL * logs)
    return np.exp(logs)


def outvoted(search: Search, temperature: float) -> Bools:
    """Wilson's editing: the rows that their neighbours put in another class.

    A class keeps at least its better half, so that a rare one does not vanish.
    """
    (values, labels), margins = search.rows, []
    for chunk in map(np.array, search.chunks(len(labels), VOTERS)):
        distances = search.nearest(values[chunk], VOTERS, chunk).distances
        margins.append(_margins(soft_minimum(distances, temperature)[0], labels[chunk]))
    margin = np.concatenate(margins)
    medians = np.array([np.median(margin[run]) for run in search.runs])
    return margin > np.maximum(medians[labels], 0)


def probability_slope(scores: Floats, labels: Ints, spread: float) -> float:
    """The factor under which a softmax of the negated scores is likeliest.

    As in Platt's scaling, each label is doubted by one part in the number of rows.
    """
    possible = scores < HUGE / 2
    gaps = np.where(possible, scores - scores.min(axis=1, keepdims=True), 0) / spread
    gaps = gaps.clip(max=FAR)
    targets = (labels[:, None] == np.arange(scores.shape[1])) + 1 / len(labels) / scores.shape[1]

    def cost(log_slope: float) -> float:
        logs = log_softmax(np.where(possible, -np.exp(log_slope) * gaps, -HUGE), axis=1)
        return -float((targets * logs)[possible].sum())

    return float(np.exp(minimize_scalar(cost, bounds=(-2, 8), method="bounded").x)) / spread


def _criterion(distances: Floats, labels: Ints, temperature: float) -> Criterion:
    sizes = np.abs(_margins(soft_minimum(distances, temperature)[0], labels))
    sizes = sizes[(sizes > 1e-6 * distances.min(axis=(1, 2))) & (sizes < HUGE / 2)]
    return Criterion(temperature, SHARPNESS / float(np.median(sizes)) if len(sizes) else 1.0)


def _margins(scores: Floats, labels: Ints) -> Floats:
    """The correct class's score minus the best rival's."""
    correct = labels[:, None] == np.arange(scores.shape[1])
    return scores[correct] - np.where(correct, HUGE, scores).min(axis=1)
