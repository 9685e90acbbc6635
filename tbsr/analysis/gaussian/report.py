"""What a study prints, and the files that it writes."""

from pathlib import Path

import numpy as np

from tbsr.analysis.gaussian.convergence import (
    iteration_estimate,
    step_size_limit,
    unmet_conditions,
)
from tbsr.analysis.gaussian.curves import Curves, Study
from tbsr.analysis.gaussian.error_rates import bayes_error, bayes_threshold, resting_threshold
from tbsr.analysis.gaussian.figures import errors_figure, means_figure, variance_figure
from tbsr.analysis.gaussian.regulariser import settled_gap
from tbsr.analysis.gaussian.setting import Setting
from tbsr.pages.plots import picture
from tbsr.runtime.outputs import Ledger

#: The iteration estimate that the paper gives for its example.
PUBLISHED_ESTIMATE = 2915
FIGURES = {"means.png": means_figure, "errors.png": errors_figure, "variance.png": variance_figure}
LABELS = {
    "mean0": "mean of class 0",
    "mean1": "mean of class 1",
    "threshold": "threshold",
    "gap": "gap",
    "smoothed_error": "smoothed error",
    "true_error": "true error",
    "step_variance": "variance in one step",
    "run_variance": "variance across runs",
}


def summary(study: Study) -> str:
    """What the theory says of the setting, then where theory and simulation end."""
    setting = study.setting
    lines = [
        f"Iteration estimate: {_estimate(setting)}",
        f"Convergence condition: {_condition(setting)}",
        f"Bayes error: {bayes_error(setting):.6g}, at the threshold {bayes_threshold(setting):.6g}",
        f"Penalty: {_penalty(setting)}",
        "",
        f"{f'after step {study.simulation.steps}':<22}{'theory':>13}{'simulation':>13}",
    ]
    for curve, label in LABELS.items():
        if curve == "run_variance" and study.simulation.runs == 1:
            continue
        ends = getattr(study.theory, curve)[-1], getattr(study.simulated, curve)[-1]
        style = "13.3e" if curve.endswith("variance") else "#13.6g"
        lines.append(f"{label:<22}{ends[0]:{style}}{ends[1]:{style}}")
    if study.theory.run_variance.max() > setting.variance / 4:
        cure = "lower the step size" + " or add samples" * (study.simulation.learner == "batch")
        lines += ["", f"The runs scatter too widely for the theory to describe them; {cure}."]
    return "\n".join(lines)


def curves_csv(study: Study) -> str:
    """A row for each point, with each curve's theory and simulation side by side."""
    columns = {"iteration": study.theory.iteration}
    for curve in Curves._fields[1:]:
        columns[f"{curve}_theory"] = getattr(study.theory, curve)
        columns[f"{curve}_simulated"] = getattr(study.simulated, curve)
    columns["bayes_error"] = np.full(len(study.theory.iteration), bayes_error(study.setting))
    rows = ([f"{value:.12g}" for value in row] for row in zip(*columns.values(), strict=True))
    return "".join(",".join(row) + "\n" for row in (columns, *rows))


def write_study(study: Study, folder: Path) -> list[str]:
    """Write the curves and the figures, sparing the user's own files, and return their names."""
    files = {"curves.csv": curves_csv(study).encode()}
    for name, draw in FIGURES.items():
        files[name] = picture(draw(study))
    Ledger(folder, "gaussian").write_all(files)
    return list(files)


def _estimate(setting: Setting) -> str:
    estimate = iteration_estimate(setting)
    if estimate is None:
        return "none, since the starting means are in the wrong order"
    text = f"{estimate:.0f}" if 10 <= estimate < 1e9 else f"{estimate:.2g}"
    if unmet_conditions(setting):
        return f"{text} (it assumes the convergence condition)"
    example = Setting()
    if setting in (example, Setting(start=example.first_means)):
        return f"{text} (the paper prints {PUBLISHED_ESTIMATE} for this example)"
    return text


def _condition(setting: Setting) -> str:
    if unmet := unmet_conditions(setting):
        return f"does not hold ({'; '.join(unmet)})"
    return f"holds (for step sizes below {step_size_limit(setting):.4g})"


def _penalty(setting: Setting) -> str:
    if not setting.penalty:
        return "none, so nothing stops the means from drifting apart"
    if not (gap := settled_gap(setting)):
        return f"{setting.penalty:.4g}, which is too strong to hold any gap with these priors"
    return (
        f"{setting.penalty:.4g}, which balances the drift at a gap of {gap:.4g} "
        f"and a threshold of {resting_threshold(setting, gap):.6g}"
    )
