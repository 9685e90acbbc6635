"""Stage 0: check the transcripts against the lexicon, and make or compile the language model."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import astuple
from itertools import chain, compress
from pathlib import Path

from tbsr.errors import FileError
from tbsr.lang import lexicon as lexicons
from tbsr.lang.arpa_writer import write_arpa
from tbsr.lang.kneser_ney import model_of_sentences
from tbsr.lang.lexicon import Lexicon, save_lexicon, write_lexicon
from tbsr.lang.lexicon_setup import sentences_in
from tbsr.lang.ngram import Ngrams, compile_ngrams
from tbsr.lang.positions import Inventory, suits_positions, with_positions
from tbsr.lang.word_list import warn_of_unsayable
from tbsr.model.parts import Part
from tbsr.pipeline.job import Job, View
from tbsr.runtime import arrays
from tbsr.runtime.files import read_json, share, write_json
from tbsr.text.orthography import Words, save_orthography

log = logging.getLogger(__name__)

OOV_WORDS, LEXICON, LM = "unknown_words.txt", "lexicon.txt", "lm.arpa"


def run(job: Job) -> None:
    orthography, given, path, origin, _ = job.task.lexicon_setup
    if not path:
        write_lexicon(job.out / LEXICON, given)
        log.info("pronunciations are from %s", origin)
    if orthography.marks:
        log.info("taking these marks for letters: %s", " ".join(orthography.marks))
    if orthography.unspaced:
        log.info("the script has no spaces, so characters stand in for words")
    said = Counter(word for u in job.task.train for word in orthography.spoken(u.words or ()))
    _list_oov_words(job, given, said)
    _name_unsayable(job)
    if empty := [u.id for u in job.task.train if not u.words]:
        message = "%d training transcript(s) are empty, and are taken for silence; the first is %s"
        log.warning(message, len(empty), empty[0])
    lexicon, positions = given, job.settings.prepare.word_positions
    if positions == "on" or (positions == "auto" and suits_positions(said)):
        lexicon = with_positions(lexicon, said)
        log.info("telling phones apart by their place in the word makes %d", len(lexicon.phones))
    save_lexicon(job.part(Part.LEXICON), lexicon)
    save_orthography(job.part(Part.ORTHOGRAPHY), orthography)
    write_json(job.part(Part.PHONES), astuple(Inventory.of(given, lexicon)))
    for view in job.views:
        if job.task.inputs.lm and view != job.views[0]:
            share(job.out / job.views[0], job.out / view)
            continue
        (job.out / view).mkdir()
        words, ngrams = compile_ngrams(job.task.inputs.lm or _make_lm(job, view), lexicon)
        write_json(job.part(Part.WORDS, view), words)
        arrays.save(job.part(Part.NGRAMS, view), ngrams)
    if not job.task.inputs.lm:
        message = "the language model is a Kneser-Ney %d-gram of the training text; see %s"
        log.info(message, _order(job), job.destination / "final" / LM)
    log.info("the language model has %d words and %d n-grams", len(words), len(ngrams.arc_word))


def load_lexicon(job: Job) -> Lexicon:
    return lexicons.load_lexicon(job.part(Part.LEXICON))


def load_ngrams(job: Job, view: View) -> tuple[list[str], Ngrams]:
    return read_json(job.part(Part.WORDS, view)), arrays.load(job.part(Part.NGRAMS, view), Ngrams)


def lm_sentences(job: Job, view: View) -> Iterator[Words]:
    """The model that decodes held-out speech has not read its transcripts."""
    orthography = job.task.lexicon_setup.orthography
    said = (orthography.spoken(u.words or ()) for u in compress(job.task.train, job.visible(view)))
    return chain(filter(None, said), sentences_in(job.task.inputs.lm_texts, orthography))


def _make_lm(job: Job, view: View) -> Path:
    sentences, (_, lexicon, *_, listed) = lm_sentences(job, view), job.task.lexicon_setup
    model = model_of_sentences(sentences, lexicon, listed, _order(job))
    return write_arpa(job.out / view / LM, *model)


def _order(job: Job) -> int:
    """Characters that stand in for words need as long a history as letters do."""
    settings, orthography = job.settings.prepare, job.task.lexicon_setup.orthography
    return settings.letter_order if orthography.unspaced and orthography.spelt else settings.order


def _name_unsayable(job: Job) -> None:
    orthography, lexicon, *_, listed = job.task.lexicon_setup
    written = Counter(chain.from_iterable(sentences_in(job.task.inputs.lm_texts, orthography)))
    warn_of_unsayable(dict(written.most_common()), lexicon, "--lm-text")
    warn_of_unsayable(listed, lexicon, "--lexicon")


def _list_oov_words(job: Job, lexicon: Lexicon, said: Counter[str]) -> None:
    oov = Counter({word: count for word, count in said.items() if not lexicon.find(word)})
    if oov == said:
        if path := job.task.lexicon_setup.path:
            problem = "this has none of the training transcripts' words"
            raise FileError(path, None, f"{problem}; give a lexicon that covers them")
        problem = "the transcripts have no word that can be said; spell numbers out"
        raise FileError(job.task.inputs.train[0], None, f"{problem}, or give --lexicon")
    listing = "".join(f"{count} {word}\n" for word, count in oov.most_common())
    (job.out / OOV_WORDS).write_text(listing, encoding="utf-8")
    if oov:
        log.warning(
            "%d of %d training words are not in the lexicon, and yield no templates; see %s",
            oov.total(),
            said.total(),
            job.destination / OOV_WORDS,
        )
