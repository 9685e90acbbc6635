"""Each figure shows the curves that it names."""

import numpy as np
import pytest

from tbsr.analysis.gaussian.curves import run_study
from tbsr.analysis.gaussian.figures import errors_figure, means_figure, variance_figure
from tbsr.analysis.gaussian.setting import Setting, Simulation


@pytest.mark.parametrize(
    ("draw", "runs", "curves", "levels"),
    [
        (means_figure, 3, ["mean1", "threshold", "mean0"], [1.5]),
        (errors_figure, 3, ["smoothed_error", "true_error"], [0.308538]),
        (variance_figure, 3, ["step_variance", "run_variance"], []),
        (variance_figure, 1, ["step_variance"], []),
    ],
)
def test_theory_is_drawn_over_simulation(draw, runs, curves, levels):
    study = run_study(Setting(), Simulation(steps=5, runs=runs))
    expected = [
        getattr(source, curve) for curve in curves for source in (study.simulated, study.theory)
    ]
    expected += [[level, level] for level in levels]
    lines = [line for axes in draw(study).axes for line in axes.lines]
    for line, values in zip(lines, expected, strict=True):
        np.testing.assert_allclose(line.get_ydata(), values, rtol=1e-5)
