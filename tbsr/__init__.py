"""A template-based speech recogniser with MCE-trained sparse metrics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tbsr.classify.estimator import MCEClassifier
    from tbsr.errors import TbsrError
    from tbsr.explain.explanation import Explanation
    from tbsr.recognizer import Recognizer
    from tbsr.transcript import Transcript

__all__ = ["Explanation", "MCEClassifier", "Recognizer", "TbsrError", "Transcript"]

#: Each is imported when first asked for, so that the command line starts fast.
_HOMES = {
    "Explanation": "tbsr.explain.explanation",
    "MCEClassifier": "tbsr.classify.estimator",
    "Recognizer": "tbsr.recognizer",
    "TbsrError": "tbsr.errors",
    "Transcript": "tbsr.transcript",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tbsr' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
