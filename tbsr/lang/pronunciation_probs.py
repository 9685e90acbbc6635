"""Pronunciation and silence probabilities: how each word was said, and if a pause followed."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile
from pathlib import Path

from tbsr.lang.lexicon import SILENCE, UNKNOWN, Lexicon
from tbsr.lang.prefix_tree import Ending
from tbsr.runtime.files import read_json, write_json

#: The lexicon's likeliest pronunciation counts as so many examples, and the rate of pauses after
#: all words as so many.
LEXICON_EXAMPLES, PAUSE_EXAMPLES = 1.0, 4.0
TIE_BREAK = 0.01  # nats

#: How often a word was said with these phones, and whether a pause followed.
PronunciationCounts = Counter[tuple[str, tuple[int, ...], bool]]


def endings_of(
    words: Sequence[str], lexicon: Lexicon, pron_counts: PronunciationCounts
) -> Iterator[Ending]:
    """Each pronunciation whose phones all occur in training, with costs that follow the counts.

    Pauses are counted by the sound, so that only the language model tells homophones apart.
    Where it cannot, the one that was said more often wins.
    """
    trained, said = trained_phones(pron_counts), Counter[tuple[str, tuple[int, ...]]]()
    sounds, pauses = Counter[tuple[int, ...]](), Counter[tuple[int, ...]]()
    for (spelling, phones, paused), count in pron_counts.items():
        said[spelling, phones] += count
        sounds[phones] += count
        pauses[phones] += count * paused
    usual = pause_rate(pron_counts)
    for word, spelling in enumerate(words):
        ways = lexicon.entries.get(spelling, ())
        weights = [said[spelling, way] + LEXICON_EXAMPLES * math.exp(-cost) for way, cost in ways]
        for (way, _), weight in zip(ways, weights, strict=True):
            phones = _trimmed(_trimmed(way)[::-1])[::-1]
            if phones and trained.issuperset(phones):
                pause = (pauses[way] + PAUSE_EXAMPLES * usual) / (sounds[way] + PAUSE_EXAMPLES)
                cost = math.log(max(weights) / weight)
                cost += TIE_BREAK * (1 - (said[spelling, way] + 1) / (sounds[way] + 1))
                yield Ending(phones, word, (cost - math.log(1 - pause), cost - math.log(pause)))


def pause_rate(pron_counts: PronunciationCounts) -> float:
    """How likely a pause is after any word."""
    pauses = sum(count for (*_, paused), count in pron_counts.items() if paused)
    return (pauses + 1) / (pron_counts.total() + 2)


def trained_phones(pron_counts: PronunciationCounts) -> set[int]:
    return {SILENCE, *(phone for _, phones, _ in pron_counts for phone in phones)} - {UNKNOWN}


def save_pronunciation_counts(path: Path, pron_counts: PronunciationCounts) -> None:
    write_json(path, [[*key, count] for key, count in pron_counts.items()])


def load_pronunciation_counts(path: Path) -> PronunciationCounts:
    return Counter(
        {(word, tuple(phones), paused): n for word, phones, paused, n in read_json(path)}
    )


def _trimmed(phones: Sequence[int]) -> tuple[int, ...]:
    """A pause before or after a word is the search's to choose."""
    return tuple(dropwhile(lambda phone: phone == SILENCE, phones))
