"""Which utterances make up a recording."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tbsr.corpus.utterance import Utterance


class Recording(NamedTuple):
    name: str
    source: str

    def __str__(self) -> str:
        return f"{self.name} ({self.source})"


def recording_of(utterance: Utterance) -> Recording:
    return Recording(utterance.recording or utterance.id, utterance.source)


def distinct_inputs(inputs: Sequence[Path]) -> list[Path]:
    """Each once, by whatever way its folder is named."""
    return list({(path.parent.resolve(), path.name): path for path in inputs}.values())
