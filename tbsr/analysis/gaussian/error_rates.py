"""How often a pair of learnt means errs, and where the threshold belongs.

The learnt means may be two numbers, or two arrays of one shape.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from tbsr.analysis.gaussian.setting import Setting
from tbsr.errors import TbsrError

Values = float | NDArray[np.float64]
Means = tuple[Values, Values]


def smoothed_error(setting: Setting, means: Means) -> Values:
    """The expected loss, without the penalty (eq. 20)."""
    gap = means[1] - means[0]
    sharpness = gap / (setting.sigma * np.sqrt(setting.variance + gap**2))
    return _error(setting, (means[0] + means[1]) / 2, sharpness)


def true_error(setting: Setting, means: Means) -> Values:
    """The chance that a sample lies nearer to the other class's learnt mean (eqs. 22 and 23)."""
    sharpness = np.copysign(1 / setting.sigma, means[1] - means[0])
    return _error(setting, (means[0] + means[1]) / 2, sharpness)


def bayes_error(setting: Setting) -> float:
    """The least error of any classifier (eq. 1, for any priors)."""
    return float(_error(setting, bayes_threshold(setting), 1 / setting.sigma))


def bayes_threshold(setting: Setting) -> float:
    """The threshold with the least true error."""
    return setting.middle + setting.variance * setting.log_odds / (2 * setting.half_gap)


def resting_threshold(setting: Setting, gap: float) -> float:
    """The threshold with the least smoothed error at this gap, to which the learner is drawn.

    With unequal priors it lies beyond `bayes_threshold`, which it nears as the gap grows.
    """
    if not gap > 0:
        raise TbsrError(f"the threshold comes to rest only at a gap above 0, not at {gap:g}")
    ratio = setting.variance / gap
    return bayes_threshold(setting) + setting.log_odds * ratio * ratio / (2 * setting.half_gap)


def _error(setting: Setting, threshold: Values, sharpness: Values) -> Values:
    (mean0, mean1), (prior0, prior1) = setting.means, setting.priors
    missed0, missed1 = ndtr(sharpness * (mean0 - threshold)), ndtr(sharpness * (threshold - mean1))
    return prior0 * missed0 + prior1 * missed1
