"""From recordings of any length to normalised pieces, which wait in a temporary file."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tbsr.align.tree import POSITIONS
from tbsr.arrays import Floats
from tbsr.corpus.datadir import Utterance
from tbsr.corpus.decoders import Samples
from tbsr.decode.pieces import Pieces
from tbsr.errors import AudioError
from tbsr.features.cepstra import FrontEnd, Mean, analyse_blocks
from tbsr.lazy import Computed, Spool
from tbsr.parallel import Workers

#: An utterance's samples at a given rate, a block at a time.
Reader = Callable[[Utterance, int], Iterable[Samples]]
#: An utterance's pieces, from its blocks of frames.
Cutter = Callable[[Iterable[Floats]], Iterable[Floats]]


class Heard(NamedTuple):
    pieces: Pieces
    durations: list[float]  # of each utterance, in seconds
    problems: list[str | None]  # why each cannot be read; it then has no pieces


def uncut(blocks: Iterable[Floats]) -> list[Floats]:
    own = list(blocks)
    return [np.concatenate(own)] if sum(map(len, own)) >= POSITIONS else []


def hear(
    utterances: Sequence[Utterance],
    read: Reader,
    cut: Cutter,
    front_end: FrontEnd,
    workers: Workers,
) -> Heard:
    """The frames are those that `tbsr.features.extract` gives."""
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
            return [*map(spool.add, cut(values()))], mean, sum(sizes) / rate, None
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
