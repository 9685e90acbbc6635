"""From recordings of any length to normalised segments, which wait in a temporary file."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tbsr.corpus.audio.reading import Reader
from tbsr.corpus.audio.samples import Samples
from tbsr.corpus.utterance import Utterance
from tbsr.errors import AudioError
from tbsr.frontend.cmn import CepstralMean
from tbsr.frontend.encoders.encoder import Encoder
from tbsr.frontend.mfcc import MfccFilters, analyse_blocks
from tbsr.frontend.segments import Segments
from tbsr.frontend.vad import cut_at_pauses
from tbsr.runtime.arrays import Floats
from tbsr.runtime.lazy import Computed, Spool
from tbsr.runtime.parallel import Workers


class Features(NamedTuple):
    segments: Segments
    durations: list[float]  # of each utterance, in seconds
    problems: list[str | None]  # why each cannot be read; it then has no segments


@dataclass(frozen=True)
class FrontEnd:
    filters: MfccFilters
    encoder: Encoder | None

    def extract(self, utterances: Sequence[Utterance], read: Reader, workers: Workers) -> Features:
        """The frames are those that an experiment would have for these utterances."""
        features = _mfcc(utterances, read, self.filters, workers)
        if not self.encoder:
            return features
        lengths, spool = list(features.segments.each(map(len, features.segments.frames))), Spool()
        for frames in self.encoder.encode(utterances, lengths, read, workers):
            spool.add(frames)
        return features._replace(segments=features.segments._replace(frames=spool))


def _mfcc(
    utterances: Sequence[Utterance], read: Reader, filters: MfccFilters, workers: Workers
) -> Features:
    spool, rate = Spool(), int(filters.rate[0])

    def extract_one(utterance: Utterance) -> tuple[list[int], CepstralMean, float, str | None]:
        mean, sizes = CepstralMean(), []

        def samples() -> Iterator[Samples]:
            for block in read(utterance, rate):
                sizes.append(len(block))
                yield block

        def values() -> Iterator[Floats]:
            for block in analyse_blocks(filters, samples()):
                mean.add(block)
                yield block.values

        try:
            return [*map(spool.add, cut_at_pauses(values()))], mean, sum(sizes) / rate, None
        except AudioError as error:
            return [], CepstralMean(), 0.0, str(error)

    means: dict[str, CepstralMean] = defaultdict(CepstralMean)
    places, counts, durations, problems = [], [], [], []
    results = workers.map(extract_one, utterances, "features")
    for utterance, (numbers, mean, duration, problem) in zip(utterances, results, strict=True):
        means[utterance.speaker].merge(mean)
        places += [(number, means[utterance.speaker]) for number in numbers]
        counts.append(len(numbers))
        durations.append(duration)
        problems.append(problem)
    frames = Computed(
        lambda segment: spool[places[segment][0]] - places[segment][1].value, len(places)
    )
    return Features(Segments(frames, counts), durations, problems)
