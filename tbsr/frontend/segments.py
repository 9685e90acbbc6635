"""Utterances as the segments in which they are decoded, so that memory stays bounded."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from tbsr.runtime.arrays import Floats
from tbsr.runtime.lazy import Computed

Item = TypeVar("Item")


class Segments(NamedTuple):
    frames: Sequence[Floats]  # of each segment
    counts: list[int]  # of each utterance
    transforms: Sequence[Floats] = ()  # that adapted the frames: one for each speaker

    def each(self, results: Iterable[Item]) -> Iterator[list[Item]]:
        """The results of each utterance, given one for each segment."""
        remaining = iter(results)
        return (list(islice(remaining, count)) for count in self.counts)

    def joined(self) -> "Segments":
        """With each utterance's segments as one."""
        runs = [run for run in self.each(range(len(self.frames))) if run]
        frames = Computed(lambda n: np.concatenate([self.frames[p] for p in runs[n]]), len(runs))
        return Segments(frames, [min(count, 1) for count in self.counts])

    def owners(self) -> list[int]:
        """The utterance of each segment."""
        return np.repeat(np.arange(len(self.counts)), self.counts).tolist()

    def by_speaker(self, speakers: Sequence[str]) -> list[list[int]]:
        """The segments of each speaker, given each utterance's speaker."""
        groups: dict[str, list[int]] = {}
        for segment, utterance in enumerate(self.owners()):
            groups.setdefault(speakers[utterance], []).append(segment)
        return list(groups.values())
