"""Phones that know their place in the word.

In a small vocabulary this makes templates nearly specific to a word, and tells "A T" from
"EIGHTY". Each such phone has trees and templates of its own, so it needs words that are said often.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tbsr.lang.lexicon import MAX_PHONES, UNKNOWN, Lexicon

#: Kaldi's names for the inside, the end, the beginning and the whole of a word.
SUFFIXES = ("_I", "_E", "_B", "_S")
#: A place in which a phone was said fewer times than this gets no phone of its own.
FEWEST_EXAMPLES = 10
SMALL_VOCABULARY = 500
REPETITIONS = 20


@dataclass(frozen=True)
class Inventory:
    """A model's phones, by number."""

    names: tuple[str, ...]
    plain: tuple[str, ...]  # as in the user's lexicon, with no mark of the place in the word

    @classmethod
    def of(cls, given: Lexicon, final: Lexicon) -> "Inventory":
        """`final` is the given lexicon, or that `with_positions`."""
        added = [name.rpartition("_")[0] for name in final.phones[len(given.phones) :]]
        return cls(final.phones, (*given.phones, *added))

    def spell(self, phones: Sequence[int], names: Sequence[str]) -> tuple[int, ...]:
        """A pronunciation from another lexicon, in which -1 is a phone that the model lacks."""
        own = ((names[phone], SUFFIXES[place]) for phone, place in _placed(phones))
        numbers = self._numbers
        return tuple(numbers.get((n, n + mark), numbers.get((n, n), -1)) for n, mark in own)

    @cached_property
    def _numbers(self) -> dict[tuple[str, str], int]:
        firsts = {(name, name): self.plain.index(name) for name in self.plain}
        return firsts | {key: n for n, key in enumerate(zip(self.plain, self.names, strict=True))}


def suits_positions(said: Counter[str]) -> bool:
    """Whether training words with these counts are few, and each said often on average."""
    return len(said) <= SMALL_VOCABULARY and said.total() >= REPETITIONS * len(said)


def with_positions(lexicon: Lexicon, said: Counter[str]) -> Lexicon:
    """Split each phone by its place in the word, as far as the training words cover that.

    In any other place it sounds like in its commonest, so no word becomes harder to say.
    """
    counts: Counter[tuple[int, int]] = Counter()
    for word, times in said.items():
        if found := lexicon.find(word):  # only what every pronunciation has is sure to be said
            sure = set.intersection(*({*_placed(way.phones)} for way in lexicon.entries[found]))
            counts.update(dict.fromkeys(sorted(sure), times))
    names, numbers = list(lexicon.phones), {}
    commonest: set[int] = set()
    for (phone, place), count in counts.most_common():
        name = lexicon.phones[phone] + SUFFIXES[place]
        if phone <= UNKNOWN:
            continue
        if phone not in commonest:
            commonest.add(phone)
            names[phone] = name
        elif count >= FEWEST_EXAMPLES and len(names) < MAX_PHONES:
            numbers[phone, place] = len(names)
            names.append(name)
    entries = {
        word: tuple(
            way._replace(phones=tuple(numbers.get(key, key[0]) for key in _placed(way.phones)))
            for way in ways
        )
        for word, ways in lexicon.entries.items()
    }
    return Lexicon(tuple(names), entries)


def _placed(phones: Sequence[int]) -> list[tuple[int, int]]:
    """Each phone, with its place as an index into SUFFIXES."""
    return [(phone, 2 * (n == 0) + (n == len(phones) - 1)) for n, phone in enumerate(phones)]
