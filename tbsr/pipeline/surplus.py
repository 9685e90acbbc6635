"""Training speech past `align.hours`: it is aligned once, and adds templates of rare contexts."""

import logging
from collections.abc import Iterator
from functools import partial

import numpy as np

from tbsr.acoustic.aligner import align_segments
from tbsr.acoustic.tree import Tying
from tbsr.acoustic.viterbi import Alignment
from tbsr.frontend.frames import FRAMES_PER_SECOND, Frames, Subset
from tbsr.frontend.lda import Projection
from tbsr.frontend.segments import Segments
from tbsr.lang.lexicon import SILENCE
from tbsr.pipeline.evaluated import parts_of
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import features
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Ints, offsets_of
from tbsr.runtime.lazy import Computed
from tbsr.templates.database import Templates, concatenate, cut_templates

log = logging.getLogger(__name__)

#: It is taken in order of speakers, about this many frames at a time.
BATCH_FRAMES = 2 * 3600 * FRAMES_PER_SECOND


def with_surplus(job: Job, templates: Templates, tying: Tying) -> Templates:
    """With more of each triphone that has fewer than `segment.examples`."""
    core = features.core_of(job, features.load_stream(job))
    shape, found = tying.table.shape[:-1], [templates]

    def triphones(own: Templates) -> Ints:
        return np.ravel_multi_index(tuple(own.triphones.T), shape)

    def rare(batch: Ints) -> Templates:
        new = _templates_of(job, core, batch)
        order = np.random.default_rng(0).permutation(np.flatnonzero(new.phones != SILENCE))
        order = order[np.argsort(triphones(new)[order], kind="stable")]
        own = triphones(new)[order]
        ranks = np.arange(len(own)) - np.searchsorted(own, own)
        return new.only(np.sort(order[counts[own] + ranks < job.settings.segment.examples]))

    counts = np.bincount(triphones(templates), minlength=np.prod(shape))
    for number, batch in enumerate(_batches(job, core)):
        found.append(job.journal.once(f"surplus {number}", Templates, partial(rare, batch)))
        np.add.at(counts, triphones(found[-1]), 1)
        hours = core.whole.lengths[batch].sum() / FRAMES_PER_SECOND / 3600
        log.info("%.1f more hours add %d templates", hours, len(found[-1].lengths))
    return concatenate(found) if found[1:] else templates


def _batches(job: Job, core: Subset) -> Iterator[Ints]:
    left = np.flatnonzero(~core.chosen & (core.whole.lengths > 0))
    left = np.array(sorted(left, key=lambda u: job.task.train[u].speaker), int)
    numbers = offsets_of(core.whole.lengths[left])[:-1] // BATCH_FRAMES
    return (left[numbers == number] for number in np.unique(numbers))


def _templates_of(job: Job, core: Subset, batch: Ints) -> Templates:
    """The model that aligns them is blind to held-out speakers, as in the earlier stages."""
    parts, train = parts_of(job, job.views[0]), job.task.train
    hmm, reduction = parts.hmm("ml"), arrays.load(parts.find("reduction"), Projection)
    segments = Segments(Computed(lambda n: core.whole.of(batch[n]), len(batch)), [1] * len(batch))
    results, _ = align_segments(
        [train[u] for u in batch], segments, parts.lda_fmllr(), hmm, parts.lexicon, job.workers
    )
    lengths, values = np.zeros(len(train), int), []
    alignments = [Alignment(np.empty(0, int), np.empty(0, int))]
    for u, result in sorted(zip(batch.tolist(), results, strict=True), key=lambda own: own[0]):
        if result:
            lengths[u] = len(result[0])
            values.append(reduction.apply(result[0]))
            alignments.append(result[1])
    empty = np.empty((0, len(reduction.shift)), np.float32)
    frames = Frames(np.concatenate([empty, *values]), offsets_of(lengths))
    alignment = Alignment._make(map(np.concatenate, zip(*alignments, strict=True)))
    return cut_templates(frames, alignment, hmm.tying, train, int(parts.filters.rate[0]))
