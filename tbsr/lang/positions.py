"""Phones that know their place in the word.

In a small vocabulary this makes templates nearly specific to a word, and tells "A T" from
"EIGHTY". Each such phone has trees and templates of its own, so it needs words that are said often.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tbsr.lang.lexicon import MAX_PHONES, UNKNOWN, Lexicon
from tbsr.text.words import fold

#: Kaldi's names for the inside, the end, the beginning and the whole of a word.
PLACE_SUFFIXES = ("_I", "_E", "_B", "_S")
#: A place in which a phone was said fewer times than this gets no phone of its own.
FEWEST_EXAMPLES = 10
SMALL_VOCABULARY = 500
REPETITIONS = 20

#: Whether some phones begin their word, and whether they end it.
Edges = tuple[bool, bool]


@dataclass(frozen=True)
class Inventory:
    """A model's phones, by number."""

    names: tuple[str, ...]
    plain: tuple[str, ...]  # as in the user's lexicon, with no mark of the place in the word

    @classmethod
    def of(cls, given: Lexicon, final: Lexicon) -> "Inventory":
        """`final` is the given lexicon, or that `with_positions`."""
        plain = dict(enumerate(given.phones))
        for word, ways in given.entries.items():
            for way, marked in zip(ways, final.entries[word], strict=True):
                plain |= {
                    new: plain[old] for old, new in zip(way.phones, marked.phones, strict=True)
                }
        return cls(final.phones, tuple(plain[phone] for phone in range(len(final.phones))))

    def spell(
        self, word: str, phones: Sequence[int], names: Sequence[str], edges: Edges = (True, True)
    ) -> tuple[int, ...]:
        """A pronunciation from another lexicon, in which -1 is a phone that the model lacks."""

        def number(name: str, place: int) -> int:
            marked = [
                *[_homophone_name(name, word)] * (place % 2),
                name + PLACE_SUFFIXES[place],
                name,
            ]
            return next((self._numbers[name, n] for n in marked if (name, n) in self._numbers), -1)

        return tuple(number(names[phone], place) for phone, place in _placed(phones, edges))

    @cached_property
    def _numbers(self) -> dict[tuple[str, str], int]:
        firsts = {(name, name): self.plain.index(name) for name in self.plain}
        return firsts | {key: n for n, key in enumerate(zip(self.plain, self.names, strict=True))}


def suits_positions(said: Counter[str]) -> bool:
    """Whether training words with these counts are few, and each said often on average."""
    return len(said) <= SMALL_VOCABULARY and said.total() >= REPETITIONS * len(said)


def with_positions(lexicon: Lexicon, said: Counter[str]) -> Lexicon:
    """Split each phone by its place in the word, as far as the training words cover that.

    In any other place it sounds like in its commonest, so no word becomes harder to say. A common
    homophone ends in a phone of its own, which learns the company that it keeps.
    """
    counts: Counter[tuple[int, int]] = Counter()
    for word, times in said.items():
        if found := lexicon.find(word):  # only what every pronunciation has is sure to be said
            sure = set.intersection(*({*_placed(way.phones)} for way in lexicon.entries[found]))
            counts.update(dict.fromkeys(sorted(sure), times))
    names, numbers = list(lexicon.phones), {}
    commonest: set[int] = set()
    for (phone, place), count in counts.most_common():
        name = lexicon.phones[phone] + PLACE_SUFFIXES[place]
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
    for word in _rarer_homophones(lexicon, said)[: MAX_PHONES - len(names)]:
        (way,), (given,) = entries[word], lexicon.entries[word]
        entries[word] = (way._replace(phones=(*way.phones[:-1], len(names))),)
        names.append(_homophone_name(lexicon.phones[given.phones[-1]], word))
    return Lexicon(tuple(names), entries)


def _rarer_homophones(lexicon: Lexicon, said: Counter[str]) -> list[str]:
    """The words that are said often, and only ever like another word that is said more often."""
    counts = Counter(filter(None, map(lexicon.find, said.elements())))
    rarer, sounds = [], set()
    for word, count in counts.most_common():
        way, *others = lexicon.entries[word]
        if not others and count >= FEWEST_EXAMPLES and way.phones[-1] > UNKNOWN:
            rarer += [word] * (way.phones in sounds)
            sounds.add(way.phones)
    return rarer


def _homophone_name(phone: str, word: str) -> str:
    return f"{phone}/{fold(word)}"


def _placed(phones: Sequence[int], edges: Edges = (True, True)) -> list[tuple[int, int]]:
    """Each phone, with its place as an index into PLACE_SUFFIXES."""
    first, last = 0 if edges[0] else None, len(phones) - 1 if edges[1] else None
    return [(phone, 2 * (n == first) + (n == last)) for n, phone in enumerate(phones)]
