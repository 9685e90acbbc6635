"""Stage 7: DTW of the activations, into a phone graph for each segment."""

import logging
from functools import partial

from tbsr.decode.decoder import Decoder
from tbsr.decode.matching.phonegraph import PhoneGraph
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import select
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    for name in job.task.evaluated:
        (job.out / name).mkdir()
        segments, total = select.load_segments(job, name).frames, 0
        build = partial(_build, job, name, select.components_for(job, name).decoder())
        for segment, graph in enumerate(
            job.workers.map(build, [*enumerate(segments)], f"DTW, {name}")
        ):
            arrays.save_packed(job.out / name / f"{segment}.npz", graph)
            total += len(graph.durations)
        log.info("%s: %d arcs in %d frames", name, total, sum(map(len, segments)))


def load_graph(job: Job, name: str, segment: int) -> PhoneGraph:
    return arrays.load_packed(job.folder("graph") / name / f"{segment}.npz", PhoneGraph)


def _build(job: Job, name: str, decoder: Decoder, numbered: tuple[int, Floats]) -> PhoneGraph:
    segment, frames = numbered
    return decoder.graph(
        decoder.queries(frames), select.load_selection(job, name, segment, decoder.tying)
    )
