"""Stage 1: the mean-normalised cepstra of every set, and any encoder's frames."""

import logging
from itertools import pairwise
from pathlib import Path

from tbsr.corpus.utterance import Utterance
from tbsr.errors import TbsrError
from tbsr.frontend.extract import common_rate, extract
from tbsr.frontend.frames import FRAMES_PER_SECOND, Frames, Stream
from tbsr.frontend.mfcc import MfccFilters, design_filters
from tbsr.frontend.segments import Segments
from tbsr.frontend.vad import segment_lengths
from tbsr.model.parts import Part
from tbsr.pipeline.encoded import encode_sets, load_encoded
from tbsr.pipeline.job import Job
from tbsr.pipeline.task import TRAIN, is_held_out
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats, offsets_of
from tbsr.runtime.files import read_json, write_json
from tbsr.runtime.lazy import Computed
from tbsr.settings.sections import Settings

log = logging.getLogger(__name__)

UNREADABLE = "unreadable.json"
#: The fewest minutes of training speech that give a usable recogniser, of a hundred words.
LEAST_MINUTES, LEAST_WITH_ENCODER = 5, 2


def run(job: Job) -> None:
    task, settings = job.task, job.settings.features
    filters = design_filters(settings.rate or common_rate(task.train), settings)
    arrays.save(job.part(Part.MFCC_FILTERS), filters)
    unreadable, sets = {}, {}
    for name, utterances in {TRAIN: task.train, **task.evaluated}.items():
        if is_held_out(name):
            continue
        cepstra, unreadable[name] = extract(utterances, filters, job.workers, name == TRAIN)
        arrays.save(job.out / "cepstra" / name, cepstra)
        sets[name] = utterances, load_mfcc(job, name)
        minutes = len(cepstra.values) / FRAMES_PER_SECOND / 60
        log.info("%s: %d utterances, %.1f minutes", name, len(utterances), minutes)
        if problems := list(unreadable[name].values()):
            if len(problems) == len(utterances):
                raise TbsrError(f"none of the audio of {name} can be read: {problems[0]}")
            message = "%s: skipping %d unreadable utterances, listed in %s; the first is %s"
            log.warning(message, name, len(problems), job.destination / UNREADABLE, problems[0])
    write_json(job.out / UNREADABLE, unreadable)
    if settings.encoder:
        encode_sets(job, sets)


def too_little_speech(folder: Path, settings: Settings) -> str | None:
    """A sentence for the user, if the training speech in this stage's folder is too little."""
    seconds = len(arrays.load(folder / "cepstra" / TRAIN, Frames).values) / FRAMES_PER_SECOND
    least = LEAST_WITH_ENCODER if settings.features.encoder else LEAST_MINUTES
    if seconds >= 60 * least:
        return None
    return (
        f"{seconds:.0f} seconds of training speech is too little: a vocabulary of a hundred words "
        f"needs at least {least} minutes, and everyday speech an hour or more"
    )


def load_filters(job: Job) -> MfccFilters:
    return arrays.load(job.part(Part.MFCC_FILTERS), MfccFilters)


def load_mfcc(job: Job, name: str = TRAIN) -> Frames:
    return arrays.load(job.folder("features") / "cepstra" / name, Frames)


def load_stream(job: Job, name: str = TRAIN) -> Stream:
    """The frames that are projected."""
    cepstra = load_mfcc(job, name)
    return load_encoded(job, name, cepstra) if job.settings.features.encoder else cepstra


def load_evaluated(job: Job, name: str) -> list[Floats]:
    """The cepstra of each utterance of one of `Task.evaluated`."""
    name, numbers = _stored_as(job, name)
    return [*map(load_mfcc(job, name).of, numbers)]


def load_segments(job: Job, name: str, every: int = 1) -> Segments:
    """The frames to project, of every so many utterances of one of `Task.evaluated`."""
    name, numbers = _stored_as(job, name)
    cepstra, stream = load_mfcc(job, name), load_stream(job, name)
    bounds = [offsets_of(segment_lengths(cepstra.of(u))) for u in numbers[::every]]
    places = [
        (utterance, slice(*rows))
        for utterance, own in zip(numbers[::every], bounds, strict=True)
        for rows in pairwise(own)
    ]
    frames = Computed(lambda segment: stream.of(*places[segment]), len(places))
    return Segments(frames, [len(own) - 1 for own in bounds])


def _stored_as(job: Job, name: str) -> tuple[str, list[int]]:
    """The set whose files have these utterances, and their numbers there."""
    if is_held_out(name):
        numbers = {u.id: number for number, u in enumerate(job.task.train)}
        return TRAIN, [numbers[u.id] for u in job.task.evaluated[name]]
    return name, list(range(len(job.task.evaluated[name])))


def load_scored(job: Job, name: str) -> list[Utterance]:
    """The utterances of an evaluated set, less any held-out ones that training skipped."""
    skipped = load_unreadable(job, TRAIN) if is_held_out(name) else {}
    return [u for u in job.task.evaluated[name] if u.id not in skipped]


def load_unreadable(job: Job, name: str) -> dict[str, str]:
    """Why utterances of a set could not be read. Held-out ones are listed as training data."""
    problems: dict[str, str] = read_json(job.folder("features") / UNREADABLE).get(name, {})
    return problems
