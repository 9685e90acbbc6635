"""The formats by name."""

from collections.abc import Sequence

from tbsr.formats.lines import FORMATS
from tbsr.transcript import Transcript


def format_transcripts(transcripts: Sequence[Transcript], name: str, n_best: int | None) -> str:
    """The file for the utterances of one recording."""
    return "".join(f"{line}\n" for own in transcripts for line in FORMATS[name](own, n_best))
