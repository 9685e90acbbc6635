"""What was recognised in an utterance, or aligned with it."""

from dataclasses import dataclass, field

from tbsr.corpus.utterance import Utterance
from tbsr.decode.lattices.alternatives import Alternatives, Span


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
