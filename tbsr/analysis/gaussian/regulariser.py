"""The penalty on the gap, which stops the means from drifting apart.

With the threshold at rest, the loss widens the gap as much as the penalty narrows it where

    lambda g = 2 sqrt(P_0 P_1) h phi(b h) exp(-L^2 / (8 b^2 h^2)) / s^3

Solved for lambda, this falls with g if the priors are equal. If not, it first rises to one peak,
and only the gaps beyond the peak are stable. The private functions work on the log of g / sigma.
"""

import math

from scipy.optimize import brentq

from tbsr.analysis.gaussian.setting import REACH, Setting, check_range
from tbsr.analysis.gaussian.theory import PEAK
from tbsr.errors import TbsrError

#: These enclose the roots of every valid setting.
LOWEST, HIGHEST = -100.0, 200.0


def penalty_for_gap(setting: Setting, gap: float) -> float:
    """The penalty that holds the learnt means this far apart. The setting's own is ignored."""
    check_range("the gap to hold", gap, setting.sigma / REACH, setting.sigma * REACH)
    narrowest = setting.sigma * math.exp(_peak(setting))
    if gap <= narrowest:
        raise TbsrError(
            f"with these priors no penalty holds a gap of {gap:g}; choose one above {narrowest:.4g}"
        )
    if not (penalty := math.exp(_log_penalty(setting, math.log(gap / setting.sigma)))):
        raise TbsrError(f"at a gap of {gap:g} the drift is too slow to measure; use no penalty")
    return penalty


def settled_gap(setting: Setting) -> float:
    """The gap that the setting's penalty holds.

    It is infinite with no penalty, and 0 if, with unequal priors, the penalty is too strong for
    any gap to last; the threshold then runs away.
    """
    if not setting.penalty:
        return math.inf

    def excess(log_gap: float) -> float:
        return _log_penalty(setting, log_gap) - math.log(setting.penalty)

    peak = _peak(setting)
    return setting.sigma * math.exp(brentq(excess, peak, HIGHEST)) if excess(peak) > 0 else 0.0


def _log_penalty(setting: Setting, log_gap: float) -> float:
    h, g2 = setting.half_gap / setting.sigma, math.exp(2 * log_gap)
    bh2 = h**2 * g2 / (1 + g2)
    scale = math.log(2 * math.sqrt(math.prod(setting.priors)) * h * PEAK)
    return scale - bh2 / 2 - setting.log_odds**2 / (8 * bh2) - 1.5 * math.log1p(g2) - log_gap


def _peak(setting: Setting) -> float:
    """Where the derivative of `_log_penalty` is 0."""
    h = setting.half_gap / setting.sigma

    def fall(log_gap: float) -> float:
        g2 = math.exp(2 * log_gap)
        b2 = g2 / (1 + g2)
        return 1 + 3 * b2 + h**2 * b2 / (1 + g2) - setting.log_odds**2 / (4 * h**2 * g2)

    return float(brentq(fall, LOWEST, HIGHEST)) if setting.log_odds else LOWEST
