"""Stage 6: the time filter, for each piece of the evaluated sets."""

import logging
from functools import partial

from tbsr import arrays
from tbsr.arrays import Floats
from tbsr.decode.decoder import Decoder
from tbsr.decode.timefilter import Selection
from tbsr.pipeline.evaluated import evaluated_pieces
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import metric

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    for name in job.task.evaluated:
        (job.out / name).mkdir()
        pieces, total = evaluated_pieces(job, name).frames, 0
        select = partial(_select, metric.load_decoder(job, name))
        for piece, selection in enumerate(job.workers.map(select, pieces, f"time filter, {name}")):
            arrays.save_packed(job.out / name / f"{piece}.npz", selection)
            total += len(selection.templates)
        log.info("%s: %d activations in %d frames", name, total, sum(map(len, pieces)))


def load_selection(job: Job, name: str, piece: int) -> Selection:
    return arrays.load_packed(job.folder("select") / name / f"{piece}.npz", Selection)


def _select(decoder: Decoder, frames: Floats) -> Selection:
    return decoder.select(decoder.queries(frames))
