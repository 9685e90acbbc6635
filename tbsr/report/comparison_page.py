"""A comparison, as a page."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from tbsr.pages.rendering import render
from tbsr.report import phrasing
from tbsr.report.comparison import SYSTEMS, Comparison, SetPair
from tbsr.report.scored import columns_of, find_clips, utterance_data
from tbsr.report.scores import WORDS


def comparison_page(comparison: Comparison, page: Path) -> str:
    """It links to the experiments' clips from where it will lie."""
    sets = [_set_data(pair, comparison.roots, page) for pair in comparison.sets]
    data = {"unit": WORDS._asdict(), "systems": SYSTEMS, "sets": sets}
    return render("comparison.html", phrasing=phrasing, comparison=comparison, data=data)


def _set_data(pair: SetPair, roots: tuple[Path, Path], page: Path) -> dict[str, Any]:
    first, second = (
        find_clips(root / "details" / pair.name, system.refs, page)
        for root, system in zip(roots, pair.systems, strict=True)
    )
    systems = [replace(pair.systems[0], clips=second | first), pair.systems[1]]
    utterances = [
        {
            **utterance_data(name, systems, columns_of(name, systems)),
            "changed": name in pair.changes,
        }
        for name in pair.counts
    ]
    return {"name": pair.name, "tuned": pair.tuned, "utterances": utterances}
