"""The learning curves, from the theory and from simulated runs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from tbsr.analysis.gaussian.error_rates import Means, Values, smoothed_error, true_error
from tbsr.analysis.gaussian.learners import draw, gpd_steps, simulated_path
from tbsr.analysis.gaussian.setting import Setting, Simulation
from tbsr.analysis.gaussian.theory import expected_path

Item = TypeVar("Item")

#: A curve has at most this many points after the start.
POINTS = 500
#: Trial steps, shared among the runs, measure the variance of a step to about 1%. The same
#: samples serve at every point, since drawing them costs more than trying them.
TRIALS = 10_000


class Curves(NamedTuple):
    """Each is (points,). Simulated curves are averages over the runs."""

    iteration: NDArray[np.float64]  # the number of steps made
    mean0: NDArray[np.float64]
    mean1: NDArray[np.float64]
    threshold: NDArray[np.float64]
    gap: NDArray[np.float64]
    smoothed_error: NDArray[np.float64]
    true_error: NDArray[np.float64]
    step_variance: NDArray[np.float64]  # of the threshold's next change, given the means
    run_variance: NDArray[np.float64]  # of the threshold across runs; 0 if there is only one


class Study(NamedTuple):
    setting: Setting
    simulation: Simulation
    theory: Curves
    simulated: Curves


def run_study(setting: Setting, simulation: Simulation) -> Study:
    """Both sets of curves, at the same iterations."""
    return Study(setting, simulation, predict(setting, simulation), simulate(setting, simulation))


def predict(setting: Setting, simulation: Simulation) -> Curves:
    """The curves of the difference equations."""
    rows = [
        (done, *_measures(setting, state.means), state.step_variance, state.run_variance)
        for done, state in _points(expected_path(setting, simulation), simulation.steps)
    ]
    return Curves(*np.array(rows).T)


def simulate(setting: Setting, simulation: Simulation) -> Curves:
    """The curves of the learner itself. A run's errors are the exact ones of its means."""
    runs = simulation.runs
    random = np.random.default_rng(simulation.seed).spawn(1)[0]  # not the learner's stream
    trials = draw(setting, (runs, max(TRIALS // runs, 2)), random)
    rows = []
    for done, means in _points(simulated_path(setting, simulation), simulation.steps):
        tried = gpd_steps(setting, means, trials)
        by_step = np.var((tried[0] + tried[1]) / 2, axis=1, ddof=1).mean()
        by_run = np.var((means[0] + means[1]) / 2, ddof=1) if runs > 1 and done else 0.0
        averages = np.mean(np.array(_measures(setting, means)), axis=1)
        rows.append((done, *averages, by_step / simulation.samples_a_step, by_run))
    return Curves(*np.array(rows).T)


def _measures(setting: Setting, means: Means) -> tuple[Values, ...]:
    threshold, gap = (means[0] + means[1]) / 2, means[1] - means[0]
    return *means, threshold, gap, smoothed_error(setting, means), true_error(setting, means)


def _points(path: Iterable[Item], steps: int) -> Iterator[tuple[int, Item]]:
    """Evenly spaced states of a path, and its last, with their numbers."""
    every = -(-steps // POINTS)
    return ((done, means) for done, means in enumerate(path) if done % every == 0 or done == steps)
