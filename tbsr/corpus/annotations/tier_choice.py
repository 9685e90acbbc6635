"""Which tiers of an annotation file hold the transcript."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from statistics import median

from tbsr.corpus.annotations.tier_names import Role, parse_name
from tbsr.corpus.annotations.tiers import Tier, speaker_of
from tbsr.errors import FileError

#: A tier with more of its time than this under other tiers describes them, and is no speaker.
MOST_OVERLAP = 0.8
#: Words and phones are shorter than this, in seconds.
WORD_SECONDS = 0.6


def choose(
    path: Path, tiers: Sequence[Tier], wanted: Sequence[str], at_once: bool = False
) -> list[Tier]:
    """With `at_once`, speakers may talk over each other all the time."""
    intervals = [tier for tier in tiers if not tier.points]
    if wanted:
        if chosen := _matching(intervals, wanted):
            return chosen
        problem = f"no tier of intervals matches --tier {', '.join(wanted)}"
    elif (transcript := _transcript(intervals, at_once)) is not None:
        return transcript
    else:
        problem = "cannot tell which tiers hold the transcript"
    names = ", ".join(f"'{tier.name}'{' (points)' * tier.points}" for tier in tiers) or "none"
    raise FileError(path, None, f"{problem}; choose with --tier from this file's tiers: {names}")


def _matching(tiers: Sequence[Tier], wanted: Sequence[str]) -> list[Tier]:
    names = {tier: unicodedata.normalize("NFC", tier.name) for tier in tiers}
    options = {unicodedata.normalize("NFC", option) for option in wanted}
    patterns = options - set(names.values())
    return [
        tier
        for tier, name in names.items()
        if name in options or any(fnmatchcase(name, pattern) for pattern in patterns)
    ]


def _transcript(tiers: Sequence[Tier], at_once: bool) -> list[Tier] | None:
    """The tiers that are plainly the transcript, or None if there is any doubt."""
    roles = {tier: _role(tier) for tier in tiers if tier.labels or tier.vacant or tier.problem}
    named = _without_spares([tier for tier in roles if roles[tier] is Role.TRANSCRIPT])
    families = {tier.lineage[-1] for tier in named}
    unknown = [t for t in roles if roles[t] is Role.UNKNOWN and t.lineage[-1] not in families]
    people = [tier for tier in unknown if not tier.parent]
    if any(tier.parent and tier.has_text for tier in unknown) or (named and people):
        return None
    if people:
        is_cast = _is_cast(people, [t for t in roles if t not in people])
        return people if is_cast and (at_once or not _shadow(people)) else None
    if any(roles.get(t) is Role.UNKNOWN and t.has_text and _is_running_text(t) for t in families):
        return None
    if not any(tier.has_text for tier in roles):
        return named or [tier for tier in roles if not tier.parent]
    declared = all(tier.participant or parse_name(tier.name).is_marked for tier in named)
    return (
        named
        if named and _are_speakers(named) and (declared or at_once or not _shadow(named))
        else None
    )


def _is_cast(people: Sequence[Tier], others: Sequence[Tier]) -> bool:
    """Whether tiers of unknown name are speakers, and all of them: MB may be someone's initials."""
    short = [
        tier for tier in others if len(tier.name) <= 4 and not (tier.parent or tier.name.islower())
    ]
    return (
        len({bool(tier.participant) for tier in people}) == 1
        and all(map(_is_running_text, people))
        and _are_speakers(people)
        and all(_shadow([*people, tier]) for tier in short if tier.has_text)
    )


def _role(tier: Tier) -> Role:
    if any(_role_by_name(ancestor) is Role.OTHER for ancestor in tier.lineage):
        return Role.OTHER
    return _role_by_name(tier)


def _is_running_text(tier: Tier) -> bool:
    """Whether the labels look like neither reference numbers nor aligned words or phones."""
    labels = sorted(label for label in tier.labels if label.text)
    if not labels or any(" " in label.text for label in labels):
        return True
    numbered = all(re.search(r"\d", label.text) for label in labels)
    joined = sum(one.end == following.start for one, following in pairwise(labels))
    short = median(label.end - label.start for label in labels) < WORD_SECONDS
    return not (numbered or (short and 2 * joined >= len(labels)))


def _role_by_name(tier: Tier) -> Role:
    """A linguistic type is shared too freely to vouch for a tier, but it can rule one out."""
    role, by_kind = parse_name(tier.name).role, parse_name(tier.kind).role
    return by_kind if role is Role.UNKNOWN and by_kind is Role.OTHER else role


def _without_spares(tiers: Sequence[Tier]) -> list[Tier]:
    """A tier with no text gives way to one of the same speaker and family, which has some."""
    by_owner = defaultdict(list)
    for tier in tiers:
        by_owner[tier.lineage[-1], speaker_of(tier)].append(tier)
    return [
        tier
        for group in by_owner.values()
        for tier in [member for member in group if member.has_text] or group[:1]
    ]


def _are_speakers(tiers: Sequence[Tier]) -> bool:
    """Whether each tier has a speaker of its own, or is a further lane of tbsr's phrases."""
    return len({(speaker_of(tier), parse_name(tier.name).lane) for tier in tiers}) == len(tiers)


def _shadow(tiers: Sequence[Tier]) -> bool:
    """Whether some tier lies almost wholly under others, as a translation does."""
    steps = Counter[float]()
    for start, end, _ in (label for tier in tiers for label in tier.labels):
        steps[start] += 1
        steps[end] -= 1
    shared, depth = dict.fromkeys(steps, 0.0), 0  # the overlap up to each time
    for time, following in pairwise(sorted(steps)):
        depth += steps[time]
        shared[following] = shared[time] + (following - time) * (depth > 1)
    return len(tiers) > 1 and any(
        sum(shared[end] - shared[start] for start, end, _ in tier.labels)
        > MOST_OVERLAP * sum(end - start for start, end, _ in tier.labels)
        for tier in tiers
    )
