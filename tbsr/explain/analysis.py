"""What an explanation holds. Times are in seconds, and costs in the search's unit: half a nat."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from tbsr.corpus.audio.samples import Samples
from tbsr.corpus.utterance import Utterance
from tbsr.decode.diagnosis import Cause
from tbsr.decode.lattices.lattice import Weights
from tbsr.text.unspaced import join_words

if TYPE_CHECKING:
    import networkx as nx


class Match(NamedTuple):
    """A training template that a stretch of the input was warped to."""

    template: int
    clip: Utterance  # the training utterance, with the template's own start and end in its source
    word: str | None  # that it was cut from; None in a pause
    context: tuple[str, str]  # the phones before and after it there
    distance: float  # by DTW, for each input frame
    fits_context: bool  # whether it begins and ends in the classes that the input's context has
    frames: int
    path: list[int]  # the template's frame for each input frame


class Shares(NamedTuple):
    """What each source of knowledge adds to a path's cost, after its weight. Lower is better."""

    templates: float = 0.0
    hmm: float = 0.0
    language: float = 0.0  # the language model, the pronunciation and the word penalty

    @property
    def total(self) -> float:
        return sum(self)


class Phone(NamedTuple):
    name: str
    start: float
    end: float
    shares: Shares  # its word's language cost is spread evenly over that word's phones
    matches: list[Match]  # best first
    bridged: bool = False  # no whole template won it, so the matches are stand-ins


class Word(NamedTuple):
    text: str | None  # None for a pause
    start: float
    end: float
    confidence: float | None  # only on the best path
    shares: Shares
    phones: list[Phone]


class Reading(NamedTuple):
    """A path through the whole utterance."""

    words: list[Word]
    shares: Shares  # of all its words, and of the sentence's end
    unspaced: bool = False  # whether its script joins the words

    @property
    def said(self) -> list[str]:
        return [word.text for word in self.words if word.text is not None]

    @property
    def text(self) -> str:
        return join_words(self.said, self.unspaced)


class Arc(NamedTuple):
    """A phone that the phone graph offered near the best path."""

    phone: str
    start: float
    end: float
    excess: float  # of the best path through it over the graph's best path, by acoustic cost alone


@dataclass(frozen=True)
class Analysis:
    """Why the recogniser found these words in one utterance."""

    id: str
    samples: Samples = field(repr=False)
    rate: int  # of the samples, and the model's own
    weights: Weights
    best: Reading  # it has no words where the audio holds no speech
    #: The reference, where there is one that differs and whose words are all known; otherwise
    #: the second best sentence, if the lattice has one.
    rival: Reading | None
    rival_is_reference: bool
    reference: tuple[str, ...] | None
    cause: Cause | None  # of the errors, where there is a reference and there are any
    unknown_words: tuple[str, ...]  # of the reference, which cannot be recognised
    arcs: list[Arc] = field(repr=False)
    #: The whole phone graph, as `tbsr.decode.matching.inspection.to_networkx` describes it.
    graph: "nx.MultiDiGraph" = field(repr=False)
