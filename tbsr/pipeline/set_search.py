"""One evaluated set in stage 8: its lattices under any weights, and what went wrong in them."""

from collections.abc import Iterable, Sequence
from typing import Any

from tbsr.acoustic.transcript_graph import pronounce
from tbsr.decode.diagnosis import Oracle, find_cause, graph_oracle
from tbsr.decode.hypothesis import Hypothesis, LatticeReader
from tbsr.decode.lattices.lattice import Lattice, Weights, concatenate
from tbsr.decode.lattices.rescoring import Rescorer
from tbsr.decode.search.crossings import Evidence
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import graph, prepare, select
from tbsr.runtime.arrays import offsets_of
from tbsr.scoring.wer import count_errors


class SetSearch:
    def __init__(self, job: Job, name: str, rescorer: Rescorer | None) -> None:
        self._job, self._name, self._rescorer = job, name, rescorer
        self._decoder = select.components_for(job, name).decoder()
        self._segments = select.load_segments(job, name)
        self._found: dict[Weights, list[Lattice]] = {}
        self.utterances, self.words = job.task.evaluated[name], self._decoder.language.words

    def __getstate__(self) -> dict[str, Any]:
        """A worker needs no earlier lattices, nor the rescorer, which cannot be pickled."""
        return {**vars(self), "_rescorer": None, "_found": {}}

    def lattices(self, weights: Weights) -> list[Lattice]:
        """One for each utterance."""
        return [*map(concatenate, self._segments.each(self._rescored(weights)))]

    def hypotheses(self, weights: Weights) -> list[Hypothesis]:
        reader = LatticeReader(weights, self.words, keeps_lattices=True)
        results = self._segments.each(map(reader.best_path, self._rescored(weights)))
        return [
            reader.hypothesis(u, sum(path.frames for path in paths) / FRAMES_PER_SECOND, paths)
            for u, paths in zip(self.utterances, results, strict=True)
        ]

    def diagnose(self, weights: Weights, hypotheses: Sequence[Hypothesis]) -> dict[str, Any]:
        """By id: the phone graph's oracle errors and the reference's phones, and any cause.

        Only an utterance that was searched in one segment is examined.
        """
        job, decoder, lattices = self._job, self._decoder, self._search(weights)
        lexicon, firsts = prepare.load_lexicon(job), offsets_of(self._segments.counts)
        vocabulary = list({word for u in self.utterances for word in u.words or ()})
        numbers = dict(zip(vocabulary, decoder.language.tokens_of(vocabulary), strict=True))
        texts = [hypothesis.text for hypothesis in hypotheses]

        def examine(number: int) -> dict[str, Any]:
            said, segment = self.utterances[number].words or (), int(firsts[number])
            wrong = count_errors(said, texts[number].split()).errors
            if self._segments.counts[number] != 1:
                return {**Oracle(0, 0)._asdict(), "cause": "unknown" if wrong else None}
            stretches = graph.load_graph(job, self._name, segment).stretches
            oracle = graph_oracle(stretches, len(lexicon.phones), pronounce(said, lexicon))
            words, cause = [number for word in said for number in numbers[word]], None
            if wrong:
                cause = find_cause(
                    decoder, self._evidence(segment), lattices[segment], weights, words
                )
            return {**oracle._asdict(), "cause": cause}

        results = job.workers.map(examine, range(len(texts)), f"diagnosis, {self._name}")
        return {u.id: result for u, result in zip(self.utterances, results, strict=True)}

    def _rescored(self, weights: Weights) -> Iterable[Lattice]:
        found = self._search(weights)
        return map(self._rescorer.rescore, found) if self._rescorer else found

    def _search(self, weights: Weights) -> list[Lattice]:
        """The lattice of each segment. Tuning may end on weights that it has tried."""

        def search(segment: int) -> Lattice:
            return self._decoder.search(self._evidence(segment), weights)[0]

        if weights not in self._found:
            segments, title = range(len(self._segments.frames)), f"search, {self._name}"
            self._found = {weights: list(self._job.workers.map(search, segments, title))}
        return self._found[weights]

    def _evidence(self, segment: int) -> Evidence:
        place = self._job, self._name, segment
        selection = select.load_selection(*place, self._decoder.tying)
        return self._decoder.evidence(selection, graph.load_graph(*place))
