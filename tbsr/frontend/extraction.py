"""The one path from audio to segments of features, for training and for decoding.

Recordings may have any length, since their frames wait in a temporary file.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from tbsr.corpus.audio.reading import Reader, read_blocks, sample_rate
from tbsr.corpus.audio.samples import Samples
from tbsr.corpus.utterance import Utterance, check_utterance
from tbsr.errors import AudioError, TbsrError
from tbsr.frontend.cmn import CepstralMean
from tbsr.frontend.encoders.encoder import Encoder
from tbsr.frontend.frames import Frames, join
from tbsr.frontend.learnt_projection import LearntProjection
from tbsr.frontend.mfcc import MfccFilters, analyse_blocks
from tbsr.frontend.segments import Segments
from tbsr.frontend.vad import cut_at_pauses
from tbsr.runtime.arrays import Floats, offsets_of
from tbsr.runtime.lazy import Computed, Spool
from tbsr.runtime.parallel import Workers

#: Little that tells phones apart lies above half of this rate.
HIGHEST_RATE = 16_000


class Features(NamedTuple):
    """Of some utterances."""

    segments: Segments
    lengths: list[list[int]]  # of each utterance's segments, in frames
    durations: list[float]  # in seconds
    problems: list[str | None]  # why each cannot be read; it then has no segments

    def in_memory(self, width: int) -> Frames:
        lengths = [*map(sum, self.lengths)]
        return Frames(
            join(self.segments.frames, [*chain(*self.lengths)], width).values, offsets_of(lengths)
        )


class _Analysed(NamedTuple):
    """One utterance, before CMN."""

    segments: list[Floats]
    mean: CepstralMean
    duration: float
    problem: str | None = None


@dataclass(frozen=True)
class FrontEnd:
    filters: MfccFilters
    encoder: Encoder | None = None
    learnt: LearntProjection | None = None

    def extract(self, utterances: Sequence[Utterance], read: Reader, workers: Workers) -> Features:
        """The frames that LDA takes: MFCC or an encoder's, through any learnt projection."""
        mfcc = self.analyse(utterances, read, workers)
        if not (self.encoder or self.learnt):
            return mfcc
        segments: Iterable[Floats] = mfcc.segments.frames
        if self.encoder:
            segments = self.encoder.encode(utterances, mfcc.lengths, read, workers)
        spool = Spool(np.float16)
        for frames in segments:
            spool.add(self.learnt.apply(frames) if self.learnt else frames)
        return mfcc._replace(segments=mfcc.segments._replace(frames=spool))

    def analyse(self, utterances: Sequence[Utterance], read: Reader, workers: Workers) -> Features:
        """MFCC with CMN for each speaker, in the segments that VAD finds."""
        spool, means = Spool(), defaultdict[str, CepstralMean](CepstralMean)
        owners, lengths, durations, problems = [], [], [], []
        analysed = workers.map(partial(_analyse, self.filters, read), utterances, "features")
        for utterance, (segments, mean, duration, problem) in zip(
            utterances, analysed, strict=True
        ):
            means[utterance.speaker].merge(mean)
            for segment in segments:
                spool.add(segment)
                owners.append(means[utterance.speaker])
            lengths.append([*map(len, segments)])
            durations.append(duration)
            problems.append(problem)
        frames = Computed(lambda segment: spool[segment] - owners[segment].value, len(owners))
        return Features(Segments(frames, [*map(len, lengths)]), lengths, durations, problems)


def _analyse(filters: MfccFilters, read: Reader, utterance: Utterance) -> _Analysed:
    mean, rate, sizes = CepstralMean(), int(filters.rate[0]), []

    def samples() -> Iterator[Samples]:
        for block in read(utterance, rate):
            sizes.append(len(block))
            yield block

    def values() -> Iterator[Floats]:
        for block in analyse_blocks(filters, samples()):
            mean.add(block)
            yield block.values

    try:
        segments = [*cut_at_pauses(values())]
    except AudioError as error:
        return _Analysed([], CepstralMean(), 0.0, str(error))
    return _Analysed(segments, mean, sum(sizes) / rate)


def read_for_training(utterance: Utterance, rate: int) -> Iterator[Samples]:
    """A `Reader` that refuses an utterance as soon as it proves too long."""
    seconds = 0.0
    for block in read_blocks(utterance, rate):
        seconds += len(block) / rate
        check_utterance(utterance, seconds)
        yield block


def common_rate(utterances: Sequence[Utterance]) -> int:
    """The median sampling rate of a sample of the recordings, up to `HIGHEST_RATE`."""
    rates, problem = [], ""
    for utterance in utterances[:: len(utterances) // 25 + 1]:
        try:
            rates.append(sample_rate(utterance))
        except AudioError as error:
            problem = str(error)
    if not rates:
        raise TbsrError(f"cannot read the training audio: {problem}")
    return min(sorted(rates)[len(rates) // 2], HIGHEST_RATE)
