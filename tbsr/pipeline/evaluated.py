"""The recogniser as far as the stages have made it, and the sets that it is tried on."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from tbsr.acoustic.adaptation import recognising
from tbsr.frontend.segments import Segments
from tbsr.model.assembly import Parts
from tbsr.pipeline.job import Job, View
from tbsr.pipeline.stages import features
from tbsr.pipeline.task import DEV, is_held_out
from tbsr.settings.sections import Settings

#: Each part of a model, and the stage that makes it. Some are made once for each view.
SHARED_PARTS = {
    "lexicon.json": "prepare",
    "phones.json": "prepare",
    "orthography.json": "prepare",
    "front_end": "features",
    "encoder": "features",  # if there is one
    "projection": "project",
    "reduction": "project",
    "tying": "project",
    "templates": "segment",
    "utterances.json": "search",
}
VIEW_PARTS = {
    "words.json": "prepare",
    "ngrams": "prepare",
    "mixtures": "project",
    "prior": "project",
    "habits.json": "metric",
    "tree": "metric",
    "lookahead": "metric",
    "metric": "metric",
    "index": "metric",
}


def find_part(folder: Callable[[str], Path], view: View, name: str) -> Path:
    """`folder` gives the output of a stage."""
    if name in SHARED_PARTS:
        return folder(SHARED_PARTS[name]) / name
    return folder(VIEW_PARTS[name]) / view / name


def parts_of(job: Job, view: View, settings: Settings | None = None) -> Parts:
    return Parts(partial(find_part, job.folder, view), settings or job.settings)


def is_blind(name: str) -> bool:
    """Whether a set is decoded by the recogniser that tunes."""
    return name == DEV or is_held_out(name)


def view_for(job: Job, name: str) -> View:
    return job.views[0] if is_blind(name) else "final"


def parts_for(job: Job, name: str) -> Parts:
    """The recogniser for one of `Task.evaluated`."""
    return parts_of(job, view_for(job, name))


def make_segments(job: Job, parts: Parts, name: str, every: int = 1) -> Segments:
    speakers = [utterance.speaker for utterance in job.task.evaluated[name][::every]]
    segments = features.load_segments(job, name, every)
    adapted = parts.lda_fmllr().apply(segments, speakers, job.workers, recognising(parts.language))
    return adapted._replace(frames=list(adapted.frames))
