"""The curves that show what MCE does to a metric, and when it starts to drift.

Once the true error is as low as it will go, the smoothed loss still falls as the parameters move
on (Afify, Li and Jiang, 2007). So drift shows as a flat held-out error at a growing distance.
"""

from collections.abc import Mapping, Sequence
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tbsr.runtime.arrays import Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Point(NamedTuple):
    """The metric after so many steps. Errors are shares of 1, and NaN where not measured."""

    step: int
    distance: float  # from the start
    loss: float = nan  # the smoothed error on the next step's batch
    training_error: float = nan  # the true error on that batch
    held_out_error: float = nan


def distance_from(start: Floats, matrices: Floats) -> float:
    """The size of the change in the matrices, over their size at the start."""
    return float(np.linalg.norm(matrices - start) / np.linalg.norm(start))


def columns(points: Sequence[Point]) -> dict[str, Floats]:
    return {name: np.array([getattr(point, name) for point in points]) for name in Point._fields}


def write_curve(path: Path, points: Sequence[Point]) -> None:
    np.savetxt(path, np.array(points), "%.6g", ",", header=",".join(Point._fields), comments="")


def read_curve(path: Path) -> dict[str, Floats]:
    table = np.loadtxt(path, delimiter=",", skiprows=1, ndmin=2)
    return dict(zip(Point._fields, table.T, strict=True))


def draw(curve: Mapping[str, Floats], axes: Sequence["Axes"]) -> None:
    """The errors on the first axes, and the distance on the second."""
    errors, distance = axes
    for name, label, style in (
        ("loss", "smoothed loss", "-"),
        ("training_error", "training error", "-"),
        ("held_out_error", "held-out error", "o-"),
    ):
        values = np.array(curve[name], float)
        if (known := ~np.isnan(values)).any():
            errors.plot(np.array(curve["step"])[known], 100 * values[known], style, label=label)
    errors.set(xlabel="MCE step", ylabel="%", ylim=(0, None))
    if errors.lines:
        errors.legend()
    distance.plot(curve["step"], curve["distance"])
    distance.set(xlabel="MCE step", ylabel="distance from the start")
