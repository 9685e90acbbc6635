"""Stage 3: any learnt projection, LDA, speaker-adaptive training, and the final GMM-HMM."""

from functools import partial
from itertools import compress

import numpy as np

from tbsr.acoustic.aligned_phones import count_pronunciations
from tbsr.acoustic.gmm import Mixtures
from tbsr.acoustic.gmm_fitting import fit_mixtures
from tbsr.acoustic.network_scorer import Heads
from tbsr.acoustic.tree import FIRST_SPOKEN, Tying
from tbsr.acoustic.viterbi import Alignment
from tbsr.frontend.frames import Frames, Mapped, Stream, join
from tbsr.frontend.projection import Projection, fit_projection
from tbsr.frontend.segments import Segments
from tbsr.lang.pronunciation_probs import PronunciationCounts
from tbsr.model.acoustics import GmmKind, load_learnt_projection
from tbsr.model.parts import Part
from tbsr.pipeline.job import Job, View
from tbsr.pipeline.stages import align, features, prepare
from tbsr.pipeline.task import TRAIN
from tbsr.pipeline.training_lattices import load_training_lattices, save_training_lattices
from tbsr.runtime import arrays
from tbsr.train import lattice_generation
from tbsr.train.gmm_mce import train_mixtures
from tbsr.train.network.examples import Examples
from tbsr.train.sat import Speakers, train_adaptively
from tbsr.train.viterbi import Trainer, scaled_gaussians

#: MFCC are spliced with so many frames on each side. An encoder has seen its context already.
CONTEXT = 4


def run(job: Job) -> None:
    settings, source = job.settings.project, align.load_core(job)
    tying, alignment = align.load_alignment(job.folder("align"))
    usual = 0 if job.settings.features.encoder else CONTEXT
    context = usual if settings.context is None else settings.context
    dimensions, heads = max(settings.hmm_dimensions, settings.dimensions), None
    frames: Stream = source
    if settings.kind == "network":
        (frames, heads), context = _learn_projection(job, source, alignment, dimensions), 0
    projection = _project(job, Part.PROJECTION, frames, tying, alignment, context, dimensions)
    if heads:
        arrays.save(job.part(Part.HEADS), heads.after(projection))
    projected = projection.apply_all(frames, job.workers)
    empty = projected._replace(values=np.empty_like(projected.values))
    trainer = align.make_trainer(job, empty, ends=bool(heads))
    speakers = Speakers(projected, [u.speaker for u in job.task.train], job.workers)
    start, few = (tying, alignment, settings.iterations), job.settings.align.gaussians
    tying, alignment, transforms = train_adaptively(
        trainer, speakers, *start, job.settings.adapt.enabled
    )
    align.save_alignment(job, trainer.frames, tying, alignment)
    for view in job.views:
        arrays.save(job.part(Part.FMLLR_PRIOR, view), speakers.prior(transforms, job.visible(view)))
        if job.settings.adapt.enabled:
            _fit_hmm(job, view, "unadapted", projected, tying, alignment, few)

    reduction = _project(
        job, Part.REDUCTION, trainer.frames, tying, alignment, 0, settings.dimensions
    )
    arrays.save(job.out / "frames", reduction.apply_all(trainer.frames, job.workers))
    _generate_lattices(job, trainer, tying, alignment)
    many = settings.gaussians or max(few, scaled_gaussians(len(projected.values), tying.classes))
    for view in job.views:
        likeliest = _fit_hmm(job, view, "ml", trainer.frames, tying, alignment, many)
        lattices = load_training_lattices(job, view)
        training = trainer.frames.values, lattices, settings.mce_iterations, job.workers
        trained = train_mixtures(likeliest, *training, job.journal.part(view))
        arrays.save(job.part(Part.MIXTURES, view) / "mce", trained)


def load_stream(job: Job, name: str = TRAIN) -> Stream:
    """The frames that LDA takes."""
    stream = features.load_stream(job, name)
    learnt = load_learnt_projection(job.locator("final"), job.settings)
    return Mapped(stream, learnt.apply, learnt.width) if learnt else stream


def load_segments(job: Job, name: str, every: int = 1) -> Segments:
    """The same, of every so many utterances of one of `Task.evaluated`."""
    return features.load_segments(job, name, partial(load_stream, job), every)


def load_tying(job: Job) -> Tying:
    return arrays.load(job.part(Part.TYING), Tying)


def load_frames(job: Job) -> Frames:
    """The training speech in the templates' space."""
    return arrays.load(job.folder("project") / "frames", Frames)


def load_pronunciation_counts(job: Job, view: View) -> PronunciationCounts:
    tying, alignment = align.load_alignment(job.folder("project"))
    frames, lexicon = load_frames(job), prepare.load_lexicon(job)
    visible = alignment.only(job.visible(view), frames.lengths)
    return count_pronunciations(visible, frames.offsets, tying, job.task.train, lexicon)


def _learn_projection(
    job: Job, source: Stream, alignment: Alignment, dimensions: int
) -> tuple[Stream, Heads]:
    """Train and save the network, and give its frames for the training speech."""
    from tbsr.train.network.training import train_network  # late, since it needs torch

    phones, fit = prepare.load_lexicon(job).phones, np.array(job.task.fit)
    examples = Examples(source, alignment.only(fit, source.lengths), len(phones))
    training = dimensions, job.settings.project, job.workers, job.journal
    learnt, heads = train_network(examples, phones, *training)
    arrays.save(job.part(Part.LEARNT_PROJECTION), learnt)
    frames = job.workers.map(lambda u: learnt.apply(source.of(u)), range(len(fit)), "projecting")
    return join(frames, source.lengths, dimensions), heads


def _project(
    job: Job,
    part: Part,
    frames: Stream,
    tying: Tying,
    alignment: Alignment,
    context: int,
    dimensions: int,
) -> Projection:
    """Fit and save a projection of the training frames. Only known speech has a say in it."""
    labels = alignment.only(np.array(job.task.fit), frames.lengths).classes(tying)
    labels[labels < FIRST_SPOKEN] = -1
    fit = partial(fit_projection, frames, labels, context, dimensions, job.workers)
    projection = job.journal.once(part.file, Projection, fit)
    arrays.save(job.part(part), projection)
    return projection


def _generate_lattices(job: Job, trainer: Trainer, tying: Tying, alignment: Alignment) -> None:
    hmm = trainer.estimate(tying, trainer.visible(alignment), lattice_generation.GAUSSIANS)
    fit, pron_counts = (
        list(compress(job.task.train, job.task.fit)),
        load_pronunciation_counts(job, job.views[0]),
    )
    language = lattice_generation.training_language(fit, prepare.load_lexicon(job), pron_counts)
    save_training_lattices(job, trainer.frames, alignment.classes(tying), hmm, language)


def _fit_hmm(
    job: Job,
    view: View,
    kind: GmmKind,
    frames: Frames,
    tying: Tying,
    alignment: Alignment,
    size: int,
) -> Mixtures:
    """The alignment stays blind to held-out speakers, but the final Gaussians need not."""
    classes = alignment.only(job.visible(view), frames.lengths).classes(tying)
    fit = partial(fit_mixtures, frames.values, classes, tying.classes, size, job.workers)
    mixtures = job.journal.part(view).once(kind, Mixtures, fit)
    arrays.save(job.part(Part.MIXTURES, view) / kind, mixtures)
    return mixtures
