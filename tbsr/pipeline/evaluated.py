"""The evaluated sets, ready for decoding."""

from tbsr.decode.pieces import Pieces, cut_pieces
from tbsr.decode.tuning import TuningSet
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import features
from tbsr.pipeline.stages.project import load_projection


def evaluated_pieces(job: Job, name: str) -> Pieces:
    return cut_pieces(features.load_evaluated(job, name), load_projection(job))


def tuning_set(job: Job, every: int = 1) -> TuningSet:
    cepstra = features.load_evaluated(job, job.task.tuning_name)[::every]
    references = [utterance.words or () for utterance in job.task.tuning[::every]]
    return TuningSet(cut_pieces(cepstra, load_projection(job)), references)
