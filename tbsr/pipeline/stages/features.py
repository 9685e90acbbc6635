"""Stage 1: the MFCC of every set, and any encoder's frames."""

import logging
from collections.abc import Callable, Sequence
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tbsr.corpus.audio.reading import read_blocks
from tbsr.corpus.utterance import Utterance
from tbsr.errors import TbsrError
from tbsr.frontend.encoders.encoder import BATCH, Encoder, fit_encoder
from tbsr.frontend.extraction import Features, FrontEnd, common_rate, read_for_training
from tbsr.frontend.frames import FRAMES_PER_SECOND, Frames, StoredFrames, Stream
from tbsr.frontend.mfcc import MfccFilters, design_filters
from tbsr.frontend.segments import Segments
from tbsr.model.parts import Part
from tbsr.pipeline.job import Job
from tbsr.pipeline.task import TRAIN, is_held_out
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats, offsets_of
from tbsr.runtime.files import read_json, share, write_json
from tbsr.runtime.lazy import Computed
from tbsr.runtime.parallel import shards
from tbsr.settings.sections import Settings

log = logging.getLogger(__name__)

UNREADABLE, SEGMENTS = "unreadable.json", "segments.json"
#: The fewest minutes of training speech that give a usable recogniser, of a hundred words.
LEAST_MINUTES, LEAST_WITH_ENCODER = 5, 2


class _Nothing(NamedTuple):
    pass


def run(job: Job) -> None:
    task, settings = job.task, job.settings.features
    filters = design_filters(settings.rate or common_rate(task.train), settings)
    arrays.save(job.part(Part.MFCC_FILTERS), filters)
    front_end, encoder, unreadable = FrontEnd(filters), None, {}
    for name, utterances in {TRAIN: task.train, **task.evaluated}.items():
        if is_held_out(name):
            continue
        read = read_for_training if name == TRAIN else read_blocks
        mfcc = front_end.analyse(utterances, read, job.workers)
        arrays.save(job.out / name / "mfcc", mfcc.in_memory(filters.dct.shape[1]))
        write_json(job.out / name / SEGMENTS, mfcc.lengths)
        unreadable[name] = _list_unreadable(job, name, utterances, mfcc)
        if settings.encoder and name == TRAIN:
            encoder = fit_encoder(settings, utterances, mfcc.lengths, job.workers)
            encoder.save(job.part(Part.ENCODER))
        if encoder:
            _encode(job, name, encoder, utterances, mfcc.lengths)
    write_json(job.out / UNREADABLE, unreadable)


def _encode(
    job: Job,
    name: str,
    encoder: Encoder,
    utterances: Sequence[Utterance],
    lengths: Sequence[Sequence[int]],
) -> None:
    """The frames grow in the journal's folder, so that an interrupted run goes on from them."""
    assert job.journal.folder
    stored = StoredFrames(job.journal.folder / f"{name}.npy", load_mfcc(job, name).offsets)
    batches = shards(len(utterances), BATCH)

    def step(nothing: _Nothing, number: int) -> _Nothing:
        if not number:
            stored.create(encoder.width)
        batch = slice(batches[number].start, batches[number].stop)
        frames = encoder.encode(utterances[batch], lengths[batch], read_blocks, job.workers, None)
        for u in batches[number]:
            if segments := [*islice(frames, len(lengths[u]))]:
                stored.write(u, np.concatenate(segments))
        return nothing

    job.journal.iterate(f"encoder, {name}", _Nothing(), step, len(batches), shown=True)
    share(stored.path, _encoded(job, name))


def _list_unreadable(
    job: Job, name: str, utterances: Sequence[Utterance], mfcc: Features
) -> dict[str, str]:
    minutes = sum(map(sum, mfcc.lengths)) / FRAMES_PER_SECOND / 60
    log.info("%s: %d utterances, %.1f minutes", name, len(utterances), minutes)
    problems = {u.id: why for u, why in zip(utterances, mfcc.problems, strict=True) if why}
    if first := next(iter(problems.values()), None):
        if len(problems) == len(utterances):
            raise TbsrError(f"none of the audio of {name} can be read: {first}")
        message = "%s: skipping %d unreadable utterances, listed in %s; the first is %s"
        log.warning(message, name, len(problems), job.destination / UNREADABLE, first)
    return problems


def too_little_speech(folder: Path, settings: Settings) -> str | None:
    """A sentence for the user, if the training speech in this stage's folder is too little."""
    seconds = len(arrays.load(folder / TRAIN / "mfcc", Frames).values) / FRAMES_PER_SECOND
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
    return arrays.load(job.folder("features") / name / "mfcc", Frames)


def load_stream(job: Job, name: str = TRAIN) -> Stream:
    """The frames that are projected."""
    mfcc = load_mfcc(job, name)
    return (
        StoredFrames(_encoded(job, name), mfcc.offsets) if job.settings.features.encoder else mfcc
    )


def load_evaluated(job: Job, name: str) -> list[Floats]:
    """The MFCC of each utterance of one of `Task.evaluated`."""
    name, numbers = _stored_as(job, name)
    return [*map(load_mfcc(job, name).of, numbers)]


def load_segments(job: Job, name: str, load: Callable[[str], Stream], every: int) -> Segments:
    """Of every so many utterances of one of `Task.evaluated`. `load` gives a stored set."""
    name, numbers = _stored_as(job, name)
    lengths, stream = read_json(job.folder("features") / name / SEGMENTS), load(name)
    places = [
        (u, slice(*rows)) for u in numbers[::every] for rows in pairwise(offsets_of(lengths[u]))
    ]
    frames = Computed(lambda segment: stream.of(*places[segment]), len(places))
    return Segments(frames, [len(lengths[u]) for u in numbers[::every]])


def _encoded(job: Job, name: str) -> Path:
    return job.folder("features") / name / "encoded.npy"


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
