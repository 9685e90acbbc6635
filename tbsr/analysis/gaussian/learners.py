"""The two learners, which descend the loss Phi(d) by a constant step.

Independent runs advance side by side: samples have the shape (..., N), and each mean (...).
"""

from collections.abc import Iterable, Iterator
from itertools import count, islice

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tbsr.analysis.gaussian.error_rates import Means, Values
from tbsr.analysis.gaussian.setting import Setting, Simulation
from tbsr.analysis.gaussian.theory import PEAK
from tbsr.errors import TbsrError

#: About how many samples GPD draws at once, so that its memory does not grow with the steps.
BLOCK = 2**15


class Samples:
    """Observations and their classes, 0 or 1, as two arrays of the shape (..., N)."""

    def __init__(self, values: ArrayLike, classes: ArrayLike) -> None:
        self.values = np.asarray(values, dtype=np.float64)
        self.signs = 2 * np.asarray(classes, dtype=np.float64) - 1  # y
        if self.values.shape != self.signs.shape or not (self.values.ndim and self.values.size):
            raise TbsrError("give an array of one or more samples, and a class for each")
        if not (np.isfinite(self.values).all() and (np.abs(self.signs) == 1).all()):
            raise TbsrError("every sample must be a finite number, and its class 0 or 1")


def draw(setting: Setting, shape: int | tuple[int, ...], random: np.random.Generator) -> Samples:
    """Independent samples of the two classes, in the proportions of their priors."""
    classes = random.random(shape) < setting.priors[1]
    centres = np.take(setting.means, classes)
    return Samples(centres + setting.sigma * random.standard_normal(shape), classes)


def weights(setting: Setting, means: Means, samples: Samples) -> NDArray[np.float64]:
    """``y phi(d)``, (..., N): how each sample draws the mean of class 1, and repels the other."""
    return _weigh(setting, _by_sample(means), samples.values, samples.signs)[0]


def gpd_steps(setting: Setting, means: Means, samples: Samples) -> Means:
    """The change that each sample alone would make to these means (eq. 5), each (..., N)."""
    return _gpd_step(setting, _by_sample(means), samples.values, samples.signs)


def batch_step(setting: Setting, means: Means, samples: Samples) -> Means:
    """The change that a pass over the samples makes: the average of `gpd_steps` (eq. 29)."""
    weight, distance = _weigh(setting, _by_sample(means), samples.values, samples.signs)
    moment = np.vecdot(weight, distance) / weight.shape[-1]
    return _change(setting, means, weight.mean(axis=-1), moment)


def gpd(setting: Setting, samples: Samples | Iterable[Samples]) -> Iterator[Means]:
    """The means after each sample in turn. The samples may come in several blocks."""
    means: Means = setting.first_means
    for block in [samples] if isinstance(samples, Samples) else samples:
        by_step = (np.moveaxis(array, -1, 0).copy() for array in (block.values, block.signs))
        for values, signs in zip(*by_step, strict=True):
            change = _gpd_step(setting, means, values, signs)
            means = means[0] + change[0], means[1] + change[1]
            yield means


def batch(setting: Setting, samples: Samples, passes: int) -> Iterator[Means]:
    """The means after each pass over one training set."""
    means: Means = setting.first_means
    for _ in range(passes):
        change = batch_step(setting, means, samples)
        means = means[0] + change[0], means[1] + change[1]
        yield means


def simulated_path(setting: Setting, simulation: Simulation) -> Iterator[Means]:
    """The means of all runs, each (runs,), at the start and after each step on drawn samples."""
    runs, random = simulation.runs, np.random.default_rng(simulation.seed)
    yield np.full(runs, setting.first_means[0]), np.full(runs, setting.first_means[1])
    if simulation.learner == "gpd":
        blocks = (draw(setting, (runs, BLOCK // runs + 1), random) for _ in count())
        yield from islice(gpd(setting, blocks), simulation.steps)
    else:
        training = draw(setting, (runs, simulation.samples), random)
        yield from batch(setting, training, simulation.steps)


def _by_sample(means: Means) -> Means:
    return np.asarray(means[0])[..., None], np.asarray(means[1])[..., None]


def _weigh(
    setting: Setting, means: Means, values: NDArray[np.float64], signs: Values
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """``y phi(d)`` and ``x - t``, where ``d = y a (t - x)``."""
    distance = values - (means[0] + means[1]) / 2
    slope = (means[1] - means[0]) / setting.variance
    return np.exp(distance * distance * (slope * slope / -2)) * signs * PEAK, distance


def _gpd_step(setting: Setting, means: Means, values: NDArray[np.float64], signs: Values) -> Means:
    weight, distance = _weigh(setting, means, values, signs)
    return _change(setting, means, weight, weight * distance)


def _change(setting: Setting, means: Means, pull: Values, moment: Values) -> Means:
    """Eq. 5 and the penalty, as a shift of the threshold and a widening of the gap.

    `pull` is ``y phi(d)`` and `moment` is ``y phi(d) (x - t)``, or their averages.
    """
    gap = means[1] - means[0]
    shift = -setting.rate / 2 * gap * pull
    widening = setting.rate * (moment - setting.penalty * gap)
    return shift - widening, shift + widening
