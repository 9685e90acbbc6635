"""Finding the table in a text file: its separator, its header and its rows.

The csv module splits the lines. Its Sniffer took the wrong separator in 137 of 300 made-up tables
with titles and decimal commas, and CleverCSV takes the spaces around padded cells for it.
"""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, zip_longest
from pathlib import Path
from statistics import mean, mode
from typing import NamedTuple

from tbsr.classify.cells import NO_NUMBER, Column, is_number, mostly_numbers, number
from tbsr.errors import FileError
from tbsr.text.reading import read_text
from tbsr.text.words import fold

#: In order of preference. The last stands for any run of spaces and tabs.
SEPARATORS = "\t;|, "
#: How many rows the layout is judged by.
SAMPLE = 200
TOTALS = ("total", "totals", "grand total", "sum", "mean", "average")
_OPEN_QUOTE = 'a quote (") opens here and is not closed; close or remove it'


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def reach(self) -> int:
        """The length without empty cells at the end."""
        return len(self.cells) - next(i for i, cell in enumerate(reversed(self.cells)) if cell)


def read_columns(path: Path, header: bool | None, notes: list[str]) -> tuple[list[Column], str]:
    """The columns and their separator. `notes` is told of the lines that are passed over."""
    rows, separator = _read_rows(path)
    width = mode(row.reach for row in rows[-SAMPLE:] if row.reach > 1)
    kinds = _Kinds(rows, width)
    start = _first_row(rows, width, kinds)
    top, skipped, rows = rows[start], rows[:start], rows[start:]
    if kinds.is_header(path, top) if header is None else header:
        rows = [row for row in rows if row.cells != top.cells]  # joined files repeat it
        names = [" ".join(cell.split()) for cell in top.cells]
        if len(names) == width - 1 and _named_rows(rows):
            names.insert(0, "")
        if rows and kinds.are_units(rows[0]):
            skipped.append(rows.pop(0))
        width = max(top.reach, min(width, len(names)))
    else:
        notes.append(f"line {top.line} is data, not a header, so the columns go by number")
        names, width = [], mode(len(row.cells) for row in rows[:SAMPLE])

    remarks = [row for row in rows if _is_remark(row, width)]
    if rows and _is_total(rows):
        remarks.append(rows[-1])
    if passed := {row.line for row in skipped + remarks}:
        notes.append(f"passed over titles, units, remarks or totals: {some_lines(sorted(passed))}")
        rows = [row for row in rows if row.line not in passed]
    if not rows:
        raise FileError(path, None, "there are no rows under the header; add one for each example")
    for row in rows:
        if len(row.cells) < width or any(row.cells[width:]):
            count = len(row.cells) if len(row.cells) < width else row.reach
            problem = f"{separator.join(row.cells)[:60]!r} has {count} cells, not {width}"
            cure = f"give each column one cell, and quote those that contain {separator!r}"
            raise FileError(path, row.line, f"{problem}; {cure}")

    lines = [row.line for row in rows]
    columns = islice(zip(*(row.cells for row in rows), strict=False), width)
    return [
        Column(path, position, name or str(position), cells, lines)
        for position, (name, cells) in enumerate(zip_longest(names[:width], columns), start=1)
        if name or any(cells)
    ], separator


def some_lines(lines: Sequence[int]) -> str:
    more = f" and {len(lines) - 5} more" * (len(lines) > 5)
    return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines[:5]))}{more}"


def _read_rows(path: Path) -> tuple[list[Row], str]:
    lines = read_text(path).replace("\N{ZERO WIDTH NO-BREAK SPACE}", "").split("\n")
    if declared := re.match(r'"?sep=(.)', lines[0], re.IGNORECASE):
        separator, lines[0] = declared[1], ""
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fitness(path, lines, candidate))
    rows = list(_split(path, lines, separator))
    if not any(row.reach > 1 for row in rows[-SAMPLE:]):
        cure = "give a row for each example, with commas between its features and its class"
        raise FileError(path, None, f"there is no table of two or more columns here; {cure}")
    return rows, separator


def _split(path: Path, lines: list[str], separator: str) -> Iterator[Row]:
    """The rows that are not empty."""
    source = (" ".join(line.split()) for line in lines) if separator == " " else lines
    reader = csv.reader(
        (f"{text}\n" for text in source), delimiter=separator, skipinitialspace=True
    )
    line = 1
    try:
        for cells in reader:
            if reader.line_num > line and _swallows_rows(cells, separator):
                raise FileError(path, line, _OPEN_QUOTE)
            if any(cells := list(map(str.strip, cells))):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error:  # a cell of over 128 KiB
        raise FileError(path, line, _OPEN_QUOTE) from None


def _swallows_rows(cells: list[str], separator: str) -> bool:
    """Whether a cell of several lines has rows of the table in it, and not just a line break."""
    inner = (part for cell in cells for part in cell.split("\n")[1:])
    return any(part.count(separator) >= max(1, len(cells) - 1) for part in inner)


def _fitness(path: Path, lines: list[str], separator: str) -> float:
    """How well a separator gives rows of one length, of cells that have no other in them."""
    sample = [line for line in lines[:SAMPLE] if line.strip()]
    rows = [row.cells for line in sample for row in _split(path, [line], separator)]
    split = [row for row in rows if len(row) > 1]
    if 2 * len(split) <= len(rows):
        return -1
    others = set(SEPARATORS) - {separator, " "}

    def is_whole(cell: str) -> bool:
        words = cell.split()
        spaced_numbers = len(words) > 1 and all(map(is_number, words))
        return (others.isdisjoint(cell) and not spaced_numbers) or is_number(cell)

    share = mean(is_whole(cell) for row in split for cell in row[:20])
    if separator == " ":  # spaces also occur inside cells, so they need better evidence
        share = 0.9 * (share == 1)
    lengths = list(map(len, rows))
    return share * lengths.count(mode(lengths)) / len(lengths)


class _Kinds:
    """What each column usually holds, by which a row of names is told from a row of data."""

    def __init__(self, rows: list[Row], width: int) -> None:
        sample = rows[:SAMPLE] + rows[SAMPLE :: 1 + len(rows) // (10 * SAMPLE)]
        self.rows = [row.cells for row in sample if len(row.cells) >= width]
        self.columns = [[cells[i] for cells in self.rows] for i in range(width)]
        self.numeric = [mostly_numbers(column[-SAMPLE:]) for column in self.columns]

    def votes(self, row: Row) -> tuple[list[str], list[str]]:
        """The row's cells that look like names, and those that look like values."""
        names, values = [], []
        # A header may be repeated, and its copies do not make its names into values.
        copies = 1 if any(map(is_number, row.cells)) else self.rows.count(row.cells)
        for cell, column, numeric in zip(row.cells, self.columns, self.numeric, strict=False):
            if cell in NO_NUMBER:
                continue
            if (numeric and is_number(cell)) or column.count(cell) > copies:
                values.append(cell)
            elif numeric or (copies == 1 and 2 * (len(set(column)) - 1) <= len(column)):
                names.append(cell)
        return names, values

    def are_units(self, row: Row) -> bool:
        """Whether the row has words, and nothing else, where the others have numbers."""
        names, values = self.votes(row)
        return len(names) > 1 and not values and sum(self.numeric) > 1

    def is_header(self, path: Path, row: Row) -> bool:
        if len(row.cells) < len(self.columns):
            return True
        names, values = self.votes(row)
        if not values:
            return True
        numbers = [n for cell in values if (n := number(cell, ".")) is not None]
        steps = {round(b - a, 6) for a, b in pairwise(numbers)}
        series = len(numbers) == len(values) and len(steps) == 1 and min(steps) > 0
        if not names:  # data, unless it is 0, 1, 2... and its last cell is no class
            counting = series and numbers[:3] == [0, 1, 2]
            return counting and self.columns[-1].count(values[-1]) == 1
        if (series and (len(numbers) > 2 or numbers == [0, 1])) or len(names) > 2 * len(values):
            return True  # some columns are named by year, wavelength or position
        problem = f"{names[0]!r} looks like a column's name, but {values[0]!r} like a value"
        cure = "give --header if this line names the columns, and --no-header if it is data"
        raise FileError(path, row.line, f"{problem}; {cure}")


def _first_row(rows: list[Row], width: int, kinds: _Kinds) -> int:
    """Where the table starts. A title is short, or else has a fuller row of names under it."""
    wide = (i for i, row in enumerate(rows) if row.reach >= width or 2 * row.filled > width)
    start = next(wide)
    for below in islice(wide, 5):
        names, values = kinds.votes(rows[below])
        if values or len(names) < 2 or rows[below].filled <= rows[start].filled:
            break
        start = below
    return start


def _named_rows(rows: list[Row]) -> bool:
    """Whether the first cells are names or serial numbers, over which R writes no heading."""
    firsts = {row.cells[0] for row in rows}
    return len(firsts) == len(rows) and all(c.isdecimal() or not is_number(c) for c in firsts)


def _is_remark(row: Row, width: int) -> bool:
    if row.cells[0].startswith("#") and row.reach < width:
        return True
    return row.reach == 1 and not is_number(row.cells[0])


def _is_total(rows: list[Row]) -> bool:
    word = next(filter(None, rows[-1].cells))
    return fold(word).rstrip(":") in TOTALS and not any(word in row.cells for row in rows[:-1])
