"""Stage 8: tune the search's weights, find the words, and put the model together."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import asdict
from functools import cache, partial
from pathlib import Path

from tbsr import arrays
from tbsr.corpus.table import format_table
from tbsr.decode.lattice import Lattice, Weights, best_words
from tbsr.decode.tuning import first_weights, tune
from tbsr.files import read_json, share, write_json
from tbsr.lang.prefix_tree import Language
from tbsr.model import write_manifest
from tbsr.pipeline.evaluated import evaluated_pieces, tuning_set
from tbsr.pipeline.job import Job
from tbsr.pipeline.stages import graph, metric, segment, select

log = logging.getLogger(__name__)

#: Lattices are good only near the weights that made them, so tuning searches again.
TUNING_ROUNDS = 2
#: The parts of a model that earlier stages made: their stage, and their name there.
PARTS = {
    "ngrams": ("prepare", "ngrams"),
    "front_end": ("features", "front_end"),
    "projection": ("project", "projection"),
    "tying": ("project", "tying"),
    "mixtures": ("project", "mixtures"),
    "templates": ("segment", "templates"),
    "metric": ("metric", "metric"),
    "index": ("metric", "final"),
}


def run(job: Job) -> None:
    language = segment.load_language(job)
    search = cache(partial(_search, job, language))  # tuning may end on weights that it has tried
    weights = _tune(job, language, search)
    for name, utterances in job.task.evaluated.items():
        (job.out / "sets" / name).mkdir(parents=True)
        pieces = evaluated_pieces(job, name)
        lattices = search(name, weights)
        for piece, lattice in enumerate(lattices):
            arrays.save_packed(job.out / "sets" / name / f"{piece}.npz", lattice)
        found = pieces.regroup(best_words(lattice, weights, language.words) for lattice in lattices)
        hypotheses = {u.id: " ".join(words) for u, words in zip(utterances, found, strict=True)}
        (job.out / "sets" / name / "hyp.txt").write_bytes(format_table(hypotheses))
    _assemble_model(job, job.out / "model", language, weights)


def hypotheses_file(job: Job, name: str) -> Path:
    return job.folder("search") / "sets" / name / "hyp.txt"


def load_weights(job: Job) -> Weights:
    return Weights(**read_json(job.folder("search") / "tuning.json")["weights"])


def _search(job: Job, language: Language, name: str, weights: Weights) -> list[Lattice]:
    decoder, pieces = metric.load_decoder(job, name), len(evaluated_pieces(job, name).frames)

    def search(piece: int) -> Lattice:
        found = select.load_selection(job, name, piece), graph.load_graph(job, name, piece)
        return decoder.search(*found, language, weights)

    return list(job.workers.map(search, range(pieces), f"search, {name}"))


def _tune(job: Job, language: Language, search: Callable[[str, Weights], list[Lattice]]) -> Weights:
    settings, name, speech = job.settings.search, job.task.tuning_name, tuning_set(job)
    weights = first_weights(settings)
    grid: list[tuple[float, float, float]] = []
    for _ in range(TUNING_ROUNDS if None in (settings.lm_weight, settings.word_penalty) else 0):
        start = weights
        weights, _, grid = tune(search(name, start), speech, language.words, start, settings)
        log.info("tuned on %s: lm_weight %.1f, word_penalty %.0f", name, *weights)
        if weights == start:
            break
    write_json(job.out / "tuning.json", {"weights": weights._asdict(), "grid": grid})
    return weights


def _assemble_model(job: Job, folder: Path, language: Language, weights: Weights) -> None:
    for part, (stage, name) in PARTS.items():
        share(job.folder(stage) / name, folder / part)
    arrays.save(folder / "tree", language.tree)
    for name in ("lexicon.json", "words.json"):
        shutil.copyfile(job.folder("prepare") / name, folder / name)
    write_json(folder / "utterances.json", [asdict(utterance) for utterance in job.task.train])
    write_manifest(folder, job.settings, weights)
