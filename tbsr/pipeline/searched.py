"""One evaluated set in stage 8: its lattices under any weights, and what went wrong in them."""

from collections.abc import Sequence
from typing import Any

from tbsr.acoustic.transcript_graph import pronounce
from tbsr.decode.diagnosis import Oracle, find_cause, graph_oracle
from tbsr.decode.lattices.lattice import Lattice, Weights
from tbsr.decode.lattices.rescoring import Rescorer
from tbsr.decode.search.crossings import Evidence
from tbsr.pipeline.evaluated import parts_for
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import graph, prepare, select
from tbsr.runtime.arrays import offsets_of
from tbsr.scoring.wer import count_errors
from tbsr.transcript import Transcript


class Searched:
    def __init__(self, job: Job, name: str, rescorer: Rescorer | None) -> None:
        self._job, self._name, self._rescorer = job, name, rescorer
        self._decoder, self._segments = (
            parts_for(job, name).decoder(),
            select.load_segments(job, name),
        )
        self._found: dict[Weights, list[Lattice]] = {}
        self.utterances, self.words = job.task.evaluated[name], self._decoder.language.words

    def __getstate__(self) -> dict[str, Any]:
        """A worker needs no earlier lattices, nor the rescorer, which cannot be pickled."""
        return {**vars(self), "_rescorer": None, "_found": {}}

    def lattices(self, weights: Weights) -> list[Lattice]:
        """One for each utterance, rescored if that is asked for."""
        found = self._search(weights)
        rescored = map(self._rescorer.rescore, found) if self._rescorer else found
        return list(self._segments.regroup(rescored))

    def diagnose(self, weights: Weights, transcripts: Sequence[Transcript]) -> dict[str, Any]:
        """By id: the phone graph's oracle errors and the reference's phones, and any cause.

        Only an utterance that was searched in one segment is examined.
        """
        job, decoder, lattices = self._job, self._decoder, self._search(weights)
        lexicon, firsts = prepare.load_lexicon(job), offsets_of(self._segments.counts)
        vocabulary = list({word for own in self.utterances for word in own.words or ()})
        numbers = dict(zip(vocabulary, decoder.language.numbers(vocabulary), strict=True))

        def examine(number: int) -> dict[str, Any]:
            said, segment = self.utterances[number].words or (), int(firsts[number])
            wrong = count_errors(said, transcripts[number].text.split()).errors
            if self._segments.counts[number] != 1:
                return {**Oracle(0, 0)._asdict(), "cause": "unknown" if wrong else None}
            stretches = graph.load_graph(job, self._name, segment).stretches
            oracle = graph_oracle(stretches, len(lexicon.phones), pronounce(said, lexicon))
            words, cause = [numbers[word] for word in said], None
            if wrong:
                cause = find_cause(
                    decoder, self._evidence(segment), lattices[segment], weights, words
                )
            return {**oracle._asdict(), "cause": cause}

        results = job.workers.map(examine, range(len(transcripts)), f"diagnosis, {self._name}")
        return {utterance.id: own for utterance, own in zip(self.utterances, results, strict=True)}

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
        found = select.load_selection(*place), graph.load_graph(*place)
        return self._decoder.evidence(
            self._decoder.hmm_costs(self._segments.frames[segment]), *found
        )
