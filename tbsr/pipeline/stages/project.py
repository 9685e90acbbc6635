"""Stage 3: LDA and MLLT, and the final HMM and alignment in their space."""

from tbsr import arrays
from tbsr.align.tree import Tying
from tbsr.features.frames import Frames
from tbsr.features.lda import Projection, fit_lda, fit_mllt
from tbsr.features.moments import class_moments
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import align, features

MLLT_SMOOTHING = 20.0


def run(job: Job) -> None:
    settings, source = job.settings.project, features.load_cepstra(job)
    (tying, _), alignment = align.load_alignment(job.folder("align"))
    trainer = align.make_trainer(job, source)
    labels = trainer.visible(alignment).classes(tying)
    projection = fit_lda(source, labels, settings.context, settings.dimensions, job.workers)
    values = projection.apply_all(source, job.workers).values
    projection = projection.then(
        fit_mllt(class_moments(values, labels, tying.classes, MLLT_SMOOTHING))
    )
    del values

    trainer.frames = projection.apply_all(source, job.workers)
    hmm, alignment = trainer.train_triphones(alignment, settings.iterations)
    if not trainer.fit.all():  # the alignment stays blind to held-out speakers; the HMM need not
        hmm = trainer.estimate(hmm.tying, alignment, job.settings.align.gaussians)
    arrays.save(job.out / "projection", projection)
    align.save_alignment(job, "project", trainer.frames, hmm, alignment)


def load_projection(job: Job) -> Projection:
    return arrays.load(job.folder("project") / "projection", Projection)


def load_tying(job: Job) -> Tying:
    return arrays.load(job.folder("project") / "tying", Tying)


def training_frames(job: Job) -> Frames:
    return load_projection(job).apply_all(features.load_cepstra(job), job.workers)
