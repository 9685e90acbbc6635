"""Which tier of a tbsr draft has been corrected: its phrases, or its words.

Both tiers begin with the same words, and no editor keeps them in step. So a draft carries a
checksum of those words, and the tier that no longer matches it is the corrected one.
"""

import logging
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tbsr.corpus.annotations.tier_names import sibling_name
from tbsr.corpus.annotations.tiers import Label, Tier
from tbsr.corpus.checksums import checksum
from tbsr.errors import FileError

log = logging.getLogger(__name__)

#: The name of a TextGrid's tier, and of a property in an ELAN file's header.
CHECKSUM = "checksum"
#: The kind of tier that the phrases were made from, and a checksum for each such tier.
_RECORD = re.compile(r"(words|phones)(?: [\da-f]{8})+")


def checksum_record(kind: str, tiers: Iterable[Iterable[str]]) -> str:
    """For a draft whose tiers of this kind have these labels."""
    return " ".join([kind, *(checksum(" ".join(labels)) for labels in tiers)])


def split_record(tiers: Sequence[Tier]) -> tuple[list[Tier], str]:
    """The tiers of annotation, and the record of checksums or ""."""
    record = " ".join(word for tier in tiers if tier.name == CHECKSUM for word in _words_of(tier))
    others = [tier for tier in tiers if tier.name != CHECKSUM]
    return others, record if _RECORD.fullmatch(record) else ""


def corrected(path: Path, phrases: Tier, tiers: Sequence[Tier], record: str) -> Tier:
    """A draft's phrases, with what was corrected in its words. Any other tier is as it was."""
    kind, *drafted = record.split() or ["words"]
    by_name = {tier.name: tier for tier in tiers if tier.name}
    words, rated = (by_name.get(sibling_name(phrases.name, k)) for k in (kind, "confidence"))
    if not (words and words.has_text) or _checksum_of(words) in (*drafted, _checksum_of(phrases)):
        return phrases
    if phrases.has_text and _checksum_of(phrases) in drafted:
        return replace(phrases, labels=_regrouped(words, phrases), problem=words.problem)
    differ = f"the tiers '{phrases.name}' and '{words.name}' differ"
    if drafted or (rated and len(_words_of(words)) != len(rated.labels)):
        cure = "make them agree, delete the wrong one, or choose one with --tier"
        raise FileError(path, None, f"{differ}, and both may have been corrected; {cure}")
    if rated:
        log.warning("%s: %s, and the first is read; --tier chooses the other", path, differ)
    return phrases


def _checksum_of(tier: Tier) -> str:
    return checksum(" ".join(_words_of(tier)))


def _words_of(tier: Tier) -> list[str]:
    return [word for label in sorted(tier.labels) for word in label.text.split()]


def _regrouped(words: Tier, phrases: Tier) -> list[Label]:
    """Each word joins the phrase that it overlaps most. One that was added in a pause is alone."""
    spans = sorted(label[:2] for label in phrases.labels)
    groups = defaultdict(list)
    for word in sorted(label for label in words.labels if label.text):
        following = bisect_right(spans, ((word.start + word.end) / 2,))
        overlaps = {
            (start, end): min(end, word.end) - max(start, word.start)
            for start, end in spans[max(following - 1, 0) : following + 1]
        }
        nearest = max(overlaps, key=overlaps.__getitem__)
        groups[nearest if overlaps[nearest] > 0 else word[:2]].append(word)
    return [
        Label(min(start, group[0].start), max(end, group[-1].end), " ".join(w.text for w in group))
        for (start, end), group in groups.items()
    ]
