"""The MCE loss of a token, the penalty on drift, and generalised probabilistic descent."""

from typing import NamedTuple

import numpy as np

from tbsr.analysis.eset.hmm import Models, score_token
from tbsr.frontend.frames import Frames
from tbsr.runtime.arrays import Floats, Ints, int64, kernel

#: A mean or a standard deviation beyond this has diverged. Features are below 100.
LIMIT = 1e30


class Rule(NamedTuple):
    """The constants of an update."""

    step_size: float
    penalty: float
    eta: float
    slope: float


class Gradient(NamedTuple):
    """Derivatives by the parameters of `Models`; each is (words, states, features)."""

    means: Floats
    log_sds: Floats


@kernel
def token_loss(scores: Floats, word: int, rule: Rule) -> tuple[float, Floats]:
    """``sigmoid(slope * d)``, and its derivative by each word's score.

    ``d = log(mean over the rivals j of exp(eta * scores[j])) / eta - scores[word]``.
    """
    top = scores[0 if word else 1]
    for j in range(len(scores)):
        if j != word:
            top = max(top, scores[j])
    shares, total = np.zeros(len(scores)), 0.0
    for j in range(len(scores)):
        if j != word:
            shares[j] = np.exp(rule.eta * (scores[j] - top))
            total += shares[j]
    measure = top + np.log(total / (len(scores) - 1)) / rule.eta - scores[word]
    loss = (1 + np.tanh(rule.slope * measure / 2)) / 2
    shares[word] = -total
    for j in range(len(scores)):
        shares[j] *= rule.slope * loss * (1 - loss) / total
    return loss, shares


@kernel
def add_loss_gradient(
    gradient: Gradient, models: Models, values: Floats, word: int, rule: Rule
) -> None:
    """Add the gradient of a token's loss. Each word's part follows that word's own best path."""
    scores, paths = score_token(models, values)
    _, by_score = token_loss(scores, word, rule)
    for j in range(len(scores)):
        weight = by_score[j] / values.size
        for t, s in enumerate(paths[j]):
            mean, precision = models.means[j, s], models.precisions[j, s]
            by_mean, by_log_sd = gradient.means[j, s], gradient.log_sds[j, s]
            for d in range(len(mean)):
                gap = values[t, d] - mean[d]
                by_mean[d] += weight * gap * precision[d]
                by_log_sd[d] += weight * (gap * gap * precision[d] - 1)


@kernel
def add_penalty_gradient(
    gradient: Gradient, models: Models, word: int, pairings: Ints, penalty: float
) -> None:
    """Add the gradient of ``penalty / 2 * mean over the rivals j of KL(word, j) / (S F)``.

    KL is the symmetric divergence, summed over the paired states. S F is states times features.
    """
    words, states, features = models.means.shape
    weight = penalty / (2 * (words - 1) * states * features)
    for j in range(words):
        for n in range(pairings.shape[2]):
            a, b = pairings[word, j, n, 0], pairings[word, j, n, 1]
            if a < 0:
                break
            _add_pull(gradient, models, (word, int64(a)), (j, int64(b)), weight)
            _add_pull(gradient, models, (j, int64(b)), (word, int64(a)), weight)


@kernel
def _add_pull(
    gradient: Gradient,
    models: Models,
    state: tuple[int, int],
    other: tuple[int, int],
    weight: float,
) -> None:
    """Add the derivatives of two states' divergence by the parameters of one of them."""
    mean, other_mean = models.means[state], models.means[other]
    p, q = models.precisions[state], models.precisions[other]
    by_mean, by_log_sd = gradient.means[state], gradient.log_sds[state]
    for d in range(len(mean)):
        gap = mean[d] - other_mean[d]
        by_mean[d] += weight * gap * (p[d] + q[d])
        by_log_sd[d] += weight * ((q[d] * q[d] - p[d] * p[d]) / (p[d] * q[d]) - gap * gap * p[d])


@kernel
def gpd_pass(
    models: Models, frames: Frames, labels: Ints, order: Ints, pairings: Ints, rule: Rule
) -> bool:
    """Update the models in place after each token in turn. False means that they diverged."""
    for n in order:
        gradient = Gradient(np.zeros(models.means.shape), np.zeros(models.means.shape))
        values = frames.values[frames.offsets[n] : frames.offsets[n + 1]]
        add_loss_gradient(gradient, models, values, labels[n], rule)
        if rule.penalty:
            add_penalty_gradient(gradient, models, labels[n], pairings, rule.penalty)
        if not _descend(models, gradient, rule.step_size):
            return False
    return True


@kernel
def _descend(models: Models, gradient: Gradient, step_size: float) -> bool:
    """One step in mean / sd and in log sd. It gives up long before a number could overflow."""
    words, states, features = models.means.shape
    for j in range(words):
        for s in range(states):
            for d in range(features):
                at = j, s, d
                mean = models.means[at] - step_size * gradient.means[at] / models.precisions[at]
                log_sd = max(models.log_sds[at] - step_size * gradient.log_sds[at], models.floor[d])
                if abs(mean) > LIMIT or log_sd > np.log(LIMIT):
                    return False
                models.means[at], models.log_sds[at] = mean, log_sd
                models.precisions[at] = np.exp(-2 * log_sd)
    return True
