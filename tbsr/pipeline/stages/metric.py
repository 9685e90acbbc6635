"""Stage 5: the class-dependent metric, with MCE stopped by errors on the tuning set."""

import logging
import math
from collections.abc import Iterator
from itertools import chain
from textwrap import shorten

import numpy as np

from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.frontend.segments import Segments
from tbsr.lang.language import build_language
from tbsr.lang.lexicon import UNKNOWN
from tbsr.lang.prefix_tree import PAUSE
from tbsr.lang.pronunciation_probs import endings_of, trained_phones
from tbsr.metric.curves import write_curve
from tbsr.metric.sparse import SparseMetric, blocks
from tbsr.model.assembly import Components
from tbsr.model.languages import save_open_vocabulary, save_search_network
from tbsr.model.parts import Part
from tbsr.pipeline.job import Job, View
from tbsr.pipeline.stages import prepare, project, segment
from tbsr.pipeline.training_lattices import load_training_lattices, training_folds
from tbsr.runtime import arrays
from tbsr.templates.index import Index, build_index
from tbsr.train.folds import FOLDS
from tbsr.train.metric.banks import rival_banks
from tbsr.train.metric.checkpoints import (
    JUDGED_UTTERANCES,
    Judge,
    best_checkpoint,
    judging_settings,
)
from tbsr.train.metric.descent import Checkpoint, initial_metric, train
from tbsr.train.metric.rival_classes import neighbour_batches
from tbsr.train.metric.spliced import lattice_batches
from tbsr.train.vocabulary import prefers_open

log = logging.getLogger(__name__)

CURVE = "learning_curve.csv"


def run(job: Job) -> None:
    share, is_open = 0.0, False
    for view in job.views:
        _save_network(job, view)
        metric = _initial(job, view)
        if is_open or (view == job.views[0] and job.task.may_be_open):
            is_open = _open_vocabulary(job, view, metric, chosen=is_open)
        if job.settings.metric.kind.startswith("mce") and view == job.views[0]:
            metric, share, curve = _best_checkpoint(job, view, metric)
            write_curve(job.out / CURVE, curve)
        elif share:  # the held-out speakers come back, and get as much training
            metric = next(c.metric for c in _train(job, view, metric) if c.share >= share)
        arrays.save(job.part(Part.METRIC, view), metric)
        arrays.save(job.part(Part.INDEX, view), _index(job, view, metric))
    largest = np.mean([max(map(len, blocks(mask))) for mask in metric.mask])
    message = "%.0f%% of the weights are kept; a class's largest block has %.1f features on average"
    log.info(message, 100 * metric.mask.mean(), largest)


def _save_network(job: Job, view: View) -> None:
    """The tree of the words whose phones all have templates, and its look-ahead."""
    lexicon, (words, ngrams) = prepare.load_lexicon(job), prepare.load_ngrams(job, view)
    pron_counts = project.load_pronunciation_counts(job, view)
    network = build_language(words, ngrams, endings_of(words, lexicon, pron_counts)).network
    if (network.tree.words == PAUSE).all():
        problem = "each of these words has a phone that the training speech lacks; add more speech"
        raise FileError(job.task.inputs.lm or job.task.inputs.train[0], None, problem)
    lost = [words[word] for word in np.setdiff1d(np.arange(len(words)), network.tree.words)]
    if lost and view == "final":
        trained = trained_phones(pron_counts)
        unseen = [name for p, name in enumerate(lexicon.phones) if p > UNKNOWN and p not in trained]
        message = "no training example of the phones %s, so %d words are left out: %s"
        log.warning(message, " ".join(unseen), len(lost), shorten(" ".join(lost), 400))
        log.debug("all the words left out: %s", " ".join(lost))
    save_search_network(job.locator(view), network, pron_counts)


def _open_vocabulary(job: Job, view: View, metric: SparseMetric, chosen: bool) -> bool:
    """Save one, if it is `chosen` already, or the settings or the tuning set choose it now."""
    wanted = job.settings.prepare.vocabulary
    if wanted == "closed":
        return False
    components = Components(job.locator(view), judging_settings(job.settings))
    sentences = chain([job.task.lexicon_setup.listed], prepare.lm_sentences(job, view))
    language, text = components.speller.language(sentences)
    if not chosen:
        chosen = wanted == "open" or prefers_open(
            components.decoder(_index(job, view, metric)), language, *_judged(job), job.workers
        )
        log.info("the vocabulary is %s", "open" if chosen else "closed; see prepare.vocabulary")
    if chosen:
        save_open_vocabulary(job.part(Part.OPEN_VOCABULARY, view), language, text)
    return chosen


def _judged(job: Job) -> tuple[list[Utterance], Segments]:
    every = math.ceil(len(job.task.tuning) / JUDGED_UTTERANCES)
    return job.task.tuning[::every], project.load_segments(job, job.task.tuning_name, every)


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


def _best_checkpoint(job: Job, view: View, start: SparseMetric) -> Checkpoint:
    components = Components(job.locator(view), judging_settings(job.settings))
    judge = Judge(
        lambda metric: components.decoder(_index(job, view, metric)),
        *_judged(job),
        job.task.is_spelt,
        job.workers,
    )
    return best_checkpoint(_train(job, view, start), judge, job.journal)
