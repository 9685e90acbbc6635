"""What was recognised in an utterance, or aligned with it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from tbsr.checks import as_count
from tbsr.corpus.utterance import Utterance
from tbsr.decode.alternatives import Sentence, Span, sentences, timed_words
from tbsr.decode.lattice import Lattice, Weights, best_words


class Alternatives(NamedTuple):
    """All that the search kept."""

    lattice: Lattice
    weights: Weights
    spellings: Sequence[str]  # of the lattice's words

    def timed_words(self) -> list[Span]:
        return timed_words(*self)

    def n_best(self, count: int) -> list[Sentence]:
        """The best distinct sentences, as far as the lattice has so many."""
        best = Sentence(best_words(*self), 0.0)  # of equally good sentences, it is always this one
        others = (own for own in sentences(*self) if own.words != best.words)
        return [best, *islice(others, as_count("the number of sentences", count) - 1)]


@dataclass(frozen=True)
class Transcript:
    """Times count from the utterance's start. Pauses are left out."""

    utterance: Utterance
    duration: float  # seconds
    words: list[Span]  # or phones, if those are the unit of recognition
    phones: list[Span] = field(default_factory=list, repr=False)  # of an alignment's words
    alternatives: Alternatives | None = field(default=None, repr=False)
    problem: str | None = None  # why there is no result

    @property
    def id(self) -> str:
        return self.utterance.id

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)

    def format(self, name: str, n_best: int | None = None) -> str:
        """As the text of a file, in one of the formats of ``tbsr transcribe``."""
        from tbsr.formats.registry import format_transcripts

        return format_transcripts([self], str(name), n_best)
