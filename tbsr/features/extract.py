"""From recordings to mean-normalised cepstra."""

from collections import defaultdict
from collections.abc import Sequence

from tbsr.corpus.audio import read_blocks, sample_rate
from tbsr.corpus.utterance import Utterance
from tbsr.errors import AudioError, TbsrError
from tbsr.features.cepstra import Cepstra, FrontEnd, analyse, normalise
from tbsr.features.frames import Frames, join
from tbsr.parallel import Workers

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
    utterances: Sequence[Utterance], front_end: FrontEnd, workers: Workers
) -> tuple[Frames, dict[str, str]]:
    """The cepstra, and by id why any utterance is unreadable. Those have no frames."""

    def read(utterance: Utterance) -> tuple[Cepstra, str | None]:
        try:
            return analyse(front_end, read_blocks(utterance, int(front_end.rate[0]))), None
        except AudioError as error:
            return analyse(front_end, []), str(error)

    results = list(workers.map(read, utterances, "features"))
    by_speaker = defaultdict(list)
    for number, utterance in enumerate(utterances):
        by_speaker[utterance.speaker].append(results[number][0])
    normalised = {speaker: iter(normalise(own)) for speaker, own in by_speaker.items()}
    frames = join(
        (next(normalised[utterance.speaker]) for utterance in utterances),
        [len(cepstra.values) for cepstra, _ in results],
        front_end.dct.shape[1],
    )
    problems = zip(utterances, results, strict=True)
    return frames, {utterance.id: problem for utterance, (_, problem) in problems if problem}
