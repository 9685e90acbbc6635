"""What a table's cells say: a number, a category, or nothing.

pandas must be told the decimal mark, reads no currency, percent or unit, and takes 0.18 s to load.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import filterfalse, islice
from pathlib import Path

import numpy as np

from tbsr.errors import FileError
from tbsr.text.words import fold

MISSING = frozenset(["", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null"])
#: Among numbers, these mean missing too. Among words, "none" and "-" may be categories.
NO_NUMBER = MISSING | {"na", "n.a.", "None", "none", "-", "--", ".", "\N{EN DASH}", "\N{EM DASH}"}
#: A thousand and more with one decimal mark, and little more than one with the other.
AMBIGUOUS = re.compile(r"\D*[1-9]\d{0,2}[.,]\d{3}\D*")

_OTHER = {".": ",", ",": "."}
_SPELLING = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{RIGHT SINGLE QUOTATION MARK}", "--'", "$€£¥")
_NUMBER = {
    mark: re.compile(
        rf"([+-]?) *([1-9]\d{{0,2}}(?:(?:[{other}'\s]\d{{3}})+|(?:,\d\d)+,\d{{3}})|\d*)"
        rf"([{mark}]\d*)?([eE][+-]?\d+)?\s*(%?)"
    )
    for mark, other in _OTHER.items()
}
_UNIT = re.compile(r"(?<=\d)\s*(?:[^\W\d]|°)(?:[^\W\d]|/)*$")
_AS_NAN = dict.fromkeys(NO_NUMBER, "nan")


def number(cell: str, mark: str) -> float | None:
    """The cell's value under a decimal mark, allowing for thousands, currency and percent."""
    cell = unicodedata.normalize("NFKC", cell).translate(_SPELLING).strip(" '")
    if cell.startswith("(") and cell.endswith(")"):
        cell = f"-{cell[1:-1]}"
    elif cell.endswith("-"):
        cell = f"-{cell[:-1]}"
    if not (match := _NUMBER[mark].fullmatch(cell)):
        return None
    sign, whole, fraction, exponent, percent = match.groups("")
    if not whole + fraction[1:]:
        return None
    value = float(f"{sign}{''.join(filter(str.isdecimal, whole))}.{fraction[1:]}{exponent}")
    return value / 100 if percent else value


def is_number(cell: str) -> bool:
    return any(number(cell, mark) is not None for mark in _OTHER)


def mostly_numbers(cells: Sequence[str]) -> bool:
    """Whether half of the filled cells are numbers, going by an even sample."""
    sample = cells[:: 1 + len(cells) // 200]
    if not NO_NUMBER.isdisjoint(sample):
        filled = list(filterfalse(NO_NUMBER.__contains__, cells))
        sample = filled[:: 1 + len(filled) // 200]
    return 0 < len(sample) <= 2 * sum(map(is_number, sample))


@dataclass
class Column:
    """A column's stripped cells, and where they are. One with no heading is named by position."""

    path: Path
    position: int
    name: str
    cells: Sequence[str]
    lines: Sequence[int]

    def error(self, row: int, problem: str) -> FileError:
        place = f"{self.cells[row][:60]!r} in column {self.name}"
        return FileError(self.path, self.lines[row], f"{place} {problem}")

    def without_unit(self) -> "Column":
        """The column less the one unit, such as kg, that follows all its numbers; if it has one."""
        first = next(filterfalse(NO_NUMBER.__contains__, self.cells), "")
        if unit := _UNIT.search(first):
            bare = [cell.removesuffix(unit[0].strip()).rstrip() for cell in self.cells]
            if mostly_numbers(bare):
                return replace(self, cells=bare)
        return self

    @cached_property
    def numeric(self) -> bool:
        return mostly_numbers(self.cells)

    @cached_property
    def _text(self) -> str:
        """All the cells in one piece, which is much faster to go through."""
        return "\0".join(self.cells)

    @cached_property
    def marked(self) -> str:
        """Which of the point and the comma occur."""
        return "".join(mark for mark in _OTHER if mark in self._text)

    @cached_property
    def decimal(self) -> str | None:
        """The decimal mark, if some of the numbers can be read with one only."""
        readings = (
            [mark for mark in _OTHER if number(cell, mark) is not None]
            for cell in filterfalse(AMBIGUOUS.fullmatch, self.cells if self.marked else ())
            if "." in cell or "," in cell
        )
        votes = Counter(islice((marks[0] for marks in readings if len(marks) == 1), 25))
        return votes.most_common(1)[0][0] if votes else None

    def numbers(self, mark: str) -> np.ndarray:
        """The values, NaN where missing. A cell that is neither is an error."""
        values = self._plain_numbers(mark)
        if values is None:
            read = {cell: number(cell, mark) for cell in set(self.cells) - NO_NUMBER}
            values = np.array([read.get(cell) for cell in self.cells], float)
        for row in np.flatnonzero(~np.isfinite(values)).tolist():
            cell = self.cells[row]
            if cell in NO_NUMBER:
                continue
            if number(cell, mark) is None and is_number(cell):
                raise self.error(row, f"does not have the decimal mark {mark!r}; correct it")
            cure = f"correct or empty it, or give --categorical {self.name!r} if these are codes"
            raise self.error(row, f"is not a finite number, as the others are; {cure}")
        return values

    def _plain_numbers(self, mark: str) -> np.ndarray | None:
        """The same for a column of undecorated numbers, and faster."""
        if _OTHER[mark] in self.marked or "_" in self._text:
            return None
        cells = self._text.replace(mark, ".").split("\0")
        if len(cells) != len(self.cells):
            return None
        try:
            return np.fromiter(map(float, map(_AS_NAN.get, cells, cells)), float)
        except ValueError:
            return None

    def categories(self) -> list[str | None]:
        """Each cell's category, in its commonest spelling, or None where it is missing."""
        spellings: dict[str, str] = {}
        names = {}
        for cell, _ in Counter(self.cells).most_common():
            if cell not in MISSING:
                tidy = _tidy(cell)
                names[cell] = spellings.setdefault(_caseless(tidy), tidy)
        return list(map(names.get, self.cells))


def _tidy(cell: str) -> str:
    """One spelling for 1 and 1.0, and for any spacing or Unicode composition."""
    value = number(cell, "," if "," in cell else ".")
    if value is not None and value.is_integer() and abs(value) < 1e15:
        return cell if "%" in cell else str(int(value))
    return unicodedata.normalize("NFKC", " ".join(cell.split()))


def _caseless(name: str) -> str:
    """Rose and ROSE are one word, but case tells codes apart: a and A, Aa and AA, hid and hId."""
    usual = name in (name.lower(), name.upper(), name.title(), name.capitalize())
    return fold(name) if usual and (len(name) > 2 or fold(name) == "no") else name
