"""Stage 6: adaptation, the first pass and the time filter, on the evaluated sets."""

import logging
from dataclasses import replace
from functools import partial
from pathlib import Path

from tbsr.acoustic.tree import Tying
from tbsr.decode.decoder import Decoder
from tbsr.decode.matching.storage import compacted, expanded
from tbsr.decode.matching.timefilter import Selection
from tbsr.frontend.frames import Frames, join
from tbsr.frontend.segments import Segments
from tbsr.model.assembly import Components
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import project
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats
from tbsr.runtime.files import read_json, write_json
from tbsr.settings.sections import SearchSettings

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    for name, utterances in job.task.evaluated.items():
        # The scorer's costs are kept whatever weight the search may give them.
        settings = replace(job.settings, search=SearchSettings())
        decoder = replace(components_for(job, name), settings=settings).decoder()
        speakers, total = [u.speaker for u in utterances], 0
        adapted = decoder.adapt(project.load_segments(job, name), speakers, job.workers)
        segments = list(adapted.frames)
        frames = join(segments, [*map(len, segments)], len(decoder.reduction.matrix))
        arrays.save(job.out / name / "frames", frames)
        write_json(job.out / name / "counts.json", adapted.counts)
        selections = job.workers.map(partial(_select, decoder), segments, f"time filter, {name}")
        for number, selection in enumerate(selections):
            arrays.save_packed(_path(job, name, number), selection)
            total += len(selection.templates)
        log.info("%s: %d activations in %d frames", name, total, len(frames.values))


def components_for(job: Job, name: str) -> Components:
    """Of the recogniser for one of `Task.evaluated`."""
    return Components(job.locator(job.view_for(name)), job.settings)


def load_segments(job: Job, name: str) -> Segments:
    """A set's frames, adapted."""
    return read_segments(job.folder("select") / name)


def read_segments(folder: Path) -> Segments:
    frames = arrays.load(folder / "frames", Frames)
    return Segments(list(frames.each()), read_json(folder / "counts.json"))


def load_selection(job: Job, name: str, segment: int, tying: Tying) -> Selection:
    return expanded(arrays.load_packed(_path(job, name, segment), Selection), tying)


def _path(job: Job, name: str, segment: int) -> Path:
    return job.folder("select") / name / f"{segment}.npz"


def _select(decoder: Decoder, frames: Floats) -> Selection:
    return compacted(
        decoder.select(decoder.queries(frames), decoder.first_pass(frames)), decoder.tying
    )
