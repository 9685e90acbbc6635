"""A comparison, for the terminal."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from tbsr.report.comparison import SYSTEMS, Comparison, SetPair
from tbsr.report.phrasing import p_value, show
from tbsr.report.scored import columns_of
from tbsr.scoring.columns import Column, kind_of
from tbsr.scoring.details import GAP

#: The columns shown on either side of a changed one, and the most that an utterance gets.
CONTEXT, MOST_COLUMNS = 2, 16
_CUT = ("...",) * 3


def comparison_lines(comparison: Comparison, limit: int | None) -> Iterator[str]:
    """With at most `limit` of each set's changed utterances."""
    for label, root in zip(SYSTEMS, comparison.roots, strict=True):
        yield f"{label}: {root}"
    yield ""
    if comparison.differences:
        rows = [
            (name if kind == "setting" else f"{name} ({kind})", show(first), show(second))
            for name, kind, first, second in comparison.differences
        ]
        yield from _table([("What differs", *SYSTEMS), *rows])
    else:
        yield "The settings, the inputs and the code are the same."
    yield from comparison.skipped
    for pair in comparison.sets:
        yield ""
        yield f"{pair.name} (tuned on)" if pair.tuned else pair.name
        yield from (f"  {line}".rstrip() for line in _set_lines(pair, limit))


def _set_lines(pair: SetPair, limit: int | None) -> Iterator[str]:
    if pair.restriction:
        yield pair.restriction
    for rated in pair.by_rate:
        yield from _rate_lines(rated)
    if not pair.changes:
        return
    yield pair.tally
    for name in islice(pair.changes, limit):
        first, second = pair.counts[name]
        yield ""
        yield f"{name}: errors {first.errors} -> {second.errors}"
        columns = [("ref", *SYSTEMS), *_excerpt(columns_of(name, pair.systems))]
        rows = [[word or GAP for word in row] for row in zip(*columns, strict=True)]
        yield from (f"  {line}" for line in _table(rows))
    if limit is not None and len(pair.changes) > limit:
        yield ""
        yield f"and {len(pair.changes) - limit} more; --all lists them, and so does --html"


def _rate_lines(pair: SetPair) -> Iterator[str]:
    for label, total in zip(SYSTEMS, pair.totals, strict=True):
        yield f"{label}  {total.line(pair.rate)}"
    yield from pair.overlaps
    yield f"B - A = {pair.difference:+.2f} points. {pair.verdict}"
    for unit, test in pair.tests.items() if pair.changes else ():
        if test:
            interval = f"95% interval {test.low:+.2f} to {test.high:+.2f}"
            yield f"over {test.units} {unit}s: {interval}, {p_value(test.p)}"
        else:
            yield f"over {unit}s: too few to test"


def _excerpt(columns: Sequence[Column]) -> list[Column]:
    """The columns around those in which the two hypotheses differ."""
    near = {
        place + step
        for place, (_, first, second) in enumerate(columns)
        if kind_of(first, second) != "correct"
        for step in range(-CONTEXT, CONTEXT + 1)
    }
    kept: list[Column] = []
    for shown, places in groupby(range(len(columns)), near.__contains__):
        kept += [columns[place] for place in places] if shown else [_CUT]
    if len(kept) > MOST_COLUMNS:
        kept[MOST_COLUMNS - 1 :] = [] if kept[MOST_COLUMNS - 2] == _CUT else [_CUT]
    return kept


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()
