"""Drafts that give each word's time: tbsr's JSON, and CTM."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from tbsr.corpus.checksums import checksum
from tbsr.corpus.layouts.naming import joined, segment
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.text.reading import head_of, read_lines, read_text
from tbsr.text.words import split_words

#: Seconds: a pause that ends a segment, and how much of a pause stays with the speech.
PAUSE, MARGIN = 0.5, 0.2
#: A segment of this many seconds ends at any gap, and one of twice as many ends at once.
LONG = 15.0
#: How a file of `--out` begins, or a line of standard output; and either with its keys sorted.
_JSON_HEAD = re.compile(
    r'\s*\{\s*(?:"recording"\s*:.*?"audio"\s*:.*?"utterances"|"audio"\s*:.*?"recording"\s*:.*?'
    r'"utterances"|"id"\s*:\s*"[^"]*"\s*,\s*"text"\s*:.*?"words")\s*:\s*\[',
    re.DOTALL,
)
_HEAD_BYTES = 16_384


class _Word(NamedTuple):
    start: float
    end: float
    text: str


def is_json_draft(path: Path) -> bool:
    """Even one that a slip in correcting has made invalid."""
    return bool(_JSON_HEAD.match(head_of(path, _HEAD_BYTES)))


def read_json_draft(path: Path, whole: Utterance) -> list[Utterance]:
    try:
        document = json.loads(read_text(path))
        if "utterances" not in document:
            return [replace(whole, words=split_words(_corrected(path, document)))]
        records, name = document["utterances"], re.escape(joined(document["recording"]))
        first = records[0] if len(records) == 1 else {}
        if first.get("start") == 0 and re.fullmatch(rf"{name}(-\d{{1,4}})?", joined(first["id"])):
            return [replace(whole, words=split_words(_corrected(path, first)))]
        return [u for record in records if (u := _json_segment(path, record, whole)).words]
    except json.JSONDecodeError as error:
        problem = f"this is not one JSON document ({error.msg})"
        raise FileError(path, error.lineno, f"{problem}; mend it, or make it with --out") from None
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        problem = f"a field of this draft is missing or wrong ({error})"
        raise FileError(path, None, f"{problem}; keep the fields that tbsr wrote") from None


def _json_segment(path: Path, record: dict[str, Any], whole: Utterance) -> Utterance:
    start, end = float(record["start"]), float(record["end"])
    if not 0 <= start < end < math.inf:
        raise FileError(path, None, f"{start:g} to {end:g} s is no stretch of time; mend it")
    speaker = "" if record.get("speaker") == record.get("id") else record.get("speaker", "")
    return segment(whole, start, end, _corrected(path, record), speaker)


def _corrected(path: Path, record: dict[str, Any]) -> str:
    """The words are there twice, as `text` and as `words`."""
    copies = [record["text"]] if "text" in record else []
    if "words" in record or not copies:
        copies.append(" ".join(entry["word"] for entry in record["words"]))
    changed = [text for text in copies if checksum(text) != record.get("checksum")] or copies
    if len({*map(checksum, changed)}) > 1:
        problem = f'the "text" and "words" of {record.get("id")} differ, and either may be right'
        raise FileError(path, None, f"{problem}; delete the field that is wrong")
    return changed[0]


def read_ctm(path: Path, whole: Utterance) -> list[Utterance]:
    """Each channel's words, divided at pauses."""
    channels, names = defaultdict(list), set()
    for number, line in read_lines(path):
        if not line.startswith(";;"):
            name, channel, word = _ctm_line(path, number, line)
            channels[channel].append(word)
            names.add(name)
            if len(names) > 1:
                problem = f"{name} is a second recording or utterance, with times of its own"
                raise FileError(path, number, f"{problem}; make this file with --out")
    return [u for words in channels.values() for u in _segments(sorted(words, key=_start), whole)]


def _ctm_line(path: Path, number: int, line: str) -> tuple[str, str, _Word]:
    """A correction may have put several words, or none, in the place of one."""
    try:
        name, channel, begins, lasts, *words = line.split()
        start, end = float(begins), float(begins) + float(lasts)
        if not 0 <= start <= end < math.inf:
            raise ValueError
    except ValueError:
        cure = "write it as: RECORDING CHANNEL START DURATION WORD"
        raise FileError(path, number, f"cannot read this line; {cure}") from None
    if words and re.fullmatch(r"[01]\.\d+" if words[1:] else r"[01]\.\d{3}", words[-1]):
        words.pop()  # the confidence
    return name, channel, _Word(start, end, " ".join(words))


def _start(word: _Word) -> float:
    return word.start


def _segments(words: Sequence[_Word], whole: Utterance) -> Iterator[Utterance]:
    runs: list[list[_Word]] = []
    for word in words:
        gap = round(word.start - runs[-1][-1].end, 3) if runs else math.inf
        length = word.start - runs[-1][0].start if runs else 0
        if gap >= PAUSE or (gap > 0 and length > LONG) or length > 2 * LONG:
            runs.append([])
        runs[-1].append(word)
    ends = [max(word.end for word in run) for run in runs]
    middles = [(end + run[0].start) / 2 for end, run in zip(ends, runs[1:], strict=False)]
    for run, end, low, high in zip(runs, ends, [0.0, *middles], [*middles, math.inf], strict=False):
        if (text := " ".join(word.text for word in run)).strip():
            start, end = max(low, run[0].start - MARGIN), min(high, end + MARGIN)
            yield segment(whole, round(start, 3), round(end, 3), text)
