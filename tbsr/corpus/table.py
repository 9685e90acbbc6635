"""Tables: text files in which each line holds a key and its value."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tbsr.errors import Complain, FileError, stop
from tbsr.limits import ID_LENGTH
from tbsr.text import read_lines, split_words


@dataclass(frozen=True)
class Row:
    """One line of a table, and where it stands."""

    path: Path
    line: int
    key: str
    value: str

    @property
    def words(self) -> tuple[str, ...]:
        return split_words(self.value)

    def fields(self, *names: str) -> tuple[str, ...]:
        """The value's words, of which there must be one for each name."""
        if len(words := self.words) != len(names):
            raise self.error(f"cannot read this line; write it as: {self.key} {' '.join(names)}")
        return words

    def error(self, message: str) -> FileError:
        """An error that points at this line."""
        return FileError(self.path, self.line, message)


def read_table(path: Path, complain: Complain = stop) -> dict[str, Row]:
    """A Kaldi table's rows by key, in the file's order. A key alone has an empty value."""
    table: dict[str, Row] = {}
    for number, line in read_lines(path, complain):
        row = _parse_row(path, number, line)
        if len(row.key) > ID_LENGTH:
            complain(row.error(f"an id is over the limit of {ID_LENGTH} characters; shorten it"))
        elif (first := table.setdefault(row.key, row)) is not row:
            cure = "remove or rename one of them"
            complain(row.error(f"{row.key} is also on line {first.line}; {cure}"))
    return table


def read_trn(path: Path) -> dict[str, Row]:
    """The rows of a NIST transcript, whose lines are ``words (id)``, by id in lower case.

    The last line for an id counts, as in Kaldi: the file may be on a disc that nobody can mend.
    """
    rows = (_parse_trn(path, number, line) for number, line in read_lines(path))
    return {row.key: row for row in rows}


def format_table(values: Mapping[str, str]) -> bytes:
    """The file that holds these values, sorted as Kaldi wants."""
    return "".join(f"{key} {values[key]}".rstrip() + "\n" for key in sorted(values)).encode()


def _parse_row(path: Path, number: int, line: str) -> Row:
    key, *value = line.split(maxsplit=1)
    return Row(path, number, unicodedata.normalize("NFC", key), "".join(value))


def _parse_trn(path: Path, number: int, line: str) -> Row:
    if not (match := re.fullmatch(r"(.*)\(\s*([^\s()]+)\s*\)", line)):
        raise FileError(path, number, "this line has no id; write it as: WORDS (ID)")
    return Row(path, number, match[2].lower(), match[1])
