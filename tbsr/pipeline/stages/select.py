"""Stage 6: adaptation, the HMM pass and the time filter, for each piece of the evaluated sets."""

import logging
from functools import partial
from pathlib import Path

from tbsr.decode.decoder import Decoder
from tbsr.decode.matching.timefilter import Selection
from tbsr.frontend.frames import Frames, join
from tbsr.frontend.segments import Pieces
from tbsr.pipeline.evaluated import make_pieces, parts_for
from tbsr.pipeline.job import Job
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats
from tbsr.runtime.files import read_json, write_json

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    for name in job.task.evaluated:
        folder, parts, total = job.out / name, parts_for(job, name), 0
        decoder, (pieces, counts, _) = parts.decoder(), make_pieces(job, parts, name)
        frames = join(pieces, [*map(len, pieces)], len(decoder.reduction.matrix))
        arrays.save(folder / "frames", frames)
        write_json(folder / "counts.json", counts)
        selections = job.workers.map(partial(_select, decoder), pieces, f"time filter, {name}")
        for piece, selection in enumerate(selections):
            arrays.save_packed(folder / f"{piece}.npz", selection)
            total += len(selection.templates)
        log.info("%s: %d activations in %d frames", name, total, len(frames.values))


def load_pieces(job: Job, name: str) -> Pieces:
    """A set's frames, adapted."""
    return read_pieces(job.folder("select") / name)


def read_pieces(folder: Path) -> Pieces:
    frames = arrays.load(folder / "frames", Frames)
    return Pieces(list(frames.each()), read_json(folder / "counts.json"))


def load_selection(job: Job, name: str, piece: int) -> Selection:
    return arrays.load_packed(job.folder("select") / name / f"{piece}.npz", Selection)


def _select(decoder: Decoder, frames: Floats) -> Selection:
    return decoder.select(decoder.queries(frames), decoder.guide(decoder.hmm_costs(frames)))
