"""Whole-word HMMs: left to right with no skips, and one diagonal Gaussian a state."""

from typing import NamedTuple

import numpy as np

from tbsr.frontend.frames import Frames
from tbsr.runtime.arrays import Floats, Ints, kernel


class Models(NamedTuple):
    """An HMM for each word. A path starts in the first state, and leaves from the last."""

    means: Floats  # (words, states, features)
    precisions: Floats  # (words, states, features) one over the variance
    log_sds: Floats  # (words, states, features) the same, as -log(precision) / 2
    stay: Floats  # (words, states) log probability of the self-loop
    leave: Floats  # (words, states) and of moving on
    floor: Floats  # (features,) the least log_sd

    def copy(self) -> "Models":
        return Models._make(array.copy() for array in self)


@kernel
def viterbi(models: Models, word: int, values: Floats, path: Ints) -> float:
    """The log-likelihood of the best path, whose states go into `path`. It needs T >= states.

    ``best[t, s] = log N(x_t | s) + max(best[t - 1, s] + stay[s], best[t - 1, s - 1] +
    leave[s - 1])``, only where a path can pass: s <= t <= s + T - states. The Gaussians' factor
    of 2 pi, which all words share, is left out.
    """
    states, features = models.means.shape[1:]
    width = len(values) - states + 1
    best = np.zeros(width)  # best[k] is at frame s + k
    entered = np.empty((states, width), np.bool_)
    for s in range(states):
        mean, precision = models.means[word, s], models.precisions[word, s]
        constant, stayed = models.log_sds[word, s].sum(), 0.0
        for k in range(width):
            squares = 0.0
            for d in range(features):
                squares += precision[d] * (values[s + k, d] - mean[d]) ** 2
            entered[s, k] = k == 0 or (s > 0 and best[k] > stayed)
            here = (best[k] if entered[s, k] else stayed) - 0.5 * squares - constant
            stayed, best[k] = here + models.stay[word, s], here + models.leave[word, s]
    s = states - 1
    for t in range(len(values) - 1, -1, -1):
        path[t] = s
        if entered[s, t - s]:
            s -= 1
    return best[-1]


@kernel
def score_token(models: Models, values: Floats) -> tuple[Floats, Ints]:
    """Each word's log-likelihood per frame and feature, (words,), and its path, (words, T)."""
    scores = np.empty(len(models.means))
    paths = np.empty((len(scores), len(values)), np.int64)
    for word in range(len(scores)):
        scores[word] = viterbi(models, word, values, paths[word]) / values.size
    return scores, paths


def score_tokens(models: Models, frames: Frames) -> Floats:
    """(tokens, words): the scores of `score_token`."""
    return np.array([score_token(models, values)[0] for values in frames.each()])
