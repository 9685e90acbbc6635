"""Stage 2: from a flat start to tied triphones, on MFCC and their deltas."""

import logging
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.transcript_graph import pronounce
from tbsr.acoustic.tree import Tying
from tbsr.acoustic.viterbi import Alignment
from tbsr.frontend.frames import Frames, Subset
from tbsr.model.parts import Part
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import features, prepare
from tbsr.pipeline.task import TRAIN
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Bools
from tbsr.train.core import choose_core
from tbsr.train.viterbi import Trainer, flat_start_features

log = logging.getLogger(__name__)

UNALIGNED = "unaligned.txt"


class _Core(NamedTuple):
    chosen: Bools  # (utterances,)


def run(job: Job) -> None:
    settings, mfcc = job.settings.align, features.load_mfcc(job)
    chosen = choose_core(job.task.train, mfcc.lengths, settings.hours)
    arrays.save(job.out / "core", _Core(chosen))
    if not chosen.all():
        message = "training on %g hours (align.hours); the rest adds templates of rare contexts"
        log.info(message, settings.hours)
    trainer = make_trainer(job, flat_start_features(Subset(mfcc, chosen)))
    tying, alignment = trainer.train_triphones(trainer.flat_start(), settings.iterations)
    save_alignment(job, trainer.frames, tying, alignment)


def load_core(job: Job) -> Subset:
    """The frames to project, of the speech that the GMM-HMM and the metric learn from."""
    return Subset(
        features.load_stream(job), arrays.load(job.folder("align") / "core", _Core).chosen
    )


def make_trainer(job: Job, frames: Frames, ends: bool = False) -> Trainer:
    lexicon = prepare.load_lexicon(job)
    said = zip(job.task.train, frames.lengths, strict=True)
    transcripts = [pronounce(u.words or (), lexicon) if length else [] for u, length in said]
    fit, phones = np.array(job.task.fit), len(lexicon.phones)
    return Trainer(
        frames, transcripts, fit, phones, job.settings.align, job.workers, job.journal, ends
    )


def save_alignment(job: Job, frames: Frames, tying: Tying, alignment: Alignment) -> None:
    arrays.save(job.out / Part.TYING.file, tying)
    arrays.save(job.out / "alignment", alignment)
    unreadable = features.load_unreadable(job, TRAIN)
    units = np.split(alignment.units, frames.offsets[1:-1])
    tried = compress(zip(job.task.train, units, strict=True), load_core(job).chosen)
    failed = [u.id for u, found in tried if found.max(initial=-1) < 0 and u.id not in unreadable]
    (job.out / UNALIGNED).write_text("".join(f"{name}\n" for name in failed), encoding="utf-8")
    if failed:
        message = (
            "%d of %d training utterances do not fit their transcripts, and are left out; see %s"
        )
        log.warning(message, len(failed), len(job.task.train), job.destination / UNALIGNED)


def load_alignment(folder: Path) -> tuple[Tying, Alignment]:
    return arrays.load(folder / Part.TYING.file, Tying), arrays.load(
        folder / "alignment", Alignment
    )
