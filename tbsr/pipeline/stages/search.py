"""Stage 8: tune the search's weights, find the words, and put the model together."""

import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from tbsr.corpus.utterance import save_utterances
from tbsr.decode.lattices.alternatives import Alternatives
from tbsr.decode.lattices.lattice import Weights
from tbsr.decode.lattices.rescoring import Rescorer
from tbsr.decode.lattices.tuning import first_weights, is_free, tune
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.model.manifest import write_manifest
from tbsr.pipeline.evaluated import SHARED_PARTS, VIEW_PARTS, parts_for, parts_of
from tbsr.pipeline.job import Job
from tbsr.pipeline.searched import Searched
from tbsr.pipeline.stages import features
from tbsr.runtime.files import read_json, share, write_json
from tbsr.transcript import Transcript

log = logging.getLogger(__name__)

#: Lattices are good only near the weights that made them, so tuning searches again.
TUNING_ROUNDS = 2
N_BEST = 10
#: The files written for each set: their format, and how many sentences they give.
OUTPUTS = {
    "hyp.txt": ("text", None),
    "hyp.ctm": ("ctm", None),
    "nbest.txt": ("text", N_BEST),
    "lattices.slf": ("slf", None),
}
DIAGNOSIS, UTTERANCES = "diagnosis.json", "utterances.json"


def run(job: Job) -> None:
    larger = job.task.inputs.rescore_lm
    rescorer = cache(lambda *words: Rescorer(larger, words) if larger else None)
    sets = {
        name: Searched(job, name, rescorer(*parts_for(job, name).language.words))
        for name in job.task.evaluated
    }
    weights = _tune(job, sets[job.task.tuning_name])
    for name, searched in sets.items():
        folder = set_folder(job, name)
        folder.mkdir(parents=True)
        save_utterances(folder / UTTERANCES, searched.utterances)
        transcripts = []
        for utterance, lattice in zip(searched.utterances, searched.lattices(weights), strict=True):
            own = Alternatives(lattice, weights, searched.words)
            seconds = lattice.times[-1] / FRAMES_PER_SECOND
            transcripts.append(Transcript(utterance, seconds, own.timed_words(), alternatives=own))
        diagnosis = searched.diagnose(weights, transcripts)
        scored = {u.id: diagnosis[u.id] for u in features.load_scored(job, name)}
        transcripts = [own for own in transcripts if own.id in scored]
        for file, form in OUTPUTS.items():
            with (folder / file).open("w", encoding="utf-8", newline="\n") as stream:
                stream.writelines(transcript.format(*form) for transcript in transcripts)
        write_json(folder / DIAGNOSIS, scored)
    _assemble_model(job, job.out / "model", weights)


def set_folder(job: Job, name: str) -> Path:
    return job.folder("search") / "sets" / name


def load_weights(job: Job) -> Weights:
    return Weights(**read_json(job.folder("search") / "tuning.json")["weights"])


def _tune(job: Job, searched: Searched) -> Weights:
    settings, references = job.settings.search, [u.words or () for u in job.task.tuning]
    weights = first_weights(settings)
    grid: Sequence[tuple[float, ...]] = []
    for _ in range(TUNING_ROUNDS if any(is_free(settings)) else 0):
        start = weights
        weights, _, grid = tune(
            searched.lattices(start), references, searched.words, start, settings
        )
        message = "tuned on %s: lm_weight %.1f, word_penalty %.0f, hmm_weight %.1f"
        log.info(message, job.task.tuning_name, *weights)
        if weights == start:
            break
    write_json(job.out / "tuning.json", {"weights": weights._asdict(), "grid": grid})
    return weights


def _assemble_model(job: Job, folder: Path, weights: Weights) -> None:
    folder.mkdir()
    save_utterances(job.out / UTTERANCES, job.task.train)
    for part in (*SHARED_PARTS, *VIEW_PARTS):
        if part != "encoder" or job.settings.features.encoder:
            share(parts_of(job, "final").find(part), folder / part)
    write_manifest(folder, job.settings, weights)
