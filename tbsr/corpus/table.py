"""Tables: text files in which each line holds a key and its value."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from tbsr.corpus.utterance import as_id
from tbsr.errors import Complain, FileError, stop
from tbsr.limits import ID_LENGTH
from tbsr.text.reading import read_lines, split_fields
from tbsr.text.words import split_words

#: A first field with a no-break space or its like in it, where more follows a space or a tab.
_SPACED_KEY = re.compile(r"(\S++[^\S \t][^ \t]*+)[ \t]+(?=\S)")
_TABLES = ("wav.scp", "segments", "text", "utt2spk", "spk2gender")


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
        """The value's fields, of which there must be one for each name."""
        whole = tuple(map(_as_key, split_fields(self.value)))
        for fields in (self.words, whole):
            if len(fields) == len(names):
                return fields
        raise self.error(f"cannot read this line; write it as: {self.key} {' '.join(names)}")

    def error(self, message: str) -> FileError:
        """An error that points at this line."""
        return FileError(self.path, self.line, message)


def read_table(path: Path, complain: Complain = stop) -> dict[str, Row]:
    """A Kaldi table's rows by key, in the file's order. A key alone has an empty value."""
    table: dict[str, Row] = {}
    lines = [*read_lines(path, complain)]
    spaced = _spaced_ids(path, [line for _, line in lines])
    for number, line in lines:
        row = _parse_row(path, number, line, spaced)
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


def _parse_row(path: Path, number: int, line: str, spaced: set[str]) -> Row:
    key, *value = line.split(maxsplit=1)
    if spaced and (match := _SPACED_KEY.match(line)) and _as_key(match[1]) in spaced:
        key, value = match[1], [line[match.end() :]]
    return Row(path, number, _as_key(key), "".join(value))


def _as_key(field: str) -> str:
    return as_id(unicodedata.normalize("NFC", field))


def _spaced_ids(path: Path, lines: Sequence[str]) -> set[str]:
    """The ids that hold a no-break space or its like, as those made from file names may.

    Such a space is also typed after an id. It is part of the id if another table of the folder
    has that id too. As in a file's name, it then becomes an underscore.
    """
    if not (found := {_as_key(match[1]) for match in map(_SPACED_KEY.match, lines) if match}):
        return found
    others = [path.with_name(name) for name in _TABLES if name != path.name]
    rows = (
        (other.name, split_fields(line))
        for other in filter(Path.is_file, others)
        for _, line in read_lines(other, lambda _: None)
    )
    ids = (fields[: 1 if name == "text" else 2] for name, fields in rows if fields[1:])
    return found & {_as_key(field) for fields in ids for field in fields if field.split()[1:]}


def _parse_trn(path: Path, number: int, line: str) -> Row:
    if not (match := re.fullmatch(r"(.*)\(\s*([^\s()]+)\s*\)", line)):
        raise FileError(path, number, "this line has no id; write it as: WORDS (ID)")
    return Row(path, number, match[2].lower(), match[1])
