"""Stage 2: from a flat start to tied triphones, on cepstra and their deltas."""

import logging
from pathlib import Path

import numpy as np

from tbsr.acoustic.transcript_graph import pronounce
from tbsr.acoustic.tree import Tying
from tbsr.acoustic.viterbi import Alignment
from tbsr.frontend.frames import Frames, join, with_deltas
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import features, prepare
from tbsr.pipeline.task import TRAIN
from tbsr.runtime import arrays
from tbsr.train.viterbi import Trainer

log = logging.getLogger(__name__)

UNALIGNED = "unaligned.txt"
#: Higher cepstra help LDA, but not a diagonal Gaussian.
CEPSTRA = 13


def run(job: Job) -> None:
    cepstra = features.core_of(job, features.load_mfcc(job))
    if not cepstra.chosen.all():
        message = "training on %g hours (align.hours); the rest adds templates of rare contexts"
        log.info(message, job.settings.align.hours)
    used, lengths = min(CEPSTRA, cepstra.width), cepstra.lengths
    values = (with_deltas(cepstra.of(u)[:, :used]) for u in range(len(lengths)))
    frames = join(values, lengths, 3 * used)
    trainer = make_trainer(job, frames)
    tying, alignment = trainer.train_triphones(trainer.flat_start(), job.settings.align.iterations)
    save_alignment(job, frames, tying, alignment)


def make_trainer(job: Job, frames: Frames) -> Trainer:
    lexicon = prepare.load_lexicon(job)
    said = zip(job.task.train, frames.lengths, strict=True)
    transcripts = [pronounce(u.words or (), lexicon) if length else [] for u, length in said]
    fit, phones = np.array(job.task.fit), len(lexicon.phones)
    return Trainer(frames, transcripts, fit, phones, job.settings.align, job.workers, job.journal)


def save_alignment(job: Job, frames: Frames, tying: Tying, alignment: Alignment) -> None:
    arrays.save(job.out / "tying", tying)
    arrays.save(job.out / "alignment", alignment)
    units = np.split(alignment.units, frames.offsets[1:-1])
    core = features.core_of(job, features.load_mfcc(job))
    tried = zip(job.task.train, units, core.chosen, strict=True)
    unreadable = features.load_unreadable(job, TRAIN)
    failed = [u.id for u, own, chosen in tried if chosen and own.max(initial=-1) < 0]
    failed = [name for name in failed if name not in unreadable]
    (job.out / UNALIGNED).write_text("".join(f"{name}\n" for name in failed), encoding="utf-8")
    if failed:
        message = (
            "%d of %d training utterances do not fit their transcripts, and are left out; see %s"
        )
        log.warning(message, len(failed), len(job.task.train), job.destination / UNALIGNED)


def load_alignment(folder: Path) -> tuple[Tying, Alignment]:
    return arrays.load(folder / "tying", Tying), arrays.load(folder / "alignment", Alignment)
