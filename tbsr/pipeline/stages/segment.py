"""Stage 4: cut and tag the templates, and sharpen their frames."""

import logging
from textwrap import shorten
from typing import Literal

import numpy as np

from tbsr import arrays
from tbsr.arrays import Bools
from tbsr.errors import FileError
from tbsr.lang.lexicon import UNKNOWN
from tbsr.lang.prefix_tree import PAUSE, Language, build_tree
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import align, features, prepare, project
from tbsr.templates.bank import Bank, build_bank
from tbsr.templates.database import Templates, cut_templates

log = logging.getLogger(__name__)

#: The final recogniser has every template. The one that tunes has none of the held-out speakers'.
View = Literal["final", "blind"]


def run(job: Job) -> None:
    (tying, _), alignment = align.load_alignment(job.folder("project"))
    rate = int(features.load_front_end(job).rate[0])
    templates = cut_templates(project.training_frames(job), alignment, tying, job.task.train, rate)
    log.info("%d templates, %d frames", len(templates.lengths), len(templates.frames))
    arrays.save(job.out / "templates", templates)
    for view in dict.fromkeys([tuning_view(job), "final"]):
        own = chosen(job, templates, view)
        bank = build_bank(templates, own, tying.classes, job.settings.segment.sharpen, job.workers)
        arrays.save(job.out / view, bank)


def tuning_view(job: Job) -> View:
    return "final" if all(job.task.fit) else "blind"


def chosen(job: Job, templates: Templates, view: View) -> Bools:
    """Which templates a view has."""
    return np.array(job.task.fit)[templates.utterances] | (view == "final")


def load_templates(job: Job) -> Templates:
    return arrays.load(job.folder("segment") / "templates", Templates)


def load_bank(job: Job, view: View) -> Bank:
    return arrays.load(job.folder("segment") / view, Bank)


def load_language(job: Job) -> Language:
    """The language model and lexicon, without the words that have a phone with no template."""
    lexicon, (words, ngrams) = prepare.load_lexicon(job), prepare.load_ngrams(job)
    trained = set(np.unique(load_templates(job).phones).tolist())
    tree = build_tree(words, ngrams.unigram, lexicon, trained)
    if (tree.words == PAUSE).all():
        problem = "each of these words has a phone that the training speech lacks; add more speech"
        raise FileError(job.task.lm, None, problem)
    if lost := [words[word] for word in np.setdiff1d(np.arange(len(words)), tree.words)]:
        unseen = [name for p, name in enumerate(lexicon.phones) if p > UNKNOWN and p not in trained]
        message = "no training example of the phones %s, so %d words are left out: %s"
        log.warning(message, " ".join(unseen), len(lost), shorten(" ".join(lost), 400))
        log.debug("all the words left out: %s", " ".join(lost))
    return Language(words, tree, ngrams)
