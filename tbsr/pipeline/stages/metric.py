"""Stage 5: the class-dependent metric, with MCE stopped by word errors on unheard speakers."""

import logging
import math
from collections.abc import Iterator
from functools import partial
from textwrap import shorten
from typing import NamedTuple

import numpy as np

from tbsr.decode.decoder import Guide
from tbsr.decode.lattices.lattice import Lattice, Weights
from tbsr.decode.lattices.tuning import first_weights, tune
from tbsr.errors import FileError
from tbsr.lang.language import build_language
from tbsr.lang.lexicon import UNKNOWN
from tbsr.lang.prefix_tree import PAUSE
from tbsr.lang.pronunciation_probs import endings_of, save_pronunciation_counts, trained_phones
from tbsr.metric.curves import write_curve
from tbsr.metric.sparse import SparseMetric, blocks
from tbsr.pipeline.evaluated import make_segments, parts_of
from tbsr.pipeline.job import Job, View
from tbsr.pipeline.stages import prepare, project, segment
from tbsr.pipeline.training_lattices import load_training_lattices, training_folds
from tbsr.runtime import arrays
from tbsr.runtime.arrays import Floats
from tbsr.settings.sections import SearchSettings, Settings
from tbsr.templates.index import Index, build_index
from tbsr.train.folds import FOLDS, rival_banks
from tbsr.train.metric.descent import Checkpoint, initial_metric, train
from tbsr.train.metric.rival_classes import neighbour_batches
from tbsr.train.metric.spliced import lattice_batches

log = logging.getLogger(__name__)

#: Checkpoints are judged on an even sample of at most this many utterances.
JUDGED_UTTERANCES = 400
CURVE = "learning_curve.csv"


class _Verdict(NamedTuple):
    weights: Floats  # the best for a checkpoint
    wer: Floats  # (1,)


def run(job: Job) -> None:
    share = 0.0
    for view in job.views:
        _save_network(job, view)
        metric = _initial(job, view)
        if job.settings.metric.kind.startswith("mce") and view == job.views[0]:
            metric, share = _best_checkpoint(job, view, metric)
        elif share:  # the held-out speakers come back, and get as much training
            metric = next(c.metric for c in _train(job, view, metric) if c.share >= share)
        arrays.save(job.out / view / "metric", metric)
        arrays.save(job.out / view / "index", _index(job, view, metric))
    largest = np.mean([max(map(len, blocks(mask))) for mask in metric.mask])
    message = "%.0f%% of the weights are kept; a class's largest block has %.1f features on average"
    log.info(message, 100 * metric.mask.mean(), largest)


def _save_network(job: Job, view: View) -> None:
    """The tree of the words whose phones all have templates, and its look-ahead."""
    lexicon, (words, ngrams) = prepare.load_lexicon(job), prepare.load_ngrams(job, view)
    pron_counts = project.load_pronunciation_counts(job, view)
    tree, _, lookahead = build_language(
        words, ngrams, endings_of(words, lexicon, pron_counts)
    ).network
    if (tree.words == PAUSE).all():
        problem = "each of these words has a phone that the training speech lacks; add more speech"
        raise FileError(job.task.inputs.lm or job.task.inputs.train[0], None, problem)
    lost = [words[word] for word in np.setdiff1d(np.arange(len(words)), tree.words)]
    if lost and view == "final":
        heard = trained_phones(pron_counts)
        unseen = [name for p, name in enumerate(lexicon.phones) if p > UNKNOWN and p not in heard]
        message = "no training example of the phones %s, so %d words are left out: %s"
        log.warning(message, " ".join(unseen), len(lost), shorten(" ".join(lost), 400))
        log.debug("all the words left out: %s", " ".join(lost))
    arrays.save(job.out / view / "tree", tree)
    arrays.save(job.out / view / "lookahead", lookahead)
    save_pronunciation_counts(job.out / view / "habits.json", pron_counts)


def _initial(job: Job, view: View) -> SparseMetric:
    templates = segment.load_templates(job)
    chosen = job.visible(view)[templates.utterances]
    return initial_metric(templates, chosen, project.load_tying(job).classes, job.settings.metric)


def _train(job: Job, view: View, start: SparseMetric) -> Iterator[Checkpoint]:
    templates, tying = segment.load_templates(job), project.load_tying(job)
    settings, sharpen, workers = job.settings.metric, job.settings.segment.sharpen, job.workers
    chosen, folds = job.visible(view)[templates.utterances], training_folds(job)
    banks = rival_banks(templates, chosen, folds, tying.classes, sharpen, workers)
    if settings.rivals == "confusions":
        lattices = [load_training_lattices(job, view, [fold]) for fold in FOLDS]
        values = project.load_frames(job).values
        batches = lattice_batches(lattices, values, templates, banks, settings, workers)
    else:
        queries = [chosen & (folds[templates.utterances] == fold) for fold in FOLDS]
        batches = neighbour_batches(start, templates, queries, banks, tying, settings, workers)
    return train(start, batches, settings, job.journal.part(view))


def _index(job: Job, view: View, metric: SparseMetric) -> Index:
    return build_index(segment.load_templates(job), segment.load_bank(job, view), metric.matrices())


def _best_checkpoint(job: Job, view: View, start: SparseMetric) -> tuple[SparseMetric, float]:
    """The checkpoint with the fewest word errors, and the share of training that led to it.

    Decoding here is guided, with the built-in beams, and scored by the templates alone. So no
    setting of a later stage has a bearing on the metric.
    """
    search = SearchSettings(hmm_weight=0.0)
    settings = Settings(adapt=job.settings.adapt, metric=job.settings.metric, search=search)
    parts = parts_of(job, view, settings)
    every = math.ceil(len(job.task.tuning) / JUDGED_UTTERANCES)
    segments = make_segments(job, parts, job.task.tuning_name, every)
    references = [utterance.words or () for utterance in job.task.tuning[::every]]
    weights, best, errors = first_weights(search), (np.inf, start, 0.0), {}

    guides: list[Guide | None] = []  # the same for every metric

    def judge(metric: SparseMetric, weights: Weights) -> _Verdict:
        decoder = parts.decoder(_index(job, view, metric))

        def decode(segment: tuple[Floats, Guide | None]) -> Lattice:
            selection, graph = decoder.match(*segment)
            evidence = decoder.evidence(selection.class_costs[:0], selection, graph)
            return decoder.search(evidence, weights)[0]

        if not guides:
            found = job.workers.map(
                lambda own: decoder.guide(decoder.hmm_costs(own)), segments.frames
            )
            guides.extend(found)
        guided = [*zip(segments.frames, guides, strict=True)]
        lattices = list(segments.regroup(job.workers.map(decode, guided, "judging")))
        weights, wer, _ = tune(lattices, references, parts.language.words, weights, search)
        return _Verdict(np.array(weights), np.array([wer]))

    for metric, share, curve in _train(job, view, start):
        verdict = job.journal.once(f"verdict {share}", _Verdict, partial(judge, metric, weights))
        weights, (wer,) = Weights(*verdict.weights.tolist()), verdict.wer.tolist()
        log.info("MCE step %d: %.2f%% WER on %s", curve[-1].step, wer, job.task.tuning_name)
        errors[curve[-1].step] = wer / 100
        if wer <= best[0]:
            best = wer, metric, share
    judged = [own._replace(held_out_error=errors.get(own.step, math.nan)) for own in curve]
    write_curve(job.out / CURVE, judged)
    log.info("keeping the checkpoint with %.2f%% WER", best[0])
    return best[1:]
