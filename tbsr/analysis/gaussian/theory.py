"""The difference equations: what a step does on average, and how much the threshold scatters."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from tbsr.analysis.gaussian.setting import REACH, Pair, Setting, Simulation
from tbsr.errors import TbsrError

PEAK = 1 / math.sqrt(2 * math.pi)  # of the standard normal density


class Step(NamedTuple):
    """One GPD step from given means. All of it is exact."""

    means: Pair  # the expected change of each (eq. 10), with the penalty
    threshold: float  # its expected change (eq. 12)
    variance: float  # V, of the threshold's change (eq. 27)
    carry: float  # J: the share of a small displacement of the threshold that the step leaves


class State(NamedTuple):
    """What the theory expects after some number of steps."""

    means: Pair
    step_variance: float  # V, of the threshold's next change
    run_variance: float  # W, of the threshold across runs


def expected_step(setting: Setting, means: Pair) -> Step:
    """The mean and the variance of a GPD step, over the sample that it may meet."""
    threshold, gap = (means[0] + means[1]) / 2, means[1] - means[0]
    slope = gap / setting.variance  # a
    s2, r2 = 1 + slope * gap, 1 + 2 * slope * gap
    # Over the samples x with their signs y, the means of y phi(d), y phi(d) (x - t) and phi(d)^2.
    pull = moment = power = 0.0
    for sign, mean, prior in zip((-1, 1), setting.means, setting.priors, strict=True):
        u2 = (slope * (mean - threshold)) ** 2
        weight = sign * prior * PEAK * math.exp(-u2 / (2 * s2)) / math.sqrt(s2)
        pull += weight
        moment += weight * (mean - threshold) / s2
        power += prior * PEAK**2 * math.exp(-u2 / r2) / math.sqrt(r2)
    lever = setting.rate * gap / 2
    shift, widening = -lever * pull, setting.rate * (moment - setting.penalty * gap)
    variance = lever**2 * max(power - pull**2, 0.0)
    return Step(
        (shift - widening, shift + widening), shift, variance, 1 - lever * slope**2 * moment
    )


def expected_path(setting: Setting, simulation: Simulation) -> Iterator[State]:
    """The start, and the state after each step, if the means always equal their expectations.

    That needs a small step size. W is linearised, and ignores the noise in the gap. GPD meets a
    fresh sample at each step, so the steps' variances add: ``W' = J^2 W + V``. The batch learner
    meets the same N samples at each, so their deviations do: ``sqrt W' = |J| sqrt W + sqrt V``,
    where V is 1/N of GPD's. That takes the steps to be fully correlated.
    """
    means, scatter = setting.first_means, 0.0
    widest = (REACH * setting.sigma) ** 2
    for done in range(simulation.steps + 1):
        if scatter > widest:
            raise TbsrError(f"the threshold diverges by step {done}; lower the step size")
        step = expected_step(setting, means)
        variance = step.variance / simulation.samples_a_step
        yield State(means, variance, scatter)
        means = means[0] + step.means[0], means[1] + step.means[1]
        if simulation.learner == "gpd":
            scatter = step.carry**2 * scatter + variance
        else:
            scatter = (abs(step.carry) * math.sqrt(scatter) + math.sqrt(variance)) ** 2
