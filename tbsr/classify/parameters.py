"""What the estimator's parameters may be, and how large a problem."""

from collections.abc import Mapping
from math import inf
from numbers import Integral, Real
from typing import Any, Literal, get_args

import numpy as np

Distance = Literal[
    "euclidean", "mahalanobis", "class-mahalanobis", "mce-diagonal", "mce-sparse", "mce-full"
]

MOST_CLASSES = 1000
#: In all the matrices together.
MOST_WEIGHTS = 20_000_000

#: The values that a parameter may take by name.
CHOICES: dict[str, tuple[Any, ...]] = {
    "distance": get_args(Distance),
    "decorrelation": ("auto", "mce", "lda", "pca", None),
    "pattern": ("blocks", "pairs"),
    "standardize": (True, False),
    "unskew": (True, False),
    "edit": (True, False),
    "threshold": ("auto",),
    "n_components": (None,),
    "n_max": (None,),
    "max_block": (None,),
    "eta": (None,),
}
#: And the numbers.
RANGES: dict[str, tuple[type, float, float]] = {
    "n_neighbors": (Integral, 1, inf),
    "n_components": (Integral, 1, inf),
    "threshold": (Real, 0, 1),
    "n_max": (Integral, 0, inf),
    "max_block": (Integral, 1, inf),
    "shrinkage": (Real, 0, 1),
    "temperature": (Real, 0, 100),
    "xi": (Real, 1e-3, 1e6),
    "eta": (Real, 1e-3, inf),
    "max_iter": (Integral, 0, inf),
    "learning_rate": (Real, 0, 1),
    "alpha": (Real, 0, 1e9),
    "validation_fraction": (Real, 0, 0.5),
}


def check_parameters(parameters: Mapping[str, Any]) -> None:
    for name in sorted({*CHOICES, *RANGES}):
        value, choices = parameters[name], CHOICES.get(name, ())
        if isinstance(value, str | bool | np.bool_ | None) and value in choices:
            continue
        allowed = [*map(repr, choices)]
        if name in RANGES:
            kind, low, high = RANGES[name]
            if isinstance(value, kind) and low <= parameters[name] <= high:
                continue
            number = "a whole number" if kind is Integral else "a number"
            allowed.append(f"{number} from {low:g} {'up' if high == inf else f'to {high:g}'}")
        raise ValueError(f"{name} must be {' or '.join(allowed)}, not {value!r}")


def idle_parameters(parameters: Mapping[str, Any]) -> dict[str, str]:
    """Those that can have no effect beside the others, each with what it needs."""
    distance, automatic = parameters["distance"], parameters["threshold"] == "auto"
    training = "temperature xi eta max_iter learning_rate alpha validation_fraction unskew edit"
    needs = [
        ("n_max", automatic, "threshold=auto"),
        ("pattern max_block", not automatic, "a fixed threshold"),
        ("threshold n_max pattern max_block", distance == "mce-sparse", "distance=mce-sparse"),
        ("edit", parameters["n_neighbors"] == 1, "n_neighbors=1"),
        ("unskew", parameters["standardize"], "standardize=true"),
        (training, str(distance).startswith("mce"), "a trained distance, such as mce-sparse"),
    ]
    return {name: need for names, met, need in needs if not met for name in names.split()}


def check_size(classes: int, features: int, dimensions: int, rows: int) -> None:
    """Refuse, before any work, what would fill the memory."""
    if not 2 <= classes <= MOST_CLASSES:
        raise ValueError(f"y has {classes} class(es), and must have 2 to {MOST_CLASSES}")
    if classes * dimensions**2 > MOST_WEIGHTS or min(features, rows) ** 2 > MOST_WEIGHTS:
        raise ValueError(
            f"{classes} matrices over {dimensions} dimensions, from {features} features, are too "
            f"large: there may be {MOST_WEIGHTS:,} weights; lower n_components, or drop features"
        )
