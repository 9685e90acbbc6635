"""The report's plots: tuning, the learning of the metric, and its sparsity."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tbsr.decode.lattices.lattice import Weights
from tbsr.metric.curves import draw
from tbsr.pages.plots import COLOURS, panels, picture
from tbsr.pages.rendering import data_url
from tbsr.runtime.arrays import Bools, Floats
from tbsr.settings.sections import MetricSettings

_WEIGHTS = ("language-model weight", "word penalty", "HMM's share of the cost")


class Plot(NamedTuple):
    """Without an image, the caption says why."""

    title: str
    caption: str
    image: str | None = None


def tuning_plot(
    grid: Sequence[Sequence[float]], chosen: Weights, tuned_on: str, rate: str = "WER"
) -> Plot:
    """A panel for each weight that was tuned. A row of `grid` has the weights, then the rate."""
    title = f"{rate} against the search's weights"
    table = np.array(grid).reshape(-1, len(chosen) + 1)
    points, rates = table[:, :-1], table[:, -1]
    free = [axis for axis, values in enumerate(points.T) if len(set(values)) > 1]
    if not free:
        return Plot(title, "The settings fix all three weights, so nothing was tuned.")
    figure, axes = panels(len(free))
    at_chosen = np.isclose(points, chosen)
    for panel, axis in zip(axes, free, strict=True):
        values = np.unique(points[:, axis])
        line = np.delete(at_chosen, axis, axis=1).all(axis=1)
        best = [rates[points[:, axis] == value].min() for value in values]
        panel.plot(points[line, axis], rates[line], "o-", markersize=4, label="others as chosen")
        if len(free) > 1:
            panel.plot(values, best, "--", label="others at their best")
        panel.axvline(
            chosen[axis], color="black", linestyle=":", label=f"chosen: {chosen[axis]:.3g}"
        )
        panel.set(xlabel=_WEIGHTS[axis], ylabel=f"{rate}, %")
        if np.ptp([*best, *rates[line]]) == 0:  # or the axis would magnify nothing, even below 0
            panel.set_ylim(max(best[0] - 1, -0.05), best[0] + 1)
        panel.legend(fontsize="small")
    caption = (
        f"On the lattices of {tuned_on}. The choice follows the {rate} averaged over nearby"
        " weights, so it need not be the lowest point."
    )
    return Plot(title, caption, _image(figure))


def learning_plot(
    curve: Mapping[str, Floats] | None, settings: MetricSettings, tuned_on: str, rate: str = "WER"
) -> Plot:
    title = "MCE learning curves"
    if curve is None:
        return Plot(title, f"With metric.kind = {settings.kind}, MCE does not train the metric.")
    figure, axes = panels(2)
    draw(curve, axes)
    for panel in axes:
        panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    wrong = {"confusions": "frames with the wrong phone", "classes": "queries in the wrong class"}
    caption = (
        f"The training error is the share of {wrong[settings.rivals]} in each step's batch. The"
        f" held-out error is the {rate} of the templates alone on {tuned_on}; its lowest"
        " checkpoint is kept. A flat held-out error at a growing distance means that the metric is"
        " drifting."
    )
    return Plot(title, caption, _image(figure))


def sparsity_plot(mask: Bools) -> Plot:
    """`mask` is (classes, D, D): where each class's matrix has a weight."""
    title, (classes, size, _) = "Sparsity of the metrics", mask.shape
    about = f"Each of the {classes:,} classes has a matrix of {size} by {size}"
    pairs = (mask.sum(axis=(1, 2)) - size) // 2
    if not pairs.any():
        return Plot(title, f"{about}, with weights on the diagonal only.")
    figure, (spread, shares, one) = panels(3)
    possible = size * (size - 1) // 2
    spread.hist(pairs, bins=min(possible, 30), range=(0, possible), color=COLOURS[0], rwidth=0.9)
    spread.set(xlabel=f"pairs of features with a weight, of {possible}", ylabel="classes")
    spread.yaxis.set_major_locator(MaxNLocator(integer=True))
    style = {"cmap": "Blues", "vmin": 0, "vmax": 100, "interpolation": "nearest"}
    image = shares.imshow(100 * mask.mean(axis=0), **style)  # type: ignore[arg-type]
    figure.colorbar(image, label="% of the classes with a weight")
    one.imshow(100 * mask[np.argsort(pairs)[classes // 2]], **style)  # type: ignore[arg-type]
    for panel, label in ((shares, "all classes"), (one, "the median class")):
        panel.set(xlabel=f"feature, in {label}", ylabel="feature")
        panel.grid(False)
    caption = (
        f"{about}, in which {100 * mask.mean():.0f}% of the weights are kept on average."
        " A pair of features keeps its weight if their correlation passes metric.threshold."
    )
    return Plot(title, caption, _image(figure))


def _image(figure: Figure) -> str:
    """As vectors, which stay sharp on any screen."""
    return data_url(picture(figure, "svg", {"Date": None}), "image/svg+xml")
