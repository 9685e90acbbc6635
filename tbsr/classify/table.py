"""A user's table of examples, as features and classes."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from tbsr.classify.cells import AMBIGUOUS, MISSING, NO_NUMBER, Column, is_number
from tbsr.classify.layout import read_columns, some_lines
from tbsr.errors import FileError
from tbsr.text.words import fold

#: Whether each word of a split column means a test row.
SPLITS = {"train": False, "training": False, "test": True, "testing": True}
#: A text column with more values than this is expanded only on request.
MAX_CATEGORIES = 100

_ID = re.compile(r"(?i:(^|[\W_])id$|^id[\W_])|[a-z]I[dD]$")
_SERIAL = re.compile(r"(?i)#|unnamed: 0|index|idx|(.*[\W_])?(row|no|nr|num|number)\.?")


@dataclass(frozen=True)
class Table:
    features: np.ndarray  #: (rows, features), NaN where missing
    labels: np.ndarray  #: (rows,), each row's class
    names: list[str]  #: of the features; those from a text column are ``column=value``
    test: np.ndarray | None = None  #: (rows,), true for the test rows of a fixed split
    label: str = "class"  #: the name of the class column
    notes: Sequence[str] = ()  #: what the user should know about how the file was read


def read_table(
    path: Path | str,
    label: str | None = None,
    *,
    ignore: Collection[str] = (),
    keep: Collection[str] = (),
    categorical: Collection[str] = (),
    decimal: str | None = None,
    header: bool | None = None,
) -> Table:
    """Read a table in any of the forms of docs/classifier.md.

    Columns are given by name or by position from 1. `label` is the class (default: the last
    column), `ignore` are left out, `keep` are features even if they look like ids, and
    `categorical` hold categories whatever they look like. `decimal` ("." or ",") and `header`
    settle what the file leaves open.
    """
    path = Path(path)
    notes: list[str] = []
    columns, separator = read_columns(path, header, notes)
    ignored, kept, coded = (
        {_find(columns, name, option).position for name in names}
        for option, names in (("ignore", ignore), ("keep", keep), ("categorical", categorical))
    )
    target = None if label is None else _find(columns, label, "label")
    used = kept | coded | ({target.position} if target else set())
    for column in columns:
        if column.position in ignored & used:
            problem = f"column {column.name} is both ignored and asked for; leave out one option"
            raise FileError(path, None, problem)
    columns = [
        column for column in columns if column.position not in ignored and column is not target
    ]
    split = next(filter(_is_split, columns), None)
    columns = [column for column in columns if column is not split]
    if len(columns) < (1 if target else 2):
        raise FileError(path, None, "a class and a feature need two columns; ignore fewer")
    target = target or _last_as_class(columns)

    labels = _classes(target, columns, target.position in coded, notes)
    if not all(labels):
        lines = list(compress(target.lines, labels))
        columns = [_only(column, labels, lines) for column in columns]
        split = split and _only(split, labels, lines)

    columns = [column if column.position in coded else column.without_unit() for column in columns]
    numeric = [column for column in columns if column.position not in coded and column.numeric]
    marks = _decimal_marks(numeric, separator, decimal)
    features: list[tuple[str, np.ndarray]] = []
    gaps: Counter[str] = Counter()
    for column in columns:
        values = column.numbers(marks[column.position]) if column.position in marks else None
        if NO_NUMBER.issuperset(column.cells):
            notes.append(f"left out column {column.name}, which has no values")
        elif column.position not in kept | coded and _is_id(column, values):
            cure = f"--keep {column.name!r} uses it"
            notes.append(
                f"left out column {column.name}, which looks like an id or free text; {cure}"
            )
        else:
            if values is None:
                features += _one_hot(column, column.position in kept | coded, notes)
            else:
                features.append((column.name, values))
            gaps[column.name] += int(np.isnan(features[-1][1]).sum())
    if not features:
        raise FileError(path, None, "; ".join(["no column is left as a feature", *notes]))
    if gaps := +gaps:
        worst = ", ".join(f"{count} in column {name}" for name, count in gaps.most_common(3))
        notes.append(
            f"{gaps.total()} missing cell(s) take the median of each fit's training rows: "
            f"{worst}{', ...' * (len(gaps) > 3)}"
        )
    return Table(
        np.column_stack([values for _, values in features]),
        np.array(list(filter(None, labels))),
        [name for name, _ in features],
        _test_rows(split) if split else None,
        target.name,
        notes,
    )


def suggest(name: str, known: Sequence[str]) -> str:
    """The end of a message about a name that is not among those known."""
    folded = {fold(other): other for other in known}
    if close := difflib.get_close_matches(fold(name), folded, n=1):
        return f"did you mean {folded[close[0]]}?"
    return f"choose from {', '.join(known[:30])}{', ...' * (len(known) > 30)}"


def _find(columns: list[Column], name: str, option: str) -> Column:
    name, path = " ".join(name.split()), columns[0].path
    found = (
        [column for column in columns if column.name == name]
        or [column for column in columns if fold(column.name) == fold(name)]
        or [column for column in columns if str(column.position) == name]
    )
    if len(found) == 1:
        return found[0]
    if found:
        problem = f"several columns have this name; give the position, such as {found[0].position}"
    else:
        problem = f"there is no such column; {suggest(name, [column.name for column in columns])}"
    raise FileError(path, None, f"--{option} {name}: {problem}")


def _last_as_class(columns: list[Column]) -> Column:
    """Take off the last column, unless it is more likely one of remarks."""
    last = columns.pop()
    if 2 * (empty := sum(cell in MISSING for cell in last.cells)) > len(last.cells):
        problem = f"the last column, {last.name}, is empty in {empty} of {len(last.cells)} rows"
        cure = f"give --ignore {last.name!r}, or name the class column with --label"
        raise FileError(last.path, None, f"{problem}; {cure}")
    return last


def _only(column: Column, wanted: Sequence[object], lines: list[int]) -> Column:
    return replace(column, cells=list(compress(column.cells, wanted)), lines=lines)


def _is_split(column: Column) -> bool:
    return fold(column.name) == "split" and any(fold(cell) in SPLITS for cell in column.cells)


def _test_rows(split: Column) -> np.ndarray:
    cure = f"or give --ignore {split.name} to cross-validate all rows"
    test = [SPLITS.get(fold(cell)) for cell in split.cells]
    if None in test:
        raise split.error(test.index(None), f"is neither train nor test; correct it, {cure}")
    if len(set(test)) == 1:
        raise split.error(0, f"is the same in every row; mark both train and test rows, {cure}")
    return np.array(test)


def _classes(
    column: Column, others: list[Column], trusted: bool, notes: list[str]
) -> list[str | None]:
    """Each row's class, or None."""
    labels = column.categories()
    counts = Counter(filter(None, labels))
    cure = "name the class column with --label"
    if len(counts) < 2:
        holds = f"only {next(iter(counts))!r}" if counts else "nothing"
        problem = f"column {column.name} holds {holds}, and two classes are needed"
        raise FileError(column.path, None, f"{problem}; {cure}")
    if len(counts) == counts.total() or (not trusted and _too_varied(counts)):
        likely = [
            other for other in others if not other.numeric and 1 < len(set(other.cells)) <= 30
        ]
        cure += f", such as --label {likely[-1].name!r}" if likely else ""
        if len(counts) < counts.total():
            cure += f", or give --categorical {column.name!r} if these are classes"
        problem = (
            f"column {column.name} looks like a measurement or an id, not a class: it has "
            f"{len(counts)} values in {counts.total()} rows ({', '.join(list(counts)[:3])}, ...)"
        )
        raise FileError(column.path, None, f"{problem}; {cure}")

    if lost := [line for line, label in zip(column.lines, labels, strict=True) if label is None]:
        notes.append(f"left out {len(lost)} row(s) with no class: {some_lines(lost)}")
    if alone := [row for row, label in enumerate(labels) if label and counts[label] == 1]:
        shown = ", ".join(f"{labels[row]!r} on line {column.lines[row]}" for row in alone[:5])
        notes.append(
            f"{len(alone)} class(es) have one row, which cannot be both learnt and tested: "
            f"{shown}; correct any that is a slip"
        )
    return labels


def _too_varied(counts: Counter[str]) -> bool:
    """Whether values are too many, or spread too much like a measurement's, to be classes."""
    if len(counts) > max(5, counts.total() / 2):
        return True
    if not all(map(is_number, counts)):
        return False
    if not all(name.lstrip("-").isdecimal() for name in counts):
        return len(counts) > 10
    return len(counts) > 20 and max(counts.values()) > 10 * min(counts.values())


def _decimal_marks(columns: list[Column], separator: str, given: str | None) -> dict[int, str]:
    """By position: the mark that the column shows, or that is given, or that the rest agree on."""
    shown = {column.decimal for column in columns} - {None}
    common = given or (shown.pop() if len(shown) == 1 else None)
    # Points that group thousands come with decimal commas, and those with semicolons.
    commas = separator == ";" or any(column.decimal == "," for column in columns)
    marks = {}
    for column in columns:
        mark = column.decimal or common
        if not mark and ("," in column.marked or (commas and column.marked)):
            for row, cell in enumerate(column.cells):
                if AMBIGUOUS.fullmatch(cell):
                    cure = "say which is the decimal mark, with --decimal point or --decimal comma"
                    raise column.error(row, f"may have decimals or thousands; {cure}")
        marks[column.position] = mark or "."
    return marks


def _is_id(column: Column, values: np.ndarray | None) -> bool:
    """Whether a column only tells rows apart. In a sorted table, it would give the class away."""
    if values is None:
        filled = [cell for cell in column.cells if cell not in MISSING]
        return bool(_ID.search(column.name)) or len(set(filled)) > max(5, 0.8 * len(filled))
    values = values[~np.isnan(values)]
    if (values % 1).any():
        return False
    if _ID.search(column.name):
        return True
    if len(values) < 3 or len(np.unique(values)) < len(values):
        return False
    steps = np.diff(values)
    if column.name == "1":  # the first column, with no heading
        if len(values) >= 100 or (steps == 1).all():
            return True
    elif _SERIAL.fullmatch(column.name) and (len(values) >= 20 or (steps == 1).all()):
        return True
    in_order = (steps > 0).all() or (steps < 0).all()
    if len(values) >= 20:
        return np.ptp(values) < 1.5 * len(values) or (in_order and column.position == 1)
    return len(values) >= 8 and (steps == 1).all()


def _one_hot(column: Column, trusted: bool, notes: list[str]) -> list[tuple[str, np.ndarray]]:
    """A feature of zeros and ones for each category. Two categories need only one."""
    cells = column.categories()
    names = sorted(set(filter(None, cells)), key=lambda name: (fold(name), name))
    if len(names) > MAX_CATEGORIES and not trusted:
        cure = f"give --ignore {column.name!r}, or --categorical {column.name!r} for a feature each"
        row = cells.index(names[0])
        raise column.error(row, f"is one of {len(names)} different texts; {cure}")
    index: dict[str | None, int] = {name: code for code, name in enumerate(names)}
    codes = np.array([index.get(cell, -1) for cell in cells])
    notes.append(f"column {column.name} is read as {len(names)} categories")
    return [
        (f"{column.name}={name}", np.where(codes < 0, np.nan, codes == index[name]))
        for name in (names[1:] if len(names) == 2 else names)
    ]
