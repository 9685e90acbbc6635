"""A trained recogniser: the pipeline's decoding steps, in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tbsr import arrays
from tbsr.align.tree import Tying
from tbsr.arrays import Floats
from tbsr.corpus.audio import read_audio
from tbsr.corpus.datadir import Utterance, utterances_of
from tbsr.decode.decoder import Decoder
from tbsr.decode.lattice import Weights, best_words
from tbsr.decode.pieces import cut_pieces
from tbsr.features.cepstra import FrontEnd, analyse, normalise
from tbsr.features.extract import extract
from tbsr.features.lda import Projection
from tbsr.files import read_json
from tbsr.lang.ngram import Ngrams
from tbsr.lang.prefix_tree import Language, PrefixTree
from tbsr.model import read_manifest
from tbsr.parallel import Workers
from tbsr.templates.database import Templates
from tbsr.templates.index import Index

if TYPE_CHECKING:
    import networkx as nx


class Transcript(NamedTuple):
    id: str
    words: list[str]
    problem: str | None  # why the audio could not be read


@dataclass(frozen=True)
class Recognizer:
    front_end: FrontEnd
    projection: Projection
    decoder: Decoder
    language: Language
    weights: Weights
    phones: list[str]

    @classmethod
    def load(cls, path: Path | str) -> "Recognizer":
        """Memory-map a model folder."""
        folder = Path(path)
        settings, weights = read_manifest(folder)
        decoder = Decoder(
            arrays.load(folder / "templates", Templates),
            arrays.load(folder / "index", Index),
            arrays.load(folder / "tying", Tying),
            settings,
        )
        language = Language(
            read_json(folder / "words.json"),
            arrays.load(folder / "tree", PrefixTree),
            arrays.load(folder / "ngrams", Ngrams),
        )
        front_end = arrays.load(folder / "front_end", FrontEnd)
        projection = arrays.load(folder / "projection", Projection)
        phones = read_json(folder / "lexicon.json")["phones"]
        return cls(front_end, projection, decoder, language, weights, phones)

    def transcribe_all(
        self, utterances: Sequence[Utterance], workers: Workers
    ) -> Iterator[Transcript]:
        """The transcripts in order, each as soon as it is ready."""
        cepstra, problems = extract(utterances, self.front_end, workers)
        pieces = cut_pieces(cepstra.each(), self.projection)
        found = pieces.regroup(workers.map(self._recognise, pieces.frames, "decoding"))
        for utterance, words in zip(utterances, found, strict=True):
            yield Transcript(utterance.id, words, problems.get(utterance.id))

    def phone_graph(self, audio: Path | str) -> "nx.MultiDiGraph":
        """A recording's phone graph, as `tbsr.decode.inspection.to_networkx` describes it."""
        from tbsr.decode.inspection import to_networkx

        samples = read_audio(utterances_of([Path(audio)])[0], int(self.front_end.rate[0]))
        pieces = cut_pieces(normalise([analyse(self.front_end, samples)]), self.projection)
        queries = map(self.decoder.queries, pieces.frames)
        graphs = (self.decoder.graph(own, self.decoder.select(own)) for own in queries)
        return to_networkx(graphs, self.phones)

    def _recognise(self, frames: Floats) -> list[str]:
        lattice = self.decoder.decode(frames, self.language, self.weights)
        return best_words(lattice, self.weights, self.language.words)
