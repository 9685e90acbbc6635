"""Utterances as the pieces in which they are decoded, so that memory stays bounded."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np

from tbsr.align.tree import POSITIONS
from tbsr.arrays import Floats
from tbsr.decode.lattice import Lattice, concatenate
from tbsr.features.frames import FRAMES_PER_SECOND
from tbsr.lazy import Computed

Item = TypeVar("Item")

#: An utterance up to this long is one piece.
LONGEST_PIECE = 40 * FRAMES_PER_SECOND
#: A longer one is cut at every pause of this length, since the language model expects sentences.
PAUSE_FRAMES = 60
#: A pause's energy is below this share of the way from the quiet frames' to the loud ones'.
PAUSE_LEVEL = 0.2
SHORTEST_PIECE, LOOK_AHEAD = FRAMES_PER_SECOND, 30 * FRAMES_PER_SECOND


class Pieces(NamedTuple):
    frames: Sequence[Floats]  # of each piece
    counts: list[int]  # of each utterance
    transforms: Sequence[Floats] = ()  # that adapted the frames: one for each speaker

    def each(self, results: Iterable[Item]) -> Iterator[list[Item]]:
        """The results of each utterance, given one for each piece."""
        remaining = iter(results)
        return (list(islice(remaining, count)) for count in self.counts)

    def regroup(self, lattices: Iterable[Lattice]) -> Iterator[Lattice]:
        """The lattice of each utterance, given those of the pieces."""
        return map(concatenate, self.each(lattices))

    def joined(self) -> "Pieces":
        """With each utterance's pieces as one."""
        runs = [own for own in self.each(range(len(self.frames))) if own]
        frames = Computed(lambda n: np.concatenate([self.frames[p] for p in runs[n]]), len(runs))
        return Pieces(frames, [min(count, 1) for count in self.counts])

    def owners(self) -> list[int]:
        """The utterance of each piece."""
        return np.repeat(np.arange(len(self.counts)), self.counts).tolist()

    def by_speaker(self, speakers: Sequence[str]) -> list[list[int]]:
        """The pieces of each speaker, given each utterance's speaker."""
        groups: dict[str, list[int]] = {}
        for piece, utterance in enumerate(self.owners()):
            groups.setdefault(speakers[utterance], []).append(piece)
        return list(groups.values())


def cut_at_pauses(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """The pieces of an utterance whose cepstra come in blocks. If too short for a phone, none."""
    held: Floats = np.empty(0)
    levels = None  # of the quiet and the loud frames ahead, once the utterance is known to be long
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else block
        while len(held) > (LONGEST_PIECE if levels is None else LOOK_AHEAD):
            energy = held[:LOOK_AHEAD, 0]
            levels = np.percentile(energy, [3, 95])
            piece, held = np.split(held, [_pause(energy, levels) or _quietest(energy)])
            yield piece
    while levels is not None and (cut := _pause(held[:, 0], levels)):
        piece, held = np.split(held, [cut])
        yield piece
    if len(held) >= POSITIONS:
        yield held


def piece_lengths(cepstra: Floats) -> list[int]:
    return [*map(len, cut_at_pauses([cepstra]))]


def _pause(energy: Floats, levels: Floats) -> int | None:
    """The middle of the first pause that has a piece before it and after it."""
    if len(energy) < 2 * SHORTEST_PIECE + PAUSE_FRAMES:
        return None
    means, (quiet, loud) = _means(energy), levels
    pauses = np.flatnonzero(means < quiet + PAUSE_LEVEL * (loud - quiet))
    if not len(pauses):
        return None
    deepest = pauses[0] + means[pauses[0] :][:SHORTEST_PIECE].argmin()
    return SHORTEST_PIECE + int(deepest) + PAUSE_FRAMES // 2


def _quietest(energy: Floats) -> int:
    return SHORTEST_PIECE + int(_means(energy).argmin()) + PAUSE_FRAMES // 2


def _means(energy: Floats) -> Floats:
    window = np.full(PAUSE_FRAMES, 1 / PAUSE_FRAMES)
    return np.convolve(energy[SHORTEST_PIECE:-SHORTEST_PIECE], window, "valid")
