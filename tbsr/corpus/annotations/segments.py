"""Praat's TextGrids and ELAN's files, as the segments of a recording."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tbsr.corpus.annotations.corrections import corrected, split_record
from tbsr.corpus.annotations.elan import read_eaf
from tbsr.corpus.annotations.praat import read_textgrid
from tbsr.corpus.annotations.tier_choice import choose
from tbsr.corpus.annotations.tiers import Tier, speaker_of
from tbsr.errors import FileError
from tbsr.limits import TEXT_BYTES
from tbsr.text.markup import IGNORED
from tbsr.text.reading import read_bytes

READERS = {".eaf": read_eaf, ".textgrid": read_textgrid}


class AnnotatedSegment(NamedTuple):
    start: float  # seconds
    end: float
    text: str
    speaker: str  # or "", if the file names nobody


def read_annotations(
    path: Path, tiers: Sequence[str], at_once: bool = False
) -> list[AnnotatedSegment]:
    """The sorted segments of the tiers named or matched, or by default of the transcript."""
    found, record = split_record(_read_tiers(path))
    chosen = choose(path, found, tiers, at_once)
    if not tiers:
        chosen = [corrected(path, tier, found, record) for tier in chosen]
    chosen = [*map(_pass_over_ignored, chosen)]
    segments = [segment for tier in chosen for segment in _segments(path, tier)]
    taken = {(segment.start, segment.end) for segment in segments}
    vacant = {span: tier for tier in chosen for span in tier.vacant if span not in taken}
    return sorted(
        segments + [AnnotatedSegment(*span, "", speaker_of(tier)) for span, tier in vacant.items()]
    )


def read_turns(path: Path) -> dict[str, list[tuple[float, float]]]:
    """When each named speaker has anything annotated, in the order of their tiers."""
    turns: dict[str, list[tuple[float, float]]] = {}
    for tier in split_record(_read_tiers(path))[0]:
        if not tier.points and (speaker := speaker_of(tier)):
            spans = turns.setdefault(speaker, [])
            spans += [(s, e) for s, e, text in tier.labels if text and 0 <= s < e < math.inf]
    return turns


def _read_tiers(path: Path) -> list[Tier]:
    if path.suffix.lower() not in READERS:
        raise FileError(path, None, "this kind of file is not read; give a .TextGrid or .eaf")
    return READERS[path.suffix.lower()](path, read_bytes(path, TEXT_BYTES))


def _pass_over_ignored(tier: Tier) -> Tier:
    """Without the segments that SayMore has marked, on this tier or on an ancestor."""
    labels = (label for ancestor in tier.lineage for label in ancestor.labels)
    ignored = {label[:2] for label in labels if IGNORED.fullmatch(label.text)}
    return replace(
        tier,
        labels=[label for label in tier.labels if label[:2] not in ignored],
        vacant=[span for span in tier.vacant if span not in ignored],
    )


def _segments(path: Path, tier: Tier) -> list[AnnotatedSegment]:
    if tier.problem:
        raise FileError(path, None, f"on the tier '{tier.name}', {tier.problem}")
    segments, speaker = [], speaker_of(tier)
    for start, end, text in tier.labels:
        if max(0.0, start) < end < math.inf:
            segments.append(AnnotatedSegment(max(0.0, start), end, text, speaker))
        elif text:
            label = f"on the tier '{tier.name}', '{text[:40]}' runs from {start:g} to {end:g} s"
            raise FileError(path, None, f"{label}, which is no part of a recording; mend its times")
    return segments
