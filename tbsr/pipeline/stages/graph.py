"""Stage 7: DTW of the activations, into a phone graph for each piece."""

import logging
from functools import partial

from tbsr.decode.decoder import Decoder
from tbsr.decode.matching.phonegraph import PhoneGraph
from tbsr.pipeline.evaluated import parts_for
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import select
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    for name in job.task.evaluated:
        (job.out / name).mkdir()
        pieces, total = select.load_pieces(job, name).frames, 0
        build = partial(_build, job, name, parts_for(job, name).decoder())
        for piece, graph in enumerate(job.workers.map(build, [*enumerate(pieces)], f"DTW, {name}")):
            arrays.save_packed(job.out / name / f"{piece}.npz", graph)
            total += len(graph.durations)
        log.info("%s: %d arcs in %d frames", name, total, sum(map(len, pieces)))


def load_graph(job: Job, name: str, piece: int) -> PhoneGraph:
    return arrays.load_packed(job.folder("graph") / name / f"{piece}.npz", PhoneGraph)


def _build(job: Job, name: str, decoder: Decoder, numbered: tuple[int, Floats]) -> PhoneGraph:
    piece, frames = numbered
    return decoder.graph(decoder.queries(frames), select.load_selection(job, name, piece))
