"""Stage 4: cut and tag the templates, and sharpen their frames."""

import logging

from tbsr.frontend.frames import Subset
from tbsr.frontend.projection import Projection
from tbsr.model.acoustics import load_aligner
from tbsr.model.parts import Part
from tbsr.pipeline.job import Job, View
from tbsr.pipeline.stages import align, features, prepare, project
from tbsr.runtime import arrays
from tbsr.templates.bank import Bank, build_bank
from tbsr.templates.database import Templates, cut_templates
from tbsr.train.surplus import Surplus

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    tying, alignment = align.load_alignment(job.folder("project"))
    rate = int(features.load_filters(job).rate[0])
    templates = cut_templates(project.load_frames(job), alignment, tying, job.task.train, rate)
    # The GMM-HMM that aligns the surplus is blind to held-out speakers, as in earlier stages.
    aligner = load_aligner(job.locator(job.views[0]), job.settings, prepare.load_lexicon(job))
    reduction = arrays.load(job.part(Part.REDUCTION), Projection)
    core = Subset(project.load_stream(job), align.load_core(job).chosen)
    surplus = Surplus(job.task.train, core, aligner, reduction, rate, job.workers)
    templates = surplus.added_to(templates, job.settings.segment.examples, job.journal)
    log.info("%d templates, %d frames", len(templates.lengths), len(templates.frames))
    arrays.save(job.part(Part.TEMPLATES), templates)
    for view in job.views:
        visible = job.visible(view)[templates.utterances]
        bank = build_bank(
            templates, visible, tying.classes, job.settings.segment.sharpen, job.workers
        )
        arrays.save(job.out / view, bank)


def load_templates(job: Job) -> Templates:
    return arrays.load(job.part(Part.TEMPLATES), Templates)


def load_bank(job: Job, view: View) -> Bank:
    return arrays.load(job.folder("segment") / view, Bank)
