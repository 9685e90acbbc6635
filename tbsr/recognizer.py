"""A trained recogniser: the pipeline's decoding steps, in memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tbsr import arrays
from tbsr.arrays import Floats
from tbsr.corpus.audio import read_audio
from tbsr.corpus.datadir import Utterance, utterances_of
from tbsr.decode.adaptation import Normaliser
from tbsr.decode.decoder import Decoder
from tbsr.decode.lattice import Lattice, Weights
from tbsr.decode.rescoring import Rescorer
from tbsr.features.cepstra import FrontEnd, analyse, normalise
from tbsr.features.extract import extract
from tbsr.files import read_json
from tbsr.model import read_manifest
from tbsr.parallel import Workers, local_workers
from tbsr.parts import Parts
from tbsr.transcript import Transcript

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True)
class Recognizer:
    front_end: FrontEnd
    normaliser: Normaliser
    decoder: Decoder
    weights: Weights
    rescorer: Rescorer | None
    phones: list[str]

    @classmethod
    def load(cls, path: Path | str, rescore_lm: Path | str | None = None) -> "Recognizer":
        """Memory-map a model folder, and open any larger language model to rescore with."""
        folder = Path(path)
        settings, weights = read_manifest(folder)
        parts = Parts(folder.joinpath, settings)
        rescorer = Rescorer(Path(rescore_lm), parts.language.words) if rescore_lm else None
        front_end = arrays.load(folder / "front_end", FrontEnd)
        phones = read_json(folder / "lexicon.json")["phones"]
        return cls(front_end, parts.normaliser(), parts.decoder(), weights, rescorer, phones)

    def transcribe_all(
        self, utterances: Sequence[Utterance], workers: Workers
    ) -> Iterator[Transcript]:
        """The transcripts in order: after adapting to all speakers, each as soon as it is ready."""
        cepstra, problems = extract(utterances, self.front_end, workers)
        pieces = self.normaliser.pieces(cepstra.each(), [u.speaker for u in utterances], workers)
        lattices = pieces.regroup(workers.map(self._recognise, pieces.frames, "decoding"))
        for utterance, lattice in zip(utterances, lattices, strict=True):
            problem = problems.get(utterance.id)
            yield Transcript(
                utterance.id, lattice, self.weights, self.decoder.language.words, problem
            )

    def phone_graph(self, audio: Path | str) -> "nx.MultiDiGraph":
        """A recording's phone graph, as `tbsr.decode.inspection.to_networkx` describes it."""
        from tbsr.decode.inspection import to_networkx

        samples = read_audio(utterances_of([Path(audio)])[0], int(self.front_end.rate[0]))
        with local_workers(1) as workers:
            pieces = self.normaliser.pieces(
                normalise([analyse(self.front_end, samples)]), [""], workers
            )
        graphs = (self.decoder.match(frames)[1] for frames in pieces.frames)
        return to_networkx(graphs, self.phones)

    def _recognise(self, frames: Floats) -> Lattice:
        lattice = self.decoder.decode(frames, self.weights)
        return self.rescorer.rescore(lattice) if self.rescorer else lattice
