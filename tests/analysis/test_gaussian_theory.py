"""The closed forms, against reference values, numerical integration and finite differences."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import ndtr

from tbsr.analysis.gaussian import convergence, error_rates
from tbsr.analysis.gaussian.curves import predict
from tbsr.analysis.gaussian.regulariser import penalty_for_gap, settled_gap
from tbsr.analysis.gaussian.setting import Setting, Simulation
from tbsr.analysis.gaussian.theory import expected_path, expected_step
from tbsr.errors import TbsrError

PAPER = Setting()
ODD = Setting((-1, 2.5), variance=2.3, priors=(0.7, 0.3), step_size=0.2, penalty=0.02)
#: In either order, and with the threshold between the classes or not.
MEANS = [(-0.4, 1.7), (2.0, 0.5), (3.0, 7.0)]


def path(setting, steps):
    """(steps + 1, 2)"""
    return np.array([state.means for state in expected_path(setting, Simulation(steps=steps))])


def expectation(setting, means, function, cells=4000):
    """E function(x, y, d) by the midpoint rule, with the threshold on an edge between cells."""
    width = 40 / cells
    x = sum(means) / 2 + width * (np.arange(cells) - cells / 2 + 0.5)
    total = 0
    for i, (mean, prior) in enumerate(zip(setting.means, setting.priors, strict=True)):
        d = ((x - means[i]) ** 2 - (x - means[1 - i]) ** 2) / (2 * setting.variance)
        density = phi((x - mean) / setting.sigma) / setting.sigma
        total += prior * width * density @ function(x, 2 * i - 1, d)
    return total


def phi(z):
    return np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)


def test_the_papers_example():
    reference = {
        0: (1.500000, 2.500000, 2.000000, 0.369875, 0.329328, 1.9473e-6, 0),
        1000: (0.986105, 2.646512, 1.816308, 0.339835, 0.317145, 3.7089e-6, 2.0005e-3),
        3000: (0.444532, 2.732748, 1.588640, 0.323961, 0.309228, 5.4687e-6, 3.7138e-3),
        10000: (-0.122113, 3.123069, 1.500478, 0.316386, 0.308538, 7.9175e-6, 5.0225e-3),
    }
    curves = predict(PAPER, Simulation())
    rows = {row[0]: row[1:4] + row[5:] for row in zip(*curves, strict=True)}
    for step, row in reference.items():
        assert rows[step][:5] == approx(row[:5], abs=6e-7)
        assert rows[step][5:] == approx(row[5:], rel=3e-5)
    assert error_rates.bayes_error(PAPER) == approx(0.308538, abs=6e-7)
    assert (np.diff(curves.gap) > 0).all()
    assert (curves.smoothed_error > curves.true_error).all()


@pytest.mark.parametrize("means", MEANS)
def test_errors_and_steps_are_their_integrals(means):
    smoothed = expectation(ODD, means, lambda x, y, d: ndtr(d))
    assert error_rates.smoothed_error(ODD, means) == approx(smoothed, abs=1e-12)
    true = expectation(ODD, means, lambda x, y, d: d > 0)
    assert error_rates.true_error(ODD, means) == approx(true, abs=1e-6)

    def change(k, x, y, d):
        pull = y * phi(d) * (x - means[k]) - ODD.penalty * (means[1] - means[0])
        return ODD.step_size * (2 * k - 1) * pull / ODD.variance

    def shift(*sample):
        return (change(0, *sample) + change(1, *sample)) / 2

    step = expected_step(ODD, means)
    for k in (0, 1):
        assert step.means[k] == approx(expectation(ODD, means, lambda *s, k=k: change(k, *s)))
    assert step.threshold == approx(expectation(ODD, means, shift))
    spread = expectation(ODD, means, lambda *s: (shift(*s) - step.threshold) ** 2)
    assert step.variance == approx(spread)


@pytest.mark.parametrize("means", MEANS)
def test_the_expected_step_descends_the_penalised_error(means):
    def loss(at):
        penalty = ODD.penalty / 2 * (at[1] - at[0]) ** 2 / ODD.variance
        return error_rates.smoothed_error(ODD, at) + penalty

    step = expected_step(ODD, means)
    gradient = (
        np.array([loss(means + nudge) - loss(means - nudge) for nudge in 1e-6 * np.eye(2)]) / 2e-6
    )
    assert step.means == approx(-ODD.step_size * gradient, abs=1e-9)
    above, below = (expected_step(ODD, np.add(means, nudge)).threshold for nudge in (1e-6, -1e-6))
    assert step.carry == approx(1 + (above - below) / 2e-6, abs=1e-9)


def test_the_iteration_estimate_is_a_time_scale():
    assert round(convergence.iteration_estimate(PAPER)) == 2836
    offsets = path(PAPER, 7000).mean(axis=1) - 1.5
    firsts = [np.argmax(offsets <= 0.5 * share) for share in (1 / math.e, 0.1, 0.01)]
    assert firsts == [1904, 3817, 6941]
    scaled = Setting((13, 16), variance=9, step_size=0.09)
    assert round(convergence.iteration_estimate(scaled)) == 2836
    assert convergence.iteration_estimate(Setting(start=(2, 1))) is None


def test_under_the_condition_each_step_removes_at_most_rho_of_the_offset():
    setting = Setting((0, 0.4), variance=2, start=(0.1, 0.6))
    setting = replace(setting, step_size=0.99 * convergence.step_size_limit(setting))
    assert not convergence.unmet_conditions(setting)
    assert convergence.contraction(setting, 1e6) == approx(0.99)
    means = path(setting, 8)
    offsets = means.mean(axis=1) - setting.middle
    removed = 1 - offsets[1:] / offsets[:-1]
    rho = np.array([convergence.contraction(setting, gap) for gap in np.diff(means)[:-1, 0]])
    assert ((0.95 * rho < removed) & (removed <= rho)).all()


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"priors": (0.7, 0.3)}, "unequal"),
        ({"start": (2, 1)}, "wrong order"),
        ({"start": (0, 1.9)}, "outside"),
        ({"step_size": 10.1}, "not below 10.03"),
    ],
)
def test_each_unmet_condition_is_named(changes, reason):
    (unmet,) = convergence.unmet_conditions(Setting(**changes))
    assert reason in unmet


def test_rounding_does_not_push_the_start_over_the_edge():
    for low in np.arange(-30, 30) / 10:
        assert not convergence.unmet_conditions(Setting((low, low + 1)))


def test_unequal_priors_bias_the_threshold_until_the_means_drift():
    setting = Setting(priors=(0.7, 0.3))
    assert error_rates.bayes_threshold(setting) == approx(2.3473, abs=1e-4)
    assert path(setting, 30000)[[10000, 30000]].mean(axis=1) == approx([2.4553, 2.4052], abs=1e-4)


def test_the_bayes_and_resting_thresholds_are_the_minima():
    thresholds = np.linspace(0, 4, 4001)
    means = thresholds - 0.75, thresholds + 0.75
    true, smoothed = error_rates.true_error(ODD, means), error_rates.smoothed_error(ODD, means)
    assert error_rates.bayes_error(ODD) == approx(true.min())
    assert error_rates.bayes_threshold(ODD) == approx(thresholds[true.argmin()], abs=1e-3)
    resting = error_rates.resting_threshold(ODD, 1.5)
    assert resting == approx(thresholds[smoothed.argmin()], abs=1e-3)
    with pytest.raises(TbsrError, match="above 0"):
        error_rates.resting_threshold(ODD, 0)


def test_a_wider_gap_can_calm_well_separated_classes():
    narrow, wide = (expected_step(Setting((-3, 3)), (-g / 2, g / 2)).variance for g in (0.5, 1.6))
    assert 1 - wide / narrow == approx(0.47, abs=0.005)


def test_the_penalties_of_the_papers_example():
    assert penalty_for_gap(PAPER, 1) == approx(0.06625, abs=1e-5)
    assert settled_gap(Setting(penalty=0.02)) == approx(1.519, abs=1e-3)
    assert settled_gap(PAPER) == math.inf


@pytest.mark.parametrize("priors", [(0.5, 0.5), (0.7, 0.3)])
def test_the_recursion_settles_at_the_gap_asked_for(priors):
    setting = replace(ODD, priors=priors, step_size=1)
    setting = replace(setting, penalty=penalty_for_gap(setting, 2.5))
    assert settled_gap(setting) == approx(2.5)
    threshold = error_rates.resting_threshold(setting, 2.5)
    assert path(setting, 2000)[-1] == approx([threshold - 1.25, threshold + 1.25])


def test_with_unequal_priors_a_narrow_gap_cannot_be_held():
    setting = Setting(priors=(0.7, 0.3), step_size=1)
    with pytest.raises(TbsrError, match=r"above 0\.6181"):
        penalty_for_gap(setting, 0.5)
    strongest = penalty_for_gap(setting, 0.62)
    weaker, stronger = (replace(setting, penalty=factor * strongest) for factor in (0.95, 1.05))
    assert np.diff(path(weaker, 10000)[-1]) == approx(settled_gap(weaker), abs=1e-3)
    assert settled_gap(stronger) == 0
    assert np.diff(path(stronger, 10000)[-1]) < 0.6


@pytest.mark.parametrize("gap", [0, -1, math.nan, math.inf])
def test_a_gap_to_hold_must_be_positive_and_finite(gap):
    with pytest.raises(TbsrError, match="gap to hold"):
        penalty_for_gap(PAPER, gap)


def test_a_diverging_step_is_refused():
    with pytest.raises(TbsrError, match="lower the step size"):
        predict(Setting(step_size=100, start=(1, 2)), Simulation())
