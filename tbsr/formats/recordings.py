"""Which utterances make up a recording."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tbsr.corpus.datadir import Utterance, utterances_of


class Recording(NamedTuple):
    name: str
    source: str

    def __str__(self) -> str:
        return f"{self.name} ({self.source})"


def recording_of(utterance: Utterance) -> Recording:
    return Recording(utterance.recording or utterance.id, utterance.source)


def read_recordings(inputs: Sequence[Path], allow_pipes: bool = False) -> list[Utterance]:
    """As `utterances_of`, with each input once, and each utterance's recording named.

    An id that is taken gets a number, which depends on the order of the inputs. These names do not.
    """
    paths = list({(path.parent.resolve(), path.name): path for path in inputs}.values())
    names = [
        recording_of(own).name if path.is_dir() else path.stem
        for path in paths
        for own in utterances_of([path], allow_pipes)
    ]
    utterances = utterances_of(paths, allow_pipes)
    return [replace(own, recording=name) for own, name in zip(utterances, names, strict=True)]
