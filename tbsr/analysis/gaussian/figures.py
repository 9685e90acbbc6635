"""The paper's Figures 1 and 2, and the threshold's variance: theory drawn over simulation."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from tbsr.analysis.gaussian.curves import Study
from tbsr.analysis.gaussian.error_rates import bayes_error, bayes_threshold
from tbsr.pages.plots import COLOURS, panels

PALE = 0.35  # the opacity of a simulated curve


def means_figure(study: Study) -> Figure:
    """The learnt means and the threshold between them: the paper's Figure 1."""
    figure, (axes,) = panels()
    _draw(axes, study, {"mean1": "class 1", "threshold": "threshold", "mean0": "class 0"})
    _level(axes, bayes_threshold(study.setting), "Bayes threshold")
    axes.set(title="The learnt means", ylabel="value")
    _legend(figure, axes)
    return figure


def errors_figure(study: Study) -> Figure:
    """The smoothed, true and Bayes errors: the paper's Figure 2."""
    figure, (axes,) = panels()
    _draw(axes, study, {"smoothed_error": "smoothed error", "true_error": "true error"})
    _level(axes, bayes_error(study.setting), "Bayes error")
    axes.set(title="The errors", ylabel="error rate")
    _legend(figure, axes)
    return figure


def variance_figure(study: Study) -> Figure:
    """The threshold's variance in one step and, if there are several runs, across them."""
    titles = {"step_variance": "in one step"}
    if study.simulation.runs > 1:
        titles["run_variance"] = "across runs"
    figure, all_axes = panels(len(titles))
    for axes, (curve, title) in zip(all_axes, titles.items(), strict=True):
        _draw(axes, study, {curve: ""})
        top = 1.05 * axes.get_ylim()[1]
        axes.set(title=f"Variance {title}", ylabel="variance of the threshold", ylim=(0, top))
        axes.ticklabel_format(axis="y", scilimits=(-2, 3), useMathText=True)
    _legend(figure, all_axes[0])
    return figure


def _draw(axes: Axes, study: Study, labels: dict[str, str]) -> None:
    steps = study.theory.iteration
    for (curve, label), colour in zip(labels.items(), COLOURS, strict=False):
        axes.plot(steps, getattr(study.simulated, curve), color=colour, linewidth=4, alpha=PALE)
        axes.plot(steps, getattr(study.theory, curve), color=colour, linewidth=1.2, label=label)
    axes.set(xlabel="iteration" if study.simulation.learner == "gpd" else "pass", xmargin=0)
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))


def _level(axes: Axes, value: float, label: str) -> None:
    axes.axhline(value, color="black", linestyle=":", linewidth=1, label=label)


def _legend(figure: Figure, axes: Axes) -> None:
    """It goes below the axes, since the options can put the curves anywhere within them."""
    handles = axes.get_legend_handles_labels()[0]
    if len(handles) % 2:  # columns are of two entries, and the last two belong together
        handles.append(Line2D([], [], linestyle="", label=" "))
    handles += [
        Line2D([], [], color="black", linewidth=1.2, label="theory"),
        Line2D([], [], color="black", linewidth=4, alpha=PALE, label="simulation"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False, fontsize=9)
