"""Stage 8: tune the search's weights, find the words, and put the model together."""

import logging
from functools import cache
from pathlib import Path

from tbsr.corpus.utterance import save_utterances
from tbsr.decode.lattices.lattice import Weights
from tbsr.decode.lattices.rescoring import Rescorer
from tbsr.decode.lattices.tuning import References, tune_by_searching
from tbsr.formats.form import Form
from tbsr.formats.lines import of_utterance
from tbsr.model.manifest import write_manifest
from tbsr.model.parts import Part
from tbsr.pipeline.job import Job
from tbsr.pipeline.layout import MODEL
from tbsr.pipeline.set_search import SetSearch
from tbsr.pipeline.stages import features, select
from tbsr.runtime.files import read_json, share, write_json

log = logging.getLogger(__name__)

N_BEST = 10
#: The files written for each set: their format, and how many sentences they give.
OUTPUTS = {
    "hyp.txt": Form("text"),
    "hyp.ctm": Form("ctm"),
    "nbest.txt": Form("text", N_BEST),
    "lattices.slf": Form("slf"),
}
DIAGNOSIS, UTTERANCES = "diagnosis.json", "evaluated.json"


def run(job: Job) -> None:
    larger = job.task.inputs.rescore_lm
    rescorer = cache(lambda *words: Rescorer(larger, words) if larger else None)
    sets = {
        name: SetSearch(job, name, rescorer(*select.components_for(job, name).language.words))
        for name in job.task.evaluated
    }
    weights = _tune(job, sets[job.task.tuning_name])
    for name, set_search in sets.items():
        folder = set_folder(job, name)
        folder.mkdir(parents=True)
        save_utterances(folder / UTTERANCES, set_search.utterances)
        hypotheses = set_search.hypotheses(weights)
        diagnosis = set_search.diagnose(weights, hypotheses)
        scored = {u.id: diagnosis[u.id] for u in features.load_scored(job, name)}
        for file, form in OUTPUTS.items():
            with (folder / file).open("w", encoding="utf-8", newline="\n") as stream:
                stream.writelines(of_utterance(h, form) for h in hypotheses if h.id in scored)
        write_json(folder / DIAGNOSIS, scored)
    _assemble_model(job, job.out / MODEL, weights)


def set_folder(job: Job, name: str) -> Path:
    return job.folder("search") / "sets" / name


def load_weights(job: Job) -> Weights:
    return Weights(**read_json(job.folder("search") / "tuning.json")["weights"])


def _tune(job: Job, set_search: SetSearch) -> Weights:
    references = References.of(job.task.tuning, job.task.is_spelt)
    search = set_search.lattices, references, set_search.words, job.settings.search
    weights, _, grid = tune_by_searching(*search)
    if grid:
        message = "tuned on %s: lm_weight %.1f, word_penalty %.0f, hmm_weight %.1f"
        log.info(message, job.task.tuning_name, *weights)
    write_json(job.out / "tuning.json", {"weights": weights._asdict(), "grid": grid})
    return weights


def _assemble_model(job: Job, folder: Path, weights: Weights) -> None:
    folder.mkdir()
    save_utterances(job.part(Part.UTTERANCES), job.task.train)
    for part in Part:
        if job.part(part).exists():
            share(job.part(part), folder / part.file)
    write_manifest(folder, job.settings, weights)
