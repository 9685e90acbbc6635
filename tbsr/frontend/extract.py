"""From recordings to mean-normalised cepstra."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tbsr.corpus.audio.reading import read_blocks, sample_rate
from tbsr.corpus.utterance import Utterance, check_utterance
from tbsr.errors import AudioError, TbsrError
from tbsr.frontend.cmn import CepstralMean
from tbsr.frontend.frames import Frames, join
from tbsr.frontend.mfcc import Mfcc, MfccFilters, analyse
from tbsr.runtime.arrays import Floats
from tbsr.runtime.parallel import Workers

#: Little that tells phones apart lies above half of this rate.
HIGHEST_RATE = 16_000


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


def extract(
    utterances: Sequence[Utterance], filters: MfccFilters, workers: Workers, limited: bool = False
) -> tuple[Frames, dict[str, str]]:
    """The cepstra, and by id why any utterance is unreadable. Those have no frames.

    If `limited`, one that is too long to train on is an error.
    """
    rate = int(filters.rate[0])

    def samples(utterance: Utterance) -> Iterator[Floats]:
        seconds = 0.0
        for block in read_blocks(utterance, rate):
            seconds += len(block) / rate
            if limited:
                check_utterance(utterance, seconds)
            yield block

    def read(utterance: Utterance) -> tuple[Mfcc, str | None]:
        try:
            return analyse(filters, samples(utterance)), None
        except AudioError as error:
            return analyse(filters, []), str(error)

    means: dict[str, CepstralMean] = defaultdict(CepstralMean)
    values, problems = [], {}
    results = workers.map(read, utterances, "features")
    for utterance, (cepstra, problem) in zip(utterances, results, strict=True):
        means[utterance.speaker].add(cepstra)
        values.append(cepstra.values)
        if problem:
            problems[utterance.id] = problem
    normalised = (own - means[u.speaker].value for u, own in zip(utterances, values, strict=True))
    return join(normalised, [*map(len, values)], filters.dct.shape[1]), problems
