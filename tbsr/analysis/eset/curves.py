"""Learning curves: what is measured at the start, and after each pass of MCE/GPD."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tbsr.analysis.eset.distances import model_distances
from tbsr.analysis.eset.gpd import Rule, gpd_pass, token_loss
from tbsr.analysis.eset.hmm import Models, score_tokens
from tbsr.analysis.eset.likelihood import train_ml
from tbsr.analysis.eset.settings import EsetSettings
from tbsr.analysis.eset.tokens import Data
from tbsr.errors import TbsrError
from tbsr.runtime.parallel import Workers, progress


class Point(NamedTuple):
    """The models after some passes. Rates are in percent."""

    train_correct: int
    test_correct: int
    train_rate: float
    test_rate: float
    smoothed_rate: float  # one less the mean loss of the training tokens, without the penalty
    euclidean: float
    kl: float


#: By penalty, a point for the maximum-likelihood models and one for each pass.
Curves = dict[float, list[Point]]


def learning_curves(data: Data, settings: EsetSettings, workers: Workers) -> Curves:
    """Train without the penalty and with it, from the same start and in the same order."""
    start = train_ml(data.train, len(data.words), settings.states)
    curves: Curves = {penalty: [] for penalty in (0.0, float(settings.penalty))}
    runs = [learn(start, data, settings, penalty) for penalty in curves]
    with progress("MCE/GPD", settings.passes + 1) as bar:
        for _ in range(settings.passes + 1):
            points = workers.map(lambda run: next(run), runs)
            for curve, point in zip(curves.values(), points, strict=True):
                curve.append(point)
            bar.update()
    return curves


def learn(start: Models, data: Data, settings: EsetSettings, penalty: float) -> Iterator[Point]:
    """The point of the start, and then of one pass after another, without end."""
    rule = Rule(*map(float, (settings.step_size, penalty, settings.eta, settings.slope)))
    models, random, train = start.copy(), np.random.default_rng(settings.seed), data.train
    while True:
        euclidean, kl, pairings = model_distances(models)
        yield _measure(models, data, rule, euclidean, kl)
        order = random.permutation(len(train.labels))
        if not gpd_pass(models, train.frames, train.labels, order, pairings, rule):
            cure = "--step-size or --penalty" if penalty else "--step-size"
            raise TbsrError(f"the models diverged; give a smaller {cure}")


def _measure(models: Models, data: Data, rule: Rule, euclidean: float, kl: float) -> Point:
    train, test = (score_tokens(models, tokens.frames) for tokens in (data.train, data.test))
    losses = [token_loss(*pair, rule)[0] for pair in zip(train, data.train.labels, strict=True)]
    train_correct = int((train.argmax(axis=1) == data.train.labels).sum())
    test_correct = int((test.argmax(axis=1) == data.test.labels).sum())
    rates = 100 * train_correct / len(train), 100 * test_correct / len(test)
    smoothed = 100 * (1 - float(np.mean(losses)))
    return Point(train_correct, test_correct, *rates, smoothed, euclidean, kl)
