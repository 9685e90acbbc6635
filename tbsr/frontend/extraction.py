"""From recordings of any length to normalised pieces, which wait in a temporary file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tbsr.corpus.audio.reading import Reader
from tbsr.corpus.audio.samples import Samples
from tbsr.corpus.utterance import Utterance
from tbsr.errors import AudioError
from tbsr.frontend.cmn import Mean
from tbsr.frontend.encoders.encoder import Encoder
from tbsr.frontend.mfcc import FrontEnd, analyse_blocks
from tbsr.frontend.segments import Pieces
from tbsr.frontend.vad import cut_at_pauses
from tbsr.runtime.arrays import Floats
from tbsr.runtime.lazy import Computed, Spool
from tbsr.runtime.parallel import Workers


class Heard(NamedTuple):
    pieces: Pieces
    durations: list[float]  # of each utterance, in seconds
    problems: list[str | None]  # why each cannot be read; it then has no pieces


@dataclass(frozen=True)
class Ear:
    front_end: FrontEnd
    encoder: Encoder | None

    def hear(self, utterances: Sequence[Utterance], read: Reader, workers: Workers) -> Heard:
        """The frames are those that an experiment would have for these utterances."""
        heard = _cepstra(utterances, read, self.front_end, workers)
        if not self.encoder:
            return heard
        lengths, spool = list(heard.pieces.each(map(len, heard.pieces.frames))), Spool()
        for frames in self.encoder.encode(utterances, lengths, read, workers):
            spool.add(frames)
        return heard._replace(pieces=heard.pieces._replace(frames=spool))


def _cepstra(
    utterances: Sequence[Utterance], read: Reader, front_end: FrontEnd, workers: Workers
) -> Heard:
    spool, rate = Spool(), int(front_end.rate[0])

    def hear_one(utterance: Utterance) -> tuple[list[int], Mean, float, str | None]:
        mean, sizes = Mean(), []

        def samples() -> Iterator[Samples]:
            for block in read(utterance, rate):
                sizes.append(len(block))
                yield block

        def values() -> Iterator[Floats]:
            for block in analyse_blocks(front_end, samples()):
                mean.add(block)
                yield block.values

        try:
            return [*map(spool.add, cut_at_pauses(values()))], mean, sum(sizes) / rate, None
        except AudioError as error:
            return [], Mean(), 0.0, str(error)

    means: dict[str, Mean] = defaultdict(Mean)
    places, counts, durations, problems = [], [], [], []
    results = workers.map(hear_one, utterances, "features")
    for utterance, (numbers, mean, duration, problem) in zip(utterances, results, strict=True):
        means[utterance.speaker].merge(mean)
        places += [(number, means[utterance.speaker]) for number in numbers]
        counts.append(len(numbers))
        durations.append(duration)
        problems.append(problem)
    frames = Computed(lambda piece: spool[places[piece][0]] - places[piece][1].value, len(places))
    return Heard(Pieces(frames, counts), durations, problems)
