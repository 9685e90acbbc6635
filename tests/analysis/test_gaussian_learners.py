"""The learners and extended Baum-Welch, against finite differences and the theory."""

import math
import tracemalloc
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from pytest import approx
from scipy.special import ndtr

from tbsr.analysis.gaussian import ebw
from tbsr.analysis.gaussian.curves import run_study, simulate
from tbsr.analysis.gaussian.learners import Samples, batch, batch_step, draw, gpd, weights
from tbsr.analysis.gaussian.report import curves_csv, summary
from tbsr.analysis.gaussian.setting import Setting, Simulation
from tbsr.errors import TbsrError

MEANS = -0.4, 1.7
PLAIN = Setting((-1, 2.5), variance=2.3, priors=(0.7, 0.3), step_size=0.2, start=MEANS)
PENALISED = replace(PLAIN, penalty=0.05)
SAMPLES = draw(PLAIN, 40, np.random.default_rng(1))


def gradient(function, at):
    return (
        np.array([function(at + nudge) - function(at - nudge) for nudge in 1e-6 * np.eye(2)]) / 2e-6
    )


def loss(samples, means, variances):
    """From the definition: Phi of the rival's log density less that of the sample's own class."""
    first, second = (
        -((samples.values - mean) ** 2 / variance + np.log(variance)) / 2
        for mean, variance in zip(means, variances, strict=True)
    )
    return ndtr(samples.signs * (first - second)).mean()


def descend(setting, means, samples):
    def penalised(at):
        penalty = setting.penalty / 2 * (at[1] - at[0]) ** 2 / setting.variance
        return loss(samples, at, [setting.variance] * 2) + penalty

    return means - setting.step_size * gradient(penalised, means)


def test_gpd_descends_each_samples_loss_in_turn():
    means = np.array(MEANS)
    steps = zip(SAMPLES.values, SAMPLES.signs, gpd(PENALISED, SAMPLES), strict=True)
    for value, sign, learnt in steps:
        means = descend(PENALISED, means, Samples([value], [sign > 0]))
        assert learnt == approx(means, abs=1e-8)


def test_the_batch_learner_descends_the_average_loss():
    means, path = np.array(MEANS), list(batch(PENALISED, SAMPLES, 5))
    assert len(path) == 5
    for learnt in path:
        means = descend(PENALISED, means, SAMPLES)
        assert learnt == approx(means, abs=1e-8)


@pytest.mark.parametrize("learn", [gpd, lambda *given: batch(*given, passes=3)])
def test_runs_side_by_side_do_not_mix(learn):
    samples = draw(PENALISED, (3, 3), np.random.default_rng(2))
    together = np.array(list(learn(PENALISED, samples)))
    for run in range(3):
        alone = Samples(samples.values[run], samples.signs[run] > 0)
        assert together[..., run] == approx(np.array(list(learn(PENALISED, alone))))


@pytest.mark.parametrize(
    ("setting", "simulation"),
    [
        (Setting(), Simulation()),
        (replace(PENALISED, step_size=0.03), Simulation(steps=1000)),
        (Setting(step_size=0.3), Simulation("batch", steps=100, samples=3000)),
    ],
)
def test_simulation_follows_the_theory(setting, simulation):
    _, _, theory, simulated = run_study(setting, simulation)
    for curve in ("mean0", "mean1", "threshold"):
        assert getattr(simulated, curve) == approx(getattr(theory, curve), abs=0.03)
    assert simulated.smoothed_error == approx(theory.smoothed_error, abs=0.002)
    assert simulated.true_error == approx(theory.true_error, abs=0.002)
    assert simulated.step_variance == approx(theory.step_variance, rel=0.05)
    assert simulated.run_variance == approx(theory.run_variance, rel=0.6)


@pytest.mark.parametrize("learner", ["gpd", "batch"])
def test_many_runs_scatter_as_predicted(learner):
    setting = Setting(step_size=0.3, start=(0, 3), penalty=0.002)
    study = run_study(setting, Simulation(learner, steps=30, runs=3000, samples=200))
    assert study.simulated.run_variance == approx(study.theory.run_variance, rel=0.15)


def test_the_seed_alone_decides_the_samples():
    def final(seed, steps=20):
        return simulate(Setting(), Simulation(steps=steps, seed=seed)).mean0[20]

    assert final(1) == final(1, steps=30) != final(2)


def test_memory_does_not_grow_with_the_steps(monkeypatch):
    monkeypatch.setattr("tbsr.analysis.gaussian.curves.POINTS", 10)
    tracemalloc.start()
    curves = simulate(Setting(), Simulation(steps=1001, runs=2000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1001 * 2000 * 8 / 3  # a third of one array of all runs and steps
    assert list(curves.iteration) == [*range(0, 1001, 101), 1001]


def test_ebw_is_the_textbook_update():
    constants = np.array([30.0, 50.0])
    gammas = np.outer([-1, 1], weights(PLAIN, MEANS, SAMPLES))
    totals = gammas.sum(axis=1) + constants
    means = (gammas @ SAMPLES.values + constants * MEANS) / totals
    squares = gammas @ SAMPLES.values**2 + constants * (PLAIN.variance + np.square(MEANS))
    estimate = ebw.reestimate(PLAIN, MEANS, SAMPLES, constants)
    assert estimate.means == approx(means)
    assert estimate.variances == approx(squares / totals - means**2)


def test_ebw_with_the_matching_constants_is_a_gradient_step():
    constants = ebw.matching_constants(PLAIN, MEANS, SAMPLES)
    assert ebw.matching_step_sizes(PLAIN, MEANS, SAMPLES, constants) == approx([0.2, 0.2])
    estimate = ebw.reestimate(PLAIN, MEANS, SAMPLES, constants)
    change = np.array(batch_step(PLAIN, MEANS, SAMPLES))
    assert estimate.means == approx(MEANS + change, abs=1e-12)
    variances = np.full(2, PLAIN.variance)
    slope = gradient(lambda at: loss(SAMPLES, MEANS, at), variances)
    assert ebw.variance_gradient(PLAIN, MEANS, SAMPLES) == approx(slope, abs=1e-9)
    stepped = variances - 2 * PLAIN.variance * PLAIN.step_size * slope
    assert estimate.variances == approx(stepped - change**2, abs=1e-9)


@pytest.mark.parametrize(
    ("constants", "message"),
    [((0, 0), "above"), ((math.nan, 9), "finite"), ((0.4, 0.4), "not positive")],
)
def test_ebw_refuses_constants_that_give_no_gaussian(constants, message):
    with pytest.raises(TbsrError, match=message):
        ebw.reestimate(PLAIN, MEANS, Samples([1.0], [1]), constants)


@pytest.mark.parametrize(
    ("values", "classes"), [([], []), ([1, 2], [0]), ([math.nan], [0]), ([1], [-1]), (1, 1)]
)
def test_bad_samples_are_refused(values, classes):
    with pytest.raises(TbsrError, match="sample"):
        Samples(values, classes)


@pytest.mark.parametrize(
    ("kind", "changes", "message"),
    [
        (Setting, {"means": (1, math.nan)}, "means must lie between"),
        (Setting, {"means": (1, 1)}, "coincide"),
        (Setting, {"means": (2, 1)}, "lower mean"),
        (Setting, {"means": (1, 2, 3)}, "two numbers"),
        (Setting, {"start": (1, 1)}, "starting means coincide"),
        (Setting, {"start": (1, math.inf)}, "starting means must lie"),
        (Setting, {"variance": -1}, "variance"),
        (Setting, {"variance": math.nan}, "variance"),
        (Setting, {"priors": (0.5, 0.6)}, "sum to 1"),
        (Setting, {"priors": (0, 1)}, "priors"),
        (Setting, {"priors": (0.5, math.nan)}, "priors"),
        (Setting, {"step_size": 0}, "step size"),
        (Setting, {"step_size": 1e300}, "step size"),
        (Setting, {"penalty": -1}, "penalty"),
        (Setting, {"penalty": math.nan}, "penalty"),
        (Setting, {"penalty": 50}, "cross"),
        (Simulation, {"learner": "adam"}, "gpd or batch"),
        (Simulation, {"steps": 0}, "steps"),
        (Simulation, {"steps": 2.5}, "whole number"),
        (Simulation, {"runs": 10**9}, "runs"),
        (Simulation, {"seed": -1}, "seed"),
        (Simulation, {"runs": 10**5, "steps": 10**5}, "runs times steps is"),
        (Simulation, {"learner": "batch", "samples": 10**4}, "steps times samples"),
        (Simulation, {"learner": "batch", "samples": 10**5, "steps": 1}, "runs times samples"),
    ],
)
def test_bad_options_are_refused(kind, changes, message):
    with pytest.raises(TbsrError, match=message):
        kind(**changes)


def test_the_summary_says_when_the_step_is_too_large_for_the_theory():
    for step_size, warned in ((0.1, False), (5, True)):
        study = run_study(Setting(step_size=step_size), Simulation(steps=20))
        assert ("scatter too widely" in summary(study)) == warned


@pytest.mark.filterwarnings("error")
def test_the_edges_of_the_allowed_settings_give_finite_results():
    pick = Random(0).choice
    for _ in range(60):
        sigma, rate = pick([1e-14, 1, 1e14]), pick([1e-11, 0.01, 10, 1e5])
        prior = pick([0.5, 0.5 + 1e-15, 0.7, 1e-8])
        setting = Setting(
            (0, sigma * pick([1e-5, 1, 100, 1e5])),
            variance=sigma**2,
            priors=(prior, 1 - prior),
            step_size=rate * sigma**2,
            penalty=pick([0, 1e-300, 1e-3, 0.49]) / rate,
            start=np.multiply(sigma, pick([(0, 1), (1, -1), (0, 2e-6), (-9e5, 9e5), (8e5, 9e5)])),
        )
        simulation = Simulation(pick(["gpd", "batch"]), steps=10, runs=pick([1, 3]), samples=5)
        try:
            study = run_study(setting, simulation)
        except TbsrError as error:
            assert rate > 1 and "diverges" in str(error)
        else:
            text = summary(study) + curves_csv(study)
            assert "nan" not in text and "inf" not in text
