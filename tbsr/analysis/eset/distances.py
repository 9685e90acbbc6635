"""How far apart the word models are."""

from typing import NamedTuple

import numpy as np

from tbsr.analysis.eset.hmm import Models
from tbsr.runtime.arrays import Floats, Ints, kernel


class Distances(NamedTuple):
    """Sums over the unordered pairs of words, each along its own cheapest path."""

    euclidean: float
    kl: float
    #: (words, words, 2 states, 2): the states that the KL path from one word to another pairs
    #: up, and then -1.
    pairings: Ints


@kernel
def model_distances(models: Models) -> Distances:
    words, states, _ = models.means.shape
    variances = 1 / models.precisions
    pairings = np.full((words, words, 2 * states, 2), -1, np.int8)
    euclidean, kl = 0.0, 0.0
    for i in range(words):
        for j in range(i):
            costs = _state_distances(models, variances, i, j)
            euclidean += cheapest_path(costs[0])[0]
            total, path = cheapest_path(costs[1])
            kl += total
            for n in range(len(path)):
                for side in range(2):
                    pairings[i, j, n, side] = pairings[j, i, n, 1 - side] = path[n, side]
    return Distances(euclidean, kl, pairings)


@kernel
def _state_distances(models: Models, variances: Floats, i: int, j: int) -> Floats:
    """(2, states, states): between each state of word i and each of word j,

    ``sqrt(sum 2 gap**2 / (v + w))`` and ``sum (v / w + w / v - 2 + gap**2 (1 / v + 1 / w)) / 2``.
    """
    _, states, features = models.means.shape
    costs = np.empty((2, states, states))
    for a in range(states):
        for b in range(states):
            euclidean, kl = 0.0, 0.0
            for d in range(features):
                square = (models.means[i, a, d] - models.means[j, b, d]) ** 2
                v, w = variances[i, a, d], variances[j, b, d]
                euclidean += 2 * square / (v + w)
                both = models.precisions[i, a, d] * models.precisions[j, b, d]
                kl += ((v - w) ** 2 + square * (v + w)) * both
            costs[0, a, b], costs[1, a, b] = np.sqrt(euclidean), kl / 2
    return costs


@kernel
def cheapest_path(costs: Floats) -> tuple[float, Ints]:
    """The least total from corner to corner, and the path's cells, (length, 2), last first.

    ``total[a, b] = costs[a, b] + min(total[a - 1, b - 1], total[a - 1, b], total[a, b - 1])``.
    """
    total = costs.copy()
    for a in range(len(total)):
        for b in range(len(total)):
            if a or b:
                total[a, b] += total[_source(total, a, b)]
    path = np.zeros((2 * len(total) - 1, 2), np.int64)
    a = b = len(total) - 1
    length = 1
    while a or b:
        path[length - 1, 0], path[length - 1, 1] = a, b
        a, b = _source(total, a, b)
        length += 1
    return total[-1, -1], path[:length]


@kernel
def _source(total: Floats, a: int, b: int) -> tuple[int, int]:
    if a == 0 or b == 0:
        return max(a - 1, 0), max(b - 1, 0)
    if total[a - 1, b - 1] <= min(total[a - 1, b], total[a, b - 1]):
        return a - 1, b - 1
    return (a - 1, b) if total[a - 1, b] <= total[a, b - 1] else (a, b - 1)
