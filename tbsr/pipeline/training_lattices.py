"""An experiment's training lattices: stage 3 makes them, and both it and stage 5 use them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tbsr.acoustic.hmm import GmmHmm
from tbsr.frontend.frames import Frames
from tbsr.lang.language import Language
from tbsr.pipeline.job import Job, View
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Ints
from tbsr.runtime.lazy import Computed
from tbsr.train.folds import FOLDS, speaker_folds
from tbsr.train.lattice_generation import deal_batches, generate_lattices
from tbsr.train.lattices import TrainingLattices


def training_folds(job: Job) -> Ints:
    return speaker_folds(job.task.train, np.array(job.task.fit))


def save_training_lattices(
    job: Job, frames: Frames, truth: Ints, hmm: GmmHmm, language: Language
) -> None:
    """Decode the aligned utterances, in batches that each keep to one fold and one view."""
    folds, batches = training_folds(job), {}
    left = np.array([truth[frames.rows(u)].max(initial=-1) >= 0 for u in range(len(folds))])
    for view in job.views:
        for fold in FOLDS:
            members = np.flatnonzero(left & job.visible(view) & (folds == fold))
            for number, batch in enumerate(deal_batches(members, frames.lengths)):
                batches[_folder(job, view, fold) / f"{number:05}"] = batch
        left &= ~job.visible(view)
    journal = job.journal.part("lattices")
    names = {folder: f"{n}" for n, folder in enumerate(batches)}
    wanted = [folder for folder in batches if not journal.find(names[folder])]
    found = job.workers.map(
        lambda batch: generate_lattices(batch, frames, truth, hmm, language),
        [batches[folder] for folder in wanted],
        "lattices",
    )
    for folder, lattices in zip(wanted, found, strict=True):
        journal.keep(names[folder], lattices)
    for folder, name in names.items():
        journal.share(name, folder)


def load_training_lattices(
    job: Job, view: View, folds: Sequence[int] = FOLDS
) -> Sequence[TrainingLattices]:
    """The batches that a view may learn from. Each keeps its files open only while it is in use."""
    batches = [
        batch
        for fold in folds
        for seen in job.views[: job.views.index(view) + 1]
        for batch in sorted(_folder(job, seen, fold).glob("[0-9]*"))
    ]
    return Computed(lambda number: arrays.load(batches[number], TrainingLattices), len(batches))


def _folder(job: Job, view: View, fold: int) -> Path:
    """Where the batches are that a view sees, and no view before it."""
    return job.folder("project") / view / "lattices" / str(fold)
