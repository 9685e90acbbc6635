"""Stage 4: cut and tag the templates, and sharpen their frames."""

import logging

from tbsr.pipeline.job import Job, View
from tbsr.pipeline.stages import align, features, project
from tbsr.pipeline.surplus import with_surplus
from tbsr.runtime import arrays
from tbsr.templates.bank import Bank, build_bank
from tbsr.templates.database import Templates, cut_templates

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    tying, alignment = align.load_alignment(job.folder("project"))
    rate = int(features.load_filters(job).rate[0])
    templates = cut_templates(project.load_frames(job), alignment, tying, job.task.train, rate)
    templates = with_surplus(job, templates, tying)
    log.info("%d templates, %d frames", len(templates.lengths), len(templates.frames))
    arrays.save(job.out / "templates", templates)
    for view in job.views:
        own = job.visible(view)[templates.utterances]
        bank = build_bank(templates, own, tying.classes, job.settings.segment.sharpen, job.workers)
        arrays.save(job.out / view, bank)


def load_templates(job: Job) -> Templates:
    return arrays.load(job.folder("segment") / "templates", Templates)


def load_bank(job: Job, view: View) -> Bank:
    return arrays.load(job.folder("segment") / view, Bank)
