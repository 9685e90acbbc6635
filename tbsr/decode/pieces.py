"""Utterances as the pieces in which they are decoded, so that memory stays bounded."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from tbsr.align.tree import POSITIONS
from tbsr.arrays import Floats
from tbsr.decode.lattice import Lattice, concatenate
from tbsr.features.frames import FRAMES_PER_SECOND

Item = TypeVar("Item")

#: An utterance up to this long is one piece.
LONGEST_PIECE = 40 * FRAMES_PER_SECOND
#: A longer one is cut into pieces of about a sentence, in the quietest stretch of this length.
SENTENCE = 2 * FRAMES_PER_SECOND, 20 * FRAMES_PER_SECOND
PAUSE_FRAMES = 50


class Pieces(NamedTuple):
    frames: Sequence[Floats]  # of each piece
    counts: list[int]  # of each utterance

    def each(self, results: Iterable[Item]) -> Iterator[list[Item]]:
        """The results of each utterance, given one for each piece."""
        remaining = iter(results)
        return (list(islice(remaining, count)) for count in self.counts)

    def regroup(self, lattices: Iterable[Lattice]) -> Iterator[Lattice]:
        """The lattice of each utterance, given those of the pieces."""
        return map(concatenate, self.each(lattices))

    def owners(self) -> list[int]:
        """The utterance of each piece."""
        return np.repeat(np.arange(len(self.counts)), self.counts).tolist()

    def by_speaker(self, speakers: Sequence[str]) -> list[list[int]]:
        """The pieces of each speaker, given each utterance's speaker."""
        groups: dict[str, list[int]] = {}
        for piece, utterance in enumerate(self.owners()):
            groups.setdefault(speakers[utterance], []).append(piece)
        return list(groups.values())


def cut_pieces(utterances: Iterable[Floats]) -> Pieces:
    """Cut the cepstra of each utterance."""
    split = [list(cut_at_pauses([cepstra])) for cepstra in utterances]
    return Pieces([piece for own in split for piece in own], [*map(len, split)])


def cut_at_pauses(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """The pieces of an utterance whose cepstra come in blocks. If too short for a phone, none."""
    held: Floats = np.empty(0)
    longest = LONGEST_PIECE
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else block
        while len(held) > longest:
            longest = SENTENCE[1] + SENTENCE[0]
            piece, held = np.split(held, [_pause(held[: SENTENCE[1], 0])])
            yield piece
    if len(held) >= POSITIONS:
        yield held


def _pause(energy: Floats) -> int:
    """The middle of the quietest stretch that leaves a sentence before it."""
    sums = np.convolve(energy[SENTENCE[0] :], np.ones(PAUSE_FRAMES), "valid")
    return SENTENCE[0] + int(sums.argmin()) + PAUSE_FRAMES // 2
