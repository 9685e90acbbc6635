"""Stage 6: adaptation, the HMM pass and the time filter, for each segment of the evaluated sets."""

import logging
from functools import partial
from pathlib import Path

from tbsr.decode.decoder import Decoder
from tbsr.decode.matching.timefilter import Selection
from tbsr.frontend.frames import Frames, join
from tbsr.frontend.segments import Segments
from tbsr.pipeline.evaluated import make_segments, parts_for
from tbsr.pipeline.job import Job
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats
from tbsr.runtime.files import read_json, write_json

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    for name in job.task.evaluated:
        folder, parts, total = job.out / name, parts_for(job, name), 0
        decoder, (segments, counts, _) = parts.decoder(), make_segments(job, parts, name)
        frames = join(segments, [*map(len, segments)], len(decoder.reduction.matrix))
        arrays.save(folder / "frames", frames)
        write_json(folder / "counts.json", counts)
        selections = job.workers.map(partial(_select, decoder), segments, f"time filter, {name}")
        for segment, selection in enumerate(selections):
            arrays.save_packed(folder / f"{segment}.npz", selection)
            total += len(selection.templates)
        log.info("%s: %d activations in %d frames", name, total, len(frames.values))


def load_segments(job: Job, name: str) -> Segments:
    """A set's frames, adapted."""
    return read_segments(job.folder("select") / name)


def read_segments(folder: Path) -> Segments:
    frames = arrays.load(folder / "frames", Frames)
    return Segments(list(frames.each()), read_json(folder / "counts.json"))


def load_selection(job: Job, name: str, segment: int) -> Selection:
    return arrays.load_packed(job.folder("select") / name / f"{segment}.npz", Selection)


def _select(decoder: Decoder, frames: Floats) -> Selection:
    return decoder.select(decoder.queries(frames), decoder.guide(decoder.hmm_costs(frames)))
