"""Words and phones on their recording's time axis, and who said them."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tbsr.decode.hypothesis import Hypothesis
from tbsr.decode.lattices.alternatives import Span

#: If more speakers than this have one segment each, utt2spk only numbers the segments.
MOST_SINGLE_TURNS = 12
#: Control characters, and the others that XML or UTF-8 cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Mark(NamedTuple):
    """A label in a subtitle or a tier. Its times are whole numbers, so they compare exactly."""

    text: str
    start: int  # milliseconds into the recording
    end: int
    confidence: float | None = None


def spans_of(hypothesis: Hypothesis, unit: str) -> list[Span]:
    """For a format with one tier. Phones that were recognised stand in the place of words."""
    return hypothesis.phones if unit == "phone" and hypothesis.phones else hypothesis.words


def is_unspaced(hypothesis: Hypothesis, unit: str) -> bool:
    """Whether `spans_of` it are written without spaces."""
    return hypothesis.unspaced and spans_of(hypothesis, unit) is hypothesis.words


def moved(spans: Iterable[Span], offset: float) -> list[Span]:
    """So many seconds later, to the millisecond."""
    return [
        span._replace(start=round(offset + span.start, 3), end=round(offset + span.end, 3))
        for span in spans
    ]


def marks(spans: Iterable[Span], offset: float) -> list[Mark]:
    """An utterance's spans. None is empty or overlaps the next, which no editor would accept."""
    found, last = [], 0
    for span in moved(spans, offset):
        start = max(milliseconds(span.start), last)
        last = max(milliseconds(span.end), start + 1)
        found.append(Mark(printable(span.text), start, last, span.confidence))
    return found


def milliseconds(seconds: float) -> int:
    return round(1000 * float(seconds))


def end_of(hypothesis: Hypothesis) -> int:
    return milliseconds(hypothesis.utterance.start + hypothesis.duration)


def printable(text: str) -> str:
    return UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def speakers_of(hypotheses: Sequence[Hypothesis]) -> list[str]:
    """Each one's speaker, or "" if nobody is named: without utt2spk, the speaker is the id."""
    names = ["" if h.utterance.speaker == h.id else h.utterance.speaker for h in hypotheses]
    turns = Counter(filter(None, names))
    if len(turns) > MOST_SINGLE_TURNS and max(turns.values()) == 1:
        return [""] * len(names)
    return [printable(name) for name in names]
