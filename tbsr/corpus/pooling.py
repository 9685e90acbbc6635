"""Several inputs' utterances as one set."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from operator import attrgetter

from tbsr.corpus.layouts.naming import names_speaker
from tbsr.corpus.utterance import Utterance, is_command


def pooled(groups: Sequence[Sequence[Utterance]]) -> list[Utterance]:
    """Several folders' utterances as one set, sorted by id.

    Speech that an earlier folder has counts once, and an id that one has used gets a number.
    So does a speaker's name, unless both folders give it to a person.
    """
    groups = [*_without_repeats(groups)] if groups[1:] else groups
    ids = distinct([{u.id for u in group} for group in groups])
    people = {u.speaker for group in groups for u in group if names_speaker(u)}
    unnamed = [{u.speaker for u in group if not names_speaker(u)} for group in groups]
    _, *speakers = distinct([people, *unnamed])
    utterances = [
        replace(u, id=id_of[u.id], speaker=u.speaker if names_speaker(u) else speaker_of[u.speaker])
        for group, id_of, speaker_of in zip(groups, ids, speakers, strict=True)
        for u in group
    ]
    genders = {u.speaker: u.gender for u in reversed(utterances) if u.gender}
    return sorted(
        (replace(u, gender=genders.get(u.speaker)) for u in utterances), key=attrgetter("id")
    )


def _without_repeats(groups: Sequence[Sequence[Utterance]]) -> Iterator[list[Utterance]]:
    real = cache(lambda source: source if is_command(source) else os.path.realpath(source))
    earlier: dict[tuple[str, float, float | None, int | None], list[Utterance]] = {}
    for group in groups:
        fresh = defaultdict(list)
        for u in group:
            if (stretch := (real(u.source), u.start, u.end, u.channel)) not in earlier:
                fresh[stretch].append(u)
            elif all(u.words != other.words for other in earlier[stretch]):
                first = earlier[stretch][0]
                problem = f"is the same speech as {first.id} of an earlier folder"
                raise u.error(f"{problem}, with other words; remove the one that is wrong")
        earlier |= fresh
        yield [u for same in fresh.values() for u in same]


def distinct(groups: Sequence[set[str]]) -> Iterator[dict[str, str]]:
    """For each group, new names for its members that no other group has."""
    taken = set().union(*groups)
    seen: set[str] = set()
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
    for group in groups:
        names = {name: name for name in group}
        for name in sorted(group & seen):
            names[name] = next(new for n in numbers[name] if (new := f"{name}-{n}") not in taken)
            taken.add(names[name])
        seen |= group
        yield names
