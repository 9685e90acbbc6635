"""Stage 5: the class-dependent metric, with MCE stopped by word errors on unheard speakers."""

import logging
import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from tbsr import arrays
from tbsr.arrays import Floats
from tbsr.decode.decoder import Decoder
from tbsr.decode.tuning import FIRST_GUESS, tune
from tbsr.files import write_json
from tbsr.mce.training import Checkpoint, initial_metric, train
from tbsr.metric.sparse import SparseMetric, blocks
from tbsr.pipeline.evaluated import tuning_set
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import project, segment
from tbsr.pipeline.stages.segment import View
from tbsr.settings import Settings
from tbsr.templates.index import Index, build_index

log = logging.getLogger(__name__)

#: Checkpoints are judged on an even sample of at most this many utterances.
JUDGED_UTTERANCES = 200


def run(job: Job) -> None:
    view = segment.tuning_view(job)
    metric, share = _initial(job, view), 0.0
    if job.settings.metric.kind.startswith("mce"):
        metric, share = _best_checkpoint(job, view, metric)
    if view != "final":  # the held-out speakers come back, and get as much training
        arrays.save(job.out / view, _index(job, view, metric.matrices()))
        metric = _initial(job, "final")
        if share:
            metric = next(c.metric for c in _train(job, "final", metric) if c.share >= share)
    arrays.save(job.out / "final", _index(job, "final", metric.matrices()))
    arrays.save(job.out / "metric", metric)
    largest = np.mean([max(map(len, blocks(mask))) for mask in metric.mask])
    message = "%.0f%% of the weights are kept; a class's largest block has %.1f features on average"
    log.info(message, 100 * metric.mask.mean(), largest)


def load_decoder(job: Job, name: str) -> Decoder:
    """The decoder for one of `Task.evaluated`."""
    view = segment.tuning_view(job) if name == job.task.tuning_name else "final"
    index = arrays.load(job.folder("metric") / view, Index)
    return Decoder(segment.load_templates(job), index, project.load_tying(job), job.settings)


def _initial(job: Job, view: View) -> SparseMetric:
    templates = segment.load_templates(job)
    chosen = segment.chosen(job, templates, view)
    return initial_metric(templates, chosen, project.load_tying(job).classes, job.settings.metric)


def _train(job: Job, view: View, start: SparseMetric) -> Iterator[Checkpoint]:
    templates = segment.load_templates(job)
    chosen, tying = segment.chosen(job, templates, view), project.load_tying(job)
    return train(start, templates, chosen, tying, job.settings, job.workers)


def _index(job: Job, view: View, matrices: Floats) -> Index:
    return build_index(segment.load_templates(job), segment.load_bank(job, view), matrices)


def _best_checkpoint(job: Job, view: View, start: SparseMetric) -> tuple[SparseMetric, float]:
    """The checkpoint with the fewest word errors, and the share of training that led to it.

    Decoding here has the built-in beams and free weights, so that no setting of a later stage
    has a bearing on the metric.
    """
    settings, language = Settings(metric=job.settings.metric), segment.load_language(job)
    templates, tying = segment.load_templates(job), project.load_tying(job)
    speech = tuning_set(job, every=math.ceil(len(job.task.tuning) / JUDGED_UTTERANCES))
    weights, best, curves = FIRST_GUESS, (np.inf, start, 0.0), []
    for checkpoint in _train(job, view, start):
        index = _index(job, view, checkpoint.metric.matrices())
        decoder = Decoder(templates, index, tying, settings)
        decode = partial(decoder.decode, language=language, weights=weights)
        lattices = list(job.workers.map(decode, speech.pieces.frames, "judging"))
        weights, wer, _ = tune(lattices, speech, language.words, weights, settings.search)
        log.info("MCE step %d: %.2f%% WER on %s", checkpoint.step, wer, job.task.tuning_name)
        drift = np.sqrt(np.mean((checkpoint.metric.parameters - start.parameters)[start.mask] ** 2))
        curves.append({"step": checkpoint.step, "wer": wer, "drift": drift, **checkpoint.curves})
        if wer < best[0]:
            best = wer, checkpoint.metric, checkpoint.share
    write_json(job.out / "learning_curves.json", curves)
    log.info("keeping the checkpoint with %.2f%% WER", best[0])
    return best[1:]
