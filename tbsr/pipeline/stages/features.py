"""Stage 1: the mean-normalised cepstra of every set."""

import logging
from itertools import compress

from tbsr import arrays
from tbsr.arrays import Floats
from tbsr.errors import TbsrError
from tbsr.features.cepstra import FrontEnd, design_front_end
from tbsr.features.extract import common_rate, extract
from tbsr.features.frames import FRAMES_PER_SECOND, Frames
from tbsr.files import read_json, write_json
from tbsr.pipeline.job import Job
from tbsr.pipeline.task import HELD_OUT, TRAIN

log = logging.getLogger(__name__)

UNREADABLE = "unreadable.json"


def run(job: Job) -> None:
    task, settings = job.task, job.settings.features
    front_end = design_front_end(settings.rate or common_rate(task.train), settings)
    arrays.save(job.out / "front_end", front_end)
    unreadable = {}
    for name, utterances in {TRAIN: task.train, **task.evaluated}.items():
        if name == HELD_OUT == task.tuning_name:
            continue
        cepstra, unreadable[name] = extract(utterances, front_end, job.workers)
        arrays.save(job.out / "cepstra" / name, cepstra)
        minutes = len(cepstra.values) / FRAMES_PER_SECOND / 60
        log.info("%s: %d utterances, %.1f minutes", name, len(utterances), minutes)
        if problems := list(unreadable[name].values()):
            if len(problems) == len(utterances):
                raise TbsrError(f"none of the audio of {name} can be read: {problems[0]}")
            message = "%s: skipping %d unreadable utterances, listed in %s; the first is %s"
            log.warning(message, name, len(problems), job.destination / UNREADABLE, problems[0])
    write_json(job.out / UNREADABLE, unreadable)


def load_front_end(job: Job) -> FrontEnd:
    return arrays.load(job.folder("features") / "front_end", FrontEnd)


def load_cepstra(job: Job, name: str = TRAIN) -> Frames:
    return arrays.load(job.folder("features") / "cepstra" / name, Frames)


def load_evaluated(job: Job, name: str) -> list[Floats]:
    """The cepstra of each utterance of one of `Task.evaluated`."""
    if name == HELD_OUT == job.task.tuning_name:
        return list(compress(load_cepstra(job).each(), (not fit for fit in job.task.fit)))
    return list(load_cepstra(job, name).each())


def load_unreadable(job: Job, name: str) -> dict[str, str]:
    """Why utterances of an evaluated set could not be read. Held-out ones are training data."""
    problems: dict[str, str] = read_json(job.folder("features") / UNREADABLE).get(name, {})
    return problems
