"""Praat's TextGrid, in its long text form."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from praatio.utilities.textgrid_io import getTextgridAsStr

from tbsr.corpus.annotations.corrections import CHECKSUM
from tbsr.corpus.annotations.trigraphs import to_praat
from tbsr.corpus.audio.reading import read_blocks, sample_rate
from tbsr.decode.hypothesis import Hypothesis
from tbsr.errors import AudioError
from tbsr.formats.tiers import OutputTier, checksums, tiers
from tbsr.formats.timeline import Mark, end_of, milliseconds


def textgrid(hypotheses: Sequence[Hypothesis], unit: str) -> str:
    found = tiers(hypotheses, unit)
    # Praat refuses a grid of no length, or one that a label sticks out of.
    end = max(1, _recording_end(hypotheses), *(tier.marks[-1].end for tier in found if tier.marks))
    if record := checksums(found):
        found.append(OutputTier(CHECKSUM, CHECKSUM, "", [Mark(record, 0, end)], None))
    extent = {"xmin": 0, "xmax": end / 1000}
    entries = [
        {
            "class": "IntervalTier",
            "name": to_praat(tier.name),
            "entries": [(m.start / 1000, m.end / 1000, to_praat(m.text)) for m in tier.marks],
            **extent,
        }
        for tier in found
    ]
    return getTextgridAsStr({"tiers": entries, **extent}, "long_textgrid", includeBlankSpaces=True)


def _recording_end(hypotheses: Sequence[Hypothesis]) -> int:
    """Segments may stop short of it. If the audio has gone, the last one's end has to do."""
    last = max(hypotheses, key=end_of)
    if last.utterance.end is not None:
        with suppress(AudioError):
            rest = replace(last.utterance, end=None)
            rate = sample_rate(rest)
            return milliseconds(rest.start + sum(map(len, read_blocks(rest, rate))) / rate)
    return end_of(last)
