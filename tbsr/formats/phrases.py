"""Cutting speech into phrases that can be read at a glance."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from tbsr.formats.timeline import Mark

#: Milliseconds: a pause that always ends a phrase, and the longest phrase.
PAUSE = 500
LONGEST = 7000
LINE_LENGTH = 42
#: The milliseconds of pause that a cut in the very middle is worth, against one at the edge.
BALANCE = 300
#: What opens each line when two voices share a phrase.
DASH = "- "


class VoicedMark(NamedTuple):
    mark: Mark
    voice: int  # the number of its utterance


class Phrase(NamedTuple):
    start: int
    end: int
    lines: list[list[VoicedMark]]  # one or two, each in one voice

    @property
    def words(self) -> list[VoicedMark]:
        return [word for line in self.lines for word in line]


def phrases(utterances: Sequence[Sequence[Mark]]) -> Iterator[Phrase]:
    """In order of their starts. Utterances share a phrase only if they overlap.

    What is too long is cut at its longest pause, with a leaning to the middle, and so on.
    """
    for together in _overlapping(utterances):
        pending = [together]
        while pending:
            words = pending.pop()
            ends = list(accumulate((word.mark.end for word in words), max))
            pauses = [word.mark.start - end for word, end in zip(words[1:], ends, strict=False)]
            start = words[0].mark.start
            if cuts := [n for n, pause in enumerate(pauses, start=1) if pause >= PAUSE]:
                pending += reversed(_cut(words, cuts))
            elif (not pauses or ends[-1] - start <= LONGEST) and (lines := _lines(words)):
                yield Phrase(start, ends[-1], lines)
            else:
                pending += reversed(_cut(words, [_best_cut(pauses)]))


def _overlapping(utterances: Sequence[Sequence[Mark]]) -> list[list[VoicedMark]]:
    """The words of each run of utterances that overlap, by time."""
    runs: list[list[VoicedMark]] = []
    end = 0
    spoken = [(voice, marks) for voice, marks in enumerate(utterances) if marks]
    for voice, marks in sorted(spoken, key=lambda pair: pair[1][0].start):
        if marks[0].start >= end:
            runs.append([])
        runs[-1] += (VoicedMark(mark, voice) for mark in marks)
        end = max(end, marks[-1].end)
    return [sorted(run, key=lambda word: word.mark.start) for run in runs]


def _best_cut(pauses: Sequence[int]) -> int:
    count = len(pauses) + 1
    return max(
        range(1, count), key=lambda n: pauses[n - 1] + 2 * BALANCE * min(n, count - n) / count
    )


def _cut(words: list[VoicedMark], cuts: Sequence[int]) -> list[list[VoicedMark]]:
    return [words[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]


def _lines(words: list[VoicedMark]) -> list[list[VoicedMark]] | None:
    """The words on one line or two, if they fit. A single word always does."""
    voices = dict.fromkeys(word.voice for word in words)
    if len(voices) > 1:
        lines = [[word for word in words if word.voice == voice] for voice in voices]
        return lines if len(lines) == 2 and _width(lines) + len(DASH) <= LINE_LENGTH else None
    if len(words) == 1 or _width([words]) <= LINE_LENGTH:
        return [words]
    lines = min((_cut(words, [n]) for n in range(1, len(words))), key=_width)
    return lines if _width(lines) <= LINE_LENGTH else None


def _width(lines: Sequence[Sequence[VoicedMark]]) -> int:
    return max(sum(len(word.mark.text) + 1 for word in line) - 1 for line in lines)
