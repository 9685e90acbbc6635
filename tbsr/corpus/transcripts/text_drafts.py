"""Transcripts in plain text: typed ones, and tbsr's drafts, whose lines begin with an id."""

import re
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tbsr.corpus.layouts.naming import ids_of, joined, segment
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.limits import LINE_BYTES
from tbsr.text.reading import read_text
from tbsr.text.words import split_words

#: What follows an id in a draft. To a Kaldi table it is a space, and nobody types it after a word.
AFTER_ID = " \t"
#: What follows a recording's name in an id: a segment's start, or a number that sets ids apart.
_ENDING = re.compile(r"-(?:\d{8}|[1-9]\d{0,3})$")
_START = re.compile(r"-(\d{8})(?:-\d{1,4}){0,3}$")
#: No language spells a word so, not even with tone numbers.
_SERIAL = re.compile(r"0\d|\d{4}")
#: An id by its look alone, which a number is not.
_LABEL = re.compile(rf"(?=.*[^\d.,:/]).*(?:{_SERIAL.pattern}|[-_]\d+$)")
#: A line of the labels that Audacity exports.
_TIMED = re.compile(r"(\d+[.,]\d+)\t(\d+[.,]\d+)(?:\t(.*))?")


class Text(NamedTuple):
    utterances: list[Utterance]
    is_draft: bool = False
    #: Set if the first word, which was kept, may be an id.
    doubt: FileError | None = None


class _Line(NamedTuple):
    number: int
    first: str
    rest: tuple[str, ...]
    is_marked: bool  # whether AFTER_ID follows the first token


def read_plain_text(path: Path, whole: Utterance, neighbours: Container[str]) -> Text:
    """`neighbours` are the names and ids of the folder's recordings."""
    text, audio = read_text(path, most=LINE_BYTES), Path(whole.source)
    typed = Text([replace(whole, words=split_words(text))])
    if path.suffix.lower() != ".txt" or not text.strip():
        return typed
    if labels := _audacity_labels(path, text, whole):
        return Text(labels)
    lines = [
        _Line(number, words[0], words[1:], bool(re.match(rf"\S+{AFTER_ID}", line)))
        for number, line in enumerate(text.split("\n"), start=1)
        if (words := split_words(line))
    ]
    if (top := lines[0]).first == joined(audio.stem) and not _is_unspoken(top):
        problem = f"'{top.first}' may be a spoken word, or the id with which a draft begins"
        cure = "if it is spoken, rename this file to .lab; if it is not, delete it"
        doubt = FileError(path, top.number, f"{problem}; {cure}")
        return typed._replace(doubt=doubt if top.rest or lines[1:] else None)
    if not (with_ids := _with_our_ids(lines, audio) or _with_other_ids(path, lines, neighbours)):
        return typed
    _refuse_n_best(path, with_ids)
    return Text(_utterances(lines, {*with_ids}, whole), is_draft=True)


def _audacity_labels(path: Path, text: str, whole: Utterance) -> list[Utterance]:
    """A line that begins with a backslash holds frequencies."""
    labels = []
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip() and not line.startswith("\\\t"):
            if not (match := _TIMED.fullmatch(line)):
                return []
            start, end = (float(time.replace(",", ".")) for time in match.group(1, 2))
            if end <= start:
                raise FileError(path, number, "this label has no length; give it a later end")
            labels.append(segment(whole, start, end, match[3] or ""))
    return [label for label in labels if label.words]


def _is_unspoken(line: _Line) -> bool:
    """Whether the recording's name, at the head of its transcript, is plainly no word of it."""
    name, rest = line.first, " ".join(line.rest)
    is_shouted = rest.isupper() and len(rest) > 1 and name.islower()
    is_label = bool(rest) and (name.isdigit() or "_" in name or bool(_LABEL.match(name)))
    return line.is_marked or is_shouted or is_label or bool(_SERIAL.search(name))


def _with_our_ids(lines: Sequence[_Line], audio: Path) -> list[_Line]:
    """The lines that begin with an id of this recording, even from a folder since renamed."""

    def is_ours(line: _Line) -> bool:
        is_label = line.is_marked or _LABEL.match(line.first)
        if not (is_label or line is lines[0]):
            return False
        forms = [form for form in _shortened(line.first) if form.endswith(name)]
        renamed = is_label and any(form.endswith(f"-{name}") for form in forms)
        return bool(renamed) or (bool(forms) and not {*forms}.isdisjoint(ids_of(audio)))

    name = joined(audio.stem)
    ours = [*filter(is_ours, lines)]
    if ours and ours[0] is not lines[0]:  # in typed text, a line may begin with the name
        ours = [line for line in ours if line.is_marked or _start(line, name) is not None]
    return sorted({*ours, *(line for line in lines if line.is_marked)}) if ours else []


def _with_other_ids(path: Path, lines: Sequence[_Line], neighbours: Container[str]) -> list[_Line]:
    """Ids from a Kaldi folder, or from before the recording was renamed."""
    found = [line for line in lines if line.is_marked or _LABEL.match(line.first)]
    if not found or (top := found[0]) is not lines[0]:
        return []
    if any(form in neighbours for form in _shortened(top.first)) and (top.is_marked or top.rest):
        problem = f"{top.first} is the id of another recording, whose draft this seems to be"
        raise FileError(path, top.number, f"{problem}; rename the file, or delete the id")
    if top.is_marked:
        return [line for line in lines if line.is_marked]
    return found if len(found) == len(lines) > 1 else []


def _shortened(token: str) -> list[str]:
    """An id, and what is left as each of its endings is taken off."""
    forms = [token]
    while len(forms) < 5 and (ending := _ENDING.search(forms[-1])):
        forms.append(forms[-1][: ending.start()])
    return forms


def _start(line: _Line, name: str) -> float | None:
    """Of the segment that the id stands for. Eight digits that end the name are a date."""
    if not (found := _START.search(line.first)):
        return None
    if name.endswith(f"-{found[1]}") and not line.first[: found.start()].endswith(name):
        return None
    return int(found[1]) / 1000


def _refuse_n_best(path: Path, lines: Sequence[_Line]) -> None:
    """Ids that are merely set apart are numbered from 2."""
    firsts = {line.first.removesuffix("-1") for line in lines if line.first.endswith("-1")}
    for line in lines:
        if (name := line.first.rpartition("-")[0]) in firsts and line.first != f"{name}-1":
            problem = f"this looks like an N-best list for {name}; keep only the right line"
            cure = "or, if the lines follow one another in the recording, delete their ids"
            raise FileError(path, line.number, f"{problem}, {cure}")


def _utterances(lines: Sequence[_Line], with_ids: set[_Line], whole: Utterance) -> list[Utterance]:
    """A line without an id continues the one before. A segment runs up to the next."""
    name = joined(Path(whole.source).stem)
    said: list[tuple[float | None, list[str]]] = [] if lines[0] in with_ids else [(0.0, [])]
    for line in lines:
        if line in with_ids:
            said.append((_start(line, name), [*line.rest]))
        else:
            said[-1][1].extend((line.first, *line.rest))
    timed = [(start, " ".join(words)) for start, words in said if start is not None]
    if len(timed) < len(said):
        return [replace(whole, words=tuple(word for _, words in said for word in words))]
    ends = dict(pairwise(sorted({start for start, _ in timed})))
    return [segment(whole, start, ends.get(start), text) for start, text in timed if text]
