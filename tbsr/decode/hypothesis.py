"""What was recognised in an utterance, or aligned with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.aligned_phones import aligned_phones
from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.acoustic.viterbi import Alignment
from tbsr.corpus.utterance import Utterance
from tbsr.decode.lattices.alternatives import Alternatives, Span, timed_words
from tbsr.decode.lattices.lattice import Lattice, Weights, concatenate
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.text.unspaced import join_words


@dataclass(frozen=True)
class Hypothesis:
    """Times count from the utterance's start. Pauses are left out."""

    utterance: Utterance
    duration: float  # seconds
    words: list[Span]  # or phones, if those are the unit of recognition
    phones: list[Span] = field(default_factory=list, repr=False)  # of an alignment's words
    alternatives: Alternatives | None = field(default=None, repr=False)
    problem: str | None = None  # why there is no result
    unspaced: bool = field(default=False, repr=False)  # whether its script joins the words

    @property
    def id(self) -> str:
        return self.utterance.id

    @property
    def text(self) -> str:
        return join_words((word.text for word in self.words), self.unspaced)


class BestPath(NamedTuple):
    """Of one segment."""

    frames: int
    words: list[Span]
    lattice: Lattice | None


@dataclass(frozen=True)
class LatticeReader:
    """From the lattices of an utterance's segments to its hypothesis."""

    weights: Weights
    spellings: Sequence[str]
    keeps_lattices: bool
    unspaced: bool = False

    def best_path(self, lattice: Lattice) -> BestPath:
        words = timed_words(lattice, self.weights, self.spellings)
        return BestPath(int(lattice.times[-1]), words, lattice if self.keeps_lattices else None)

    def hypothesis(
        self,
        utterance: Utterance,
        duration: float,
        paths: Sequence[BestPath],
        problem: str | None = None,
    ) -> Hypothesis:
        words, first = [], 0
        for path in paths:
            shift, first = first / FRAMES_PER_SECOND, first + path.frames
            words += [
                word._replace(start=round(word.start + shift, 2), end=round(word.end + shift, 2))
                for word in path.words
            ]
        alternatives = None
        if self.keeps_lattices:
            lattice = concatenate([path.lattice for path in paths if path.lattice])
            alternatives = Alternatives(lattice, self.weights, self.spellings)
        return Hypothesis(utterance, duration, words, [], alternatives, problem, self.unspaced)


def aligned_spans(
    alignment: Alignment, tying: Tying, words: Sequence[str], names: Sequence[str]
) -> tuple[list[Span], list[Span]]:
    """The words and the phones of an aligned utterance."""
    starts, lengths = aligned_phones(alignment, np.array([0]))
    positions = alignment.words[starts].tolist()
    phones = tying.phones_of(alignment.units[starts] // POSITIONS)
    times = np.column_stack([starts, starts + lengths]) / FRAMES_PER_SECOND
    by_word: dict[int, list[Span]] = {}
    for position, phone, (start, end) in zip(positions, phones, times.tolist(), strict=True):
        if position >= 0:
            by_word.setdefault(position, []).append(Span(names[phone], start, end))
    whole = [Span(words[n], parts[0].start, parts[-1].end) for n, parts in by_word.items()]
    return whole, [span for parts in by_word.values() for span in parts]
