"""How values are written for a reader, on a page or in the terminal."""

from collections.abc import Mapping
from typing import Any


def show(value: Any) -> str:
    """A setting's value, as ``--set`` takes it."""
    if isinstance(value, list):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def p_value(p: float) -> str:
    return "p < 0.0001" if p < 0.0001 else f"p = {p:#.2g}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def overlap(result: Mapping[str, Any]) -> str:
    """For one set of results.json: what makes its error rate too low, or else nothing."""
    return "; ".join(
        f"{count} of its {result['utterances']} utterances are also in {source}"
        for source, count in result.get("overlap", {}).items()
    )
