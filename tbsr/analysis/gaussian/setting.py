"""The problem and the size of its simulation, with their defaults and limits.

The command line reads its defaults here, so this module must not import NumPy.
"""

import math
from dataclasses import dataclass
from numbers import Integral

from tbsr.errors import TbsrError

Pair = tuple[float, float]  # for class 0 and class 1

LEARNERS = ("gpd", "batch")
#: How far above the classes' means the learner starts by default, in standard deviations.
OFFSET = 0.5
#: In standard deviations, no mean is further than this from 0 and no gap is below its inverse.
#: That keeps every formula within the range and the precision of a float.
REACH = 1e6

MOST_STEPS = 1_000_000
MOST_RUNS = 100_000
MOST_HELD = 5_000_000  # samples in the training sets of all runs
MOST_VISITS = 2_000_000_000  # to a sample, over all runs and steps


@dataclass(frozen=True)
class Setting:
    """Two classes with one variance, and how their means are learnt. By default, the paper's."""

    means: Pair = (1.0, 2.0)
    variance: float = 1.0
    priors: Pair = (0.5, 0.5)
    step_size: float = 0.01
    penalty: float = 0.0  # lambda: the loss gains lambda / 2 * (gap / sigma)^2
    start: Pair | None = None  # of the learnt means; see `first_means`

    def __post_init__(self) -> None:
        for name in ("means", "priors") if self.start is None else ("means", "priors", "start"):
            pair = tuple(map(float, getattr(self, name)))
            if len(pair) != 2:
                raise TbsrError(f"the {name} must be two numbers, one for each class")
            object.__setattr__(self, name, pair)
        check_range("the variance", self.variance, 1e-30, 1e30)
        self._check_means("the classes' means", self.means)
        if self.start is not None:
            self._check_means("the starting means", self.start)
        if self.half_gap < 0:
            raise TbsrError("class 0 is the one with the lower mean; give that mean first")
        if not (min(self.priors) >= 1e-9 and abs(sum(self.priors) - 1) <= 1e-9):
            raise TbsrError(f"the priors must sum to 1 and be 1e-9 or more, unlike {self.priors}")
        check_range("the step size", self.step_size, 1e-12 * self.variance, 1e6 * self.variance)
        if not 0 <= self.penalty < math.inf:
            raise TbsrError(f"the penalty must be a finite number of 0 or more, not {self.penalty}")
        if 2 * self.rate * self.penalty >= 1:
            raise TbsrError(
                f"a penalty of {self.penalty:g} would make the means cross in one step; keep the "
                f"step size times the penalty below half the variance, {self.variance / 2:g}"
            )

    def _check_means(self, name: str, means: Pair) -> None:
        for mean in means:
            check_range(name, mean, -REACH * self.sigma, REACH * self.sigma)
        if abs(means[1] - means[0]) < self.sigma / REACH:
            raise TbsrError(
                f"{name} coincide, and so define no classifier; "
                f"put them at least {self.sigma / REACH:g} apart"
            )

    @property
    def sigma(self) -> float:
        return math.sqrt(self.variance)

    @property
    def middle(self) -> float:
        """The point halfway between the classes."""
        return (self.means[0] + self.means[1]) / 2

    @property
    def half_gap(self) -> float:
        """h: the distance from the middle to either class."""
        return (self.means[1] - self.means[0]) / 2

    @property
    def log_odds(self) -> float:
        """L = ln(P_0 / P_1)."""
        return math.log(self.priors[0] / self.priors[1])

    @property
    def rate(self) -> float:
        """The step size in units of the variance, which is all that an update depends on."""
        return self.step_size / self.variance

    @property
    def first_means(self) -> Pair:
        """`start`, or else the classes' means raised by `OFFSET` standard deviations."""
        shift = OFFSET * self.sigma
        return self.start or (self.means[0] + shift, self.means[1] + shift)


@dataclass(frozen=True)
class Simulation:
    """Which learner runs, how often and how long. By default, as in the paper."""

    learner: str = "gpd"
    steps: int = 10_000
    runs: int = 100
    samples: int = 500  # in each run's training set, for the batch learner only
    seed: int = 0

    def __post_init__(self) -> None:
        if self.learner not in LEARNERS:
            raise TbsrError(f"the learner must be {' or '.join(LEARNERS)}, not {self.learner!r}")
        check_count("the number of steps", self.steps, 1, MOST_STEPS)
        check_count("the number of runs", self.runs, 1, MOST_RUNS)
        check_count("the number of samples", self.samples, 1, MOST_HELD)
        check_count("the seed", self.seed, 0, 2**64 - 1)
        held = int(self.runs) * int(self.samples_a_step)
        if held > MOST_HELD:
            raise TbsrError(f"runs times samples is {held:,}; lower it to {MOST_HELD:,} or less")
        if (visits := held * int(self.steps)) > MOST_VISITS:
            factors = "runs times steps" + (" times samples" if self.learner == "batch" else "")
            raise TbsrError(f"{factors} is {visits:,}; lower it to {MOST_VISITS:,} or less")

    @property
    def samples_a_step(self) -> int:
        return self.samples if self.learner == "batch" else 1


def check_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a number outside the range, or NaN."""
    if not low <= value <= high:
        raise TbsrError(f"{name} must lie between {low:g} and {high:g}, unlike {value:g}")


def check_count(name: str, value: int, low: int, high: int) -> None:
    """Refuse anything but a whole number in the range."""
    if not (isinstance(value, Integral) and low <= value <= high):
        raise TbsrError(f"{name} must be a whole number from {low} to {high:,}, not {value}")
