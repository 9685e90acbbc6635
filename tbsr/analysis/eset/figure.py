"""The paper's Figure 3: a column for each run, and a row for each kind of curve."""

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from tbsr.analysis.eset.curves import Curves, Point
from tbsr.analysis.eset.report import run_name
from tbsr.analysis.eset.tokens import Data
from tbsr.pages.plots import COLOURS, panels, picture

#: The rate axis ends this far below the lowest true rate, even if the smoothed rate starts lower.
MARGIN = 5


def draw(data: Data, curves: Curves) -> bytes:
    """A PNG. Panels side by side share their scale, so that the runs can be compared."""
    figure, axes = panels(len(curves), 2)
    above, below = axes[: len(curves)], axes[len(curves) :]
    points = [point for curve in curves.values() for point in curve]
    lowest = min(
        *(min(point.train_rate, point.test_rate) for point in points),
        *(curve[-1].smoothed_rate for curve in curves.values()),
    )
    twins = []
    for (penalty, curve), rates, distances in zip(curves.items(), above, below, strict=True):
        _draw_rates(rates, data, curve, max(lowest - MARGIN, 0))
        rates.set_title(run_name(penalty))
        twins.append(_draw_distances(distances, curve))
    for group, field in ((below, "euclidean"), (twins, "kl")):
        for panel in group:
            panel.set_ylim(0, 1.05 * max(getattr(point, field) for point in points) or 1)
    for panel in axes:
        panel.set_xlabel("pass")
        panel.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
    return picture(figure)


def _draw_rates(axes: Axes, data: Data, curve: list[Point], bottom: float) -> None:
    axes.plot([p.train_rate for p in curve], label=f"train ({len(data.train.labels)} tokens)")
    axes.plot([p.test_rate for p in curve], label=f"test ({len(data.test.labels)} tokens)")
    label = f"smoothed (from {curve[0].smoothed_rate:.1f})"
    axes.plot([p.smoothed_rate for p in curve], "--", label=label)
    axes.set(ylabel="recognition rate (%)", ylim=(bottom, 100 + (100 - bottom) / 30))
    axes.legend(loc="best", fontsize="small")


def _draw_distances(axes: Axes, curve: list[Point]) -> Axes:
    """Draw the Euclidean distance, and KL on a second axis, which is returned."""
    twin = axes.twinx()
    twin.spines["top"].set_visible(False)
    lines = axes.plot([p.euclidean for p in curve], color=COLOURS[6], label="Euclidean (left)")
    lines += twin.plot([p.kl for p in curve], "--", color=COLOURS[3], label="KL (right)")
    axes.set_ylabel("Euclidean distance between models")
    twin.set_ylabel("KL distance between models")
    twin.ticklabel_format(axis="y", scilimits=(-3, 4), useMathText=True)
    twin.legend(handles=lines, loc="lower right", fontsize="small")
    return twin
