"""Stage 0: check the transcripts against the lexicon, and compile the language model."""

import logging
from collections import Counter
from dataclasses import astuple

from tbsr import arrays
from tbsr.errors import FileError
from tbsr.files import read_json, write_json
from tbsr.lang import lexicon as lexicons
from tbsr.lang.lexicon import Lexicon, read_lexicon, save_lexicon
from tbsr.lang.ngram import Ngrams, compile_ngrams
from tbsr.lang.positions import Inventory, suits_positions, with_positions
from tbsr.pipeline.job import Job

log = logging.getLogger(__name__)

UNKNOWN_WORDS = "unknown_words.txt"


def run(job: Job) -> None:
    lexicon = given = read_lexicon(job.task.lexicon)
    said = Counter(word for utterance in job.task.train for word in utterance.words or ())
    _list_unknown_words(job, lexicon, said)
    positions = job.settings.prepare.word_positions
    if positions == "on" or (positions == "auto" and suits_positions(said)):
        lexicon = with_positions(lexicon, said)
        log.info("telling phones apart by their place in the word makes %d", len(lexicon.phones))
    words, ngrams = compile_ngrams(job.task.lm, lexicon)
    log.info("%d words can be recognised, with %d n-grams", len(words), len(ngrams.arc_word))
    save_lexicon(job.out / "lexicon.json", lexicon)
    write_json(job.out / "phones.json", astuple(Inventory.of(given, lexicon)))
    write_json(job.out / "words.json", words)
    arrays.save(job.out / "ngrams", ngrams)


def load_lexicon(job: Job) -> Lexicon:
    return lexicons.load_lexicon(job.folder("prepare") / "lexicon.json")


def load_ngrams(job: Job) -> tuple[list[str], Ngrams]:
    folder = job.folder("prepare")
    return read_json(folder / "words.json"), arrays.load(folder / "ngrams", Ngrams)


def _list_unknown_words(job: Job, lexicon: Lexicon, said: Counter[str]) -> None:
    unknown = Counter({word: count for word, count in said.items() if not lexicon.find(word)})
    if unknown == said:
        problem = (
            "this has none of the training transcripts' words; give a lexicon that covers them"
        )
        raise FileError(job.task.lexicon, None, problem)
    listing = "".join(f"{count} {word}\n" for word, count in unknown.most_common())
    (job.out / UNKNOWN_WORDS).write_text(listing, encoding="utf-8")
    if unknown:
        log.warning(
            "%d of %d training words are not in the lexicon, and yield no templates; see %s",
            unknown.total(),
            said.total(),
            job.destination / UNKNOWN_WORDS,
        )
