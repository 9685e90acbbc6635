"""Stage 3: LDA, speaker-adaptive training, and the final HMM, trained by MCE, in that space."""

from itertools import compress

from tbsr import arrays
from tbsr.adapt.training import Speakers
from tbsr.align.gmm import fit_mixtures
from tbsr.align.segments import count_habits
from tbsr.align.training import Trainer
from tbsr.align.tree import FIRST_SPOKEN, Tying
from tbsr.align.viterbi import Alignment
from tbsr.decode.listener import Listener
from tbsr.features.frames import Frames, Stream
from tbsr.features.lda import Projection, fit_projection
from tbsr.lang.habits import Habits
from tbsr.mce import gathering
from tbsr.mce.gaussians import train_mixtures
from tbsr.pipeline.confusions import load_confusions, save_confusions
from tbsr.pipeline.job import Job, View
from tbsr.pipeline.stages import align, features, prepare

#: The speakers' first transforms are fitted in so many rounds, to an HMM with so few Gaussians
#: that it cannot give any speaker their own.
FIRST_ROUNDS, FIRST_GAUSSIANS = 3, 2
#: Cepstra are spliced with so many frames on each side. An encoder has seen its context already.
CONTEXT = 4


def run(job: Job) -> None:
    settings, source = job.settings.project, features.load_stream(job)
    tying, alignment = align.load_alignment(job.folder("align"))
    trainer = align.make_trainer(job, features.load_cepstra(job))
    usual = 0 if job.settings.features.encoder else CONTEXT
    context = usual if settings.context is None else settings.context
    shape = context, max(settings.hmm_dimensions, settings.dimensions)
    projection = _project(job, "projection", trainer, source, tying, alignment, *shape)
    trainer.frames = projection.apply_all(source, job.workers)
    speakers = Speakers(trainer.frames, [u.speaker for u in job.task.train], job.workers)

    def adapt(gaussians: int) -> None:
        if job.settings.adapt.enabled:
            hmm = trainer.estimate(tying, trainer.visible(alignment), gaussians)
            trainer.frames = speakers.refit(alignment.classes(tying), hmm.mixtures)

    for _ in range(FIRST_ROUNDS):
        adapt(FIRST_GAUSSIANS)
    tying, alignment = trainer.train_triphones(alignment, settings.iterations)
    adapt(job.settings.align.gaussians)
    align.save_alignment(job, trainer.frames, tying, alignment)

    reduction = _project(
        job, "reduction", trainer, trainer.frames, tying, alignment, 0, settings.dimensions
    )
    arrays.save(job.out / "frames", reduction.apply_all(trainer.frames, job.workers))
    _gather_confusions(job, trainer, tying, alignment)
    for view in job.views:
        _train_hmms(job, view, trainer, speakers, tying, alignment)


def load_tying(job: Job) -> Tying:
    return arrays.load(job.folder("project") / "tying", Tying)


def load_frames(job: Job) -> Frames:
    """The training speech in the templates' space."""
    return arrays.load(job.folder("project") / "frames", Frames)


def load_habits(job: Job, view: View) -> Habits:
    tying, alignment = align.load_alignment(job.folder("project"))
    frames, lexicon = load_frames(job), prepare.load_lexicon(job)
    visible = alignment.only(job.visible(view), frames.lengths)
    return count_habits(visible, frames.offsets, tying, job.task.train, lexicon)


def _project(
    job: Job,
    name: str,
    trainer: Trainer,
    frames: Stream,
    tying: Tying,
    alignment: Alignment,
    context: int,
    dimensions: int,
) -> Projection:
    """Fit and save a projection of the training frames. Only known speech has a say in it."""
    labels = trainer.visible(alignment).classes(tying)
    labels[labels < FIRST_SPOKEN] = -1
    projection = fit_projection(frames, labels, context, dimensions, job.workers)
    arrays.save(job.out / name, projection)
    return projection


def _gather_confusions(job: Job, trainer: Trainer, tying: Tying, alignment: Alignment) -> None:
    listener = Listener(*trainer.estimate(tying, trainer.visible(alignment), gathering.GAUSSIANS))
    fit, habits = list(compress(job.task.train, job.task.fit)), load_habits(job, job.views[0])
    language = gathering.training_language(fit, prepare.load_lexicon(job), habits)
    save_confusions(job, trainer.frames, alignment.classes(tying), listener, language)


def _train_hmms(
    job: Job, view: View, trainer: Trainer, speakers: Speakers, tying: Tying, alignment: Alignment
) -> None:
    """The alignment stays blind to held-out speakers, but the final Gaussians need not."""
    visible, folder = job.visible(view), job.out / view
    classes = alignment.only(visible, trainer.frames.lengths).classes(tying)
    sizes = tying.classes, job.settings.align.gaussians
    likeliest = fit_mixtures(trainer.frames.values, classes, *sizes, job.workers)
    arrays.save(folder / "mixtures/ml", likeliest)
    confusions = [batch for fold in load_confusions(job, view) for batch in fold]
    steps = job.settings.project.mce_iterations
    trained = train_mixtures(likeliest, trainer.frames.values, confusions, steps, job.workers)
    arrays.save(folder / "mixtures/mce", trained)
    arrays.save(folder / "prior", speakers.prior(visible))
    if job.settings.adapt.enabled:
        unadapted = fit_mixtures(speakers.frames.values, classes, *sizes, job.workers)
        arrays.save(folder / "mixtures/unadapted", unadapted)
