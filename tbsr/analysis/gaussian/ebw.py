"""Extended Baum-Welch (EBW) re-estimation, and its link to batch gradient descent.

With ``gamma_kn = y_n y_k phi(d_n)`` and ``G_k`` its sum over N samples, EBW with the constant
``D_k`` moves mean k exactly as a batch step of size ``N sigma^2 / (G_k + D_k)`` does.
Everything here is for one run, and leaves the penalty out.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbsr.analysis.gaussian.learners import Samples, weights
from tbsr.analysis.gaussian.setting import Pair, Setting
from tbsr.errors import TbsrError


class Estimate(NamedTuple):
    means: Pair
    variances: Pair


def reestimate(setting: Setting, means: Pair, samples: Samples, constants: Pair) -> Estimate:
    """One EBW update of each class's mean and variance, from the setting's common variance."""
    gammas = _gammas(setting, means, samples)
    totals = _totals(gammas, constants)
    # Moments about the old means give the usual formulas' result without their cancellation.
    deviations = samples.values - np.array(means)[:, None]
    shifts = np.vecdot(gammas, deviations) / totals
    growth = np.vecdot(gammas, deviations**2 - setting.variance) / totals
    variances = setting.variance + growth - shifts**2
    if not (variances > 0).all():
        raise TbsrError("a re-estimated variance is not positive; raise the EBW constants")
    return Estimate(_pair(shifts + means), _pair(variances))


def matching_constants(setting: Setting, means: Pair, samples: Samples) -> Pair:
    """The constants D with which EBW moves the means as the setting's batch step does."""
    return _pair(samples.values.size / setting.rate - _gammas(setting, means, samples).sum(axis=1))


def matching_step_sizes(setting: Setting, means: Pair, samples: Samples, constants: Pair) -> Pair:
    """For each mean, the size of the batch step that moves it as EBW does."""
    totals = _totals(_gammas(setting, means, samples), constants)
    return _pair(samples.values.size * setting.variance / totals)


def variance_gradient(setting: Setting, means: Pair, samples: Samples) -> Pair:
    """The average loss's derivative by each class's own variance.

    EBW's variance is a step of ``2 sigma^2 eps`` down this, less the square of the mean's change,
    where eps is that of `matching_step_sizes`.
    """
    gammas = _gammas(setting, means, samples)
    excess = (samples.values - np.array(means)[:, None]) ** 2 - setting.variance
    return _pair(-(gammas * excess).mean(axis=1) / (2 * setting.variance**2))


def _gammas(setting: Setting, means: Pair, samples: Samples) -> NDArray[np.float64]:
    """(2, N)"""
    if samples.values.ndim != 1 or np.shape(means) != (2,) or not np.isfinite(means).all():
        raise TbsrError("EBW takes one run: two finite means, and samples in one dimension")
    return np.outer((-1, 1), weights(setting, means, samples))


def _totals(gammas: NDArray[np.float64], constants: Pair) -> NDArray[np.float64]:
    """G + D"""
    counts = gammas.sum(axis=1)
    totals = counts + constants
    if not (np.isfinite(totals) & (totals > 0)).all():
        raise TbsrError(
            f"the EBW constants must be finite, and above {-counts[0]:.4g} and {-counts[1]:.4g}"
        )
    return totals


def _pair(values: NDArray[np.float64]) -> Pair:
    return float(values[0]), float(values[1])
