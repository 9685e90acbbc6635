"""A template-based speech recogniser with MCE-trained sparse metrics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tbsr.classify.estimator import MCEClassifier

__all__ = ["MCEClassifier"]

#: Each is imported when first asked for, so that the command line starts fast.
_HOMES = {"MCEClassifier": "tbsr.classify.estimator"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tbsr' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
