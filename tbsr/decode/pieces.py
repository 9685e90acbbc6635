"""Utterances as the pieces in which they are decoded, so that memory stays bounded."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from tbsr.align.tree import POSITIONS
from tbsr.arrays import Floats
from tbsr.decode.lattice import Lattice, concatenate
from tbsr.features.frames import FRAMES_PER_SECOND
from tbsr.features.lda import Projection

LONGEST_PIECE = 40 * FRAMES_PER_SECOND
PAUSE_FRAMES = 25


class Pieces(NamedTuple):
    frames: list[Floats]  # of each piece, projected
    counts: list[int]  # of each utterance

    def regroup(self, lattices: Iterable[Lattice]) -> Iterator[Lattice]:
        """The lattice of each utterance, given those of the pieces."""
        remaining = iter(lattices)
        for count in self.counts:
            yield concatenate(list(islice(remaining, count)))

    def by_speaker(self, speakers: Sequence[str]) -> list[list[int]]:
        """The pieces of each speaker, given each utterance's speaker."""
        groups: dict[str, list[int]] = {}
        for piece, utterance in enumerate(
            np.repeat(np.arange(len(speakers)), self.counts).tolist()
        ):
            groups.setdefault(speakers[utterance], []).append(piece)
        return list(groups.values())


def cut_pieces(utterances: Iterable[Floats], projection: Projection) -> Pieces:
    """Project the cepstra of each utterance. One that is too short for a phone has no piece."""
    split = [_split(cepstra) if len(cepstra) >= POSITIONS else [] for cepstra in utterances]
    return Pieces([projection.apply(piece) for own in split for piece in own], [*map(len, split)])


def _split(cepstra: Floats) -> list[Floats]:
    """While too long, cut at the quietest stretch in the later half of what a piece may hold."""
    pieces = []
    while len(cepstra) > LONGEST_PIECE:
        energy = cepstra[LONGEST_PIECE // 2 : LONGEST_PIECE, 0]
        quietest = int(np.convolve(energy, np.ones(PAUSE_FRAMES), "valid").argmin())
        piece, cepstra = np.split(cepstra, [LONGEST_PIECE // 2 + quietest + PAUSE_FRAMES // 2])
        pieces.append(piece)
    return [*pieces, cepstra]
