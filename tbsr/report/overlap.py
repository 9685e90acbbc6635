"""Evaluated utterances that a recogniser has met before, which make its error rate too low."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.runtime.arrays import Floats
from tbsr.text.words import fold

#: Copies of a recording may differ in length by so many frames, which are a codec's padding.
PADDING = 10
#: Copies' frames change alike, with a correlation above this. Two takes of a sentence do not.
CORRELATION = 0.7
#: A shorter sentence may be in any text by chance.
TELLING_WORDS = 4


class Speech(NamedTuple):
    """An utterance, as far as it can be told from others."""

    recording: str  # a digest of its content, and any channel
    start: float
    end: float | None
    words: Sequence[str]
    mfcc: Floats


def repeated_speech(evaluated: Sequence[Speech], known: Sequence[Speech]) -> int:
    """How many are mostly within known speech, or are a copy of some, in any file or format."""
    by_recording, by_words = defaultdict(list), defaultdict(list)
    for other in known:
        by_recording[other.recording].append(other)
        by_words[_folded(other.words)].append(other.mfcc)
    return sum(
        _is_covered(speech, by_recording[speech.recording])
        or any(_is_copy(speech.mfcc, other) for other in by_words[_folded(speech.words)])
        for speech in evaluated
        if len(speech.mfcc)
    )


def repeated_sentences(evaluated: Sequence[Sequence[str]], text: Iterable[Sequence[str]]) -> int:
    """How many are, word for word, among the sentences of a text."""
    telling = [_folded(words) for words in evaluated if len(words) >= TELLING_WORDS]
    found = set(telling).intersection(map(_folded, text))
    return sum(words in found for words in telling)


def _folded(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(map(fold, words))


def _is_covered(speech: Speech, others: Sequence[Speech]) -> bool:
    """Only by speech that shares a word with it: someone else may talk at the same time."""
    words, end = set(_folded(speech.words)), speech.start + len(speech.mfcc) / FRAMES_PER_SECOND
    shared = [(min(end, o.end or math.inf) - max(speech.start, o.start), o) for o in others]
    covered = sum(n for n, o in shared if n > 0 and not words.isdisjoint(_folded(o.words)))
    return covered > (end - speech.start) / 2


def _is_copy(first: Floats, second: Floats) -> bool:
    """At any shift within the difference in their lengths."""
    short, long = sorted((first, second), key=len)
    if len(long) - len(short) > PADDING or len(short) < PADDING:
        return False
    short, long = np.diff(short, axis=0), np.diff(long, axis=0)
    shifts = range(len(long) - len(short) + 1)
    best = max(np.vdot(short, long[shift : shift + len(short)]) for shift in shifts)
    return bool(best > CORRELATION * np.linalg.norm(short) * np.linalg.norm(long))
