"""Training speech outside the core: it is aligned once, and adds templates of rare contexts."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tbsr.acoustic.aligner import Aligner
from tbsr.acoustic.viterbi import Alignment
from tbsr.corpus.utterance import Utterance
from tbsr.frontend.frames import FRAMES_PER_SECOND, Frames, Subset
from tbsr.frontend.projection import Projection
from tbsr.frontend.segments import Segments
from tbsr.lang.lexicon import SILENCE
from tbsr.runtime.arrays import Ints, offsets_of
from tbsr.runtime.journal import Journal
from tbsr.runtime.lazy import Computed
from tbsr.runtime.parallel import Workers
from tbsr.templates.database import Templates, concatenate, cut_templates

log = logging.getLogger(__name__)

#: It is taken in order of speakers, about this many frames at a time.
BATCH_FRAMES = 2 * 3600 * FRAMES_PER_SECOND


@dataclass(frozen=True)
class Surplus:
    utterances: Sequence[Utterance]  # all of training
    core: Subset
    aligner: Aligner
    reduction: Projection
    rate: int
    workers: Workers

    def added_to(self, templates: Templates, examples: int, journal: Journal) -> Templates:
        """With more of each triphone that has fewer than so many examples."""
        shape, found = self.aligner.hmm.tying.table.shape[:-1], [templates]

        def triphones(some: Templates) -> Ints:
            return np.ravel_multi_index(tuple(some.triphones.T), shape)

        def rare(batch: Ints) -> Templates:
            new = self._templates_of(batch)
            order = np.random.default_rng(0).permutation(np.flatnonzero(new.phones != SILENCE))
            order = order[np.argsort(triphones(new)[order], kind="stable")]
            kinds = triphones(new)[order]
            ranks = np.arange(len(kinds)) - np.searchsorted(kinds, kinds)
            return new.only(np.sort(order[counts[kinds] + ranks < examples]))

        counts = np.bincount(triphones(templates), minlength=np.prod(shape))
        for number, batch in enumerate(self._batches()):
            found.append(journal.once(f"surplus {number}", Templates, partial(rare, batch)))
            np.add.at(counts, triphones(found[-1]), 1)
            hours = self.core.whole.lengths[batch].sum() / FRAMES_PER_SECOND / 3600
            log.info("%.1f more hours add %d templates", hours, len(found[-1].lengths))
        return concatenate(found) if found[1:] else templates

    def _batches(self) -> Iterator[Ints]:
        lengths = self.core.whole.lengths
        left = np.flatnonzero(~self.core.chosen & (lengths > 0))
        left = np.array(sorted(left, key=lambda u: self.utterances[int(u)].speaker), int)
        numbers = offsets_of(lengths[left])[:-1] // BATCH_FRAMES
        return (left[numbers == number] for number in np.unique(numbers))

    def _templates_of(self, batch: Ints) -> Templates:
        stream, utterances = self.core.whole, [self.utterances[u] for u in batch.tolist()]
        segments = Segments(Computed(lambda n: stream.of(batch[n]), len(batch)), [1] * len(batch))
        results, _ = self.aligner.align(utterances, segments, self.workers)
        lengths, values = np.zeros(len(self.utterances), int), []
        alignments = [Alignment(np.empty(0, int), np.empty(0, int))]
        for u, result in sorted(
            zip(batch.tolist(), results, strict=True), key=lambda pair: pair[0]
        ):
            if result:
                lengths[u] = len(result[0])
                values.append(self.reduction.apply(result[0]))
                alignments.append(result[1])
        empty = np.empty((0, len(self.reduction.shift)), np.float32)
        frames = Frames(np.concatenate([empty, *values]), offsets_of(lengths))
        alignment = Alignment._make(map(np.concatenate, zip(*alignments, strict=True)))
        return cut_templates(frames, alignment, self.aligner.hmm.tying, self.utterances, self.rate)
