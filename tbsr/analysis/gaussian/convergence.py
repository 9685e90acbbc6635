"""The paper's Theorem 1: whether the expected threshold converges, and about how fast."""

import math

from tbsr.analysis.gaussian.setting import Setting
from tbsr.analysis.gaussian.theory import PEAK


def contraction(setting: Setting, gap: float) -> float:
    """rho: the largest share of the threshold's offset that a step at this gap removes."""
    sharpness = gap / (setting.sigma * math.hypot(setting.sigma, gap))  # b
    return setting.step_size * setting.half_gap * sharpness**3 * PEAK / 2


def iteration_estimate(setting: Setting) -> float | None:
    """1 / rho at the start: a time scale, not a bound. A start in the wrong order has none."""
    first, second = setting.first_means
    return 1 / contraction(setting, second - first) if second > first else None


def step_size_limit(setting: Setting) -> float:
    """Below this step size, rho stays under 1 however wide the gap grows."""
    return 2 * setting.sigma**3 / (PEAK * setting.half_gap)


def unmet_conditions(setting: Setting) -> list[str]:
    """Why the theorem does not apply. If empty, the threshold nears its optimum monotonically.

    The conditions are sufficient only: learning often converges without them.
    """
    first, second = setting.first_means
    offset = abs((first + second) / 2 - setting.middle)
    rounding = 4 * math.ulp(max(abs(first), abs(second)))  # the paper starts on the very edge
    limit = step_size_limit(setting)
    conditions = {
        "the priors are unequal": setting.priors[0] == setting.priors[1],
        "the starting means are in the wrong order": first < second,
        "the threshold starts outside the classes' means": offset <= setting.half_gap + rounding,
        f"the step size is not below {limit:.4g}": setting.step_size < limit,
    }
    return [failure for failure, met in conditions.items() if not met]
