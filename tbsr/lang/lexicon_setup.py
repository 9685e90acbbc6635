"""How a task's words are written and said: from a user's lexicon, or from the text by G2P."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tbsr.errors import Complain, FileError, TbsrError, stop
from tbsr.lang.arpa import MARKERS, read_vocabulary
from tbsr.lang.g2p import cmu_entries, cmu_lexicon, coverage, letter_lexicon, usual_spellings
from tbsr.lang.lexicon import Lexicon, read_lexicon
from tbsr.lang.rules import read_rules
from tbsr.lang.word_list import read_word_list
from tbsr.settings.sections import PrepareSettings
from tbsr.text.orthography import Orthography, Rules, Words, learn_orthography
from tbsr.text.reading import read_lines
from tbsr.text.words import fold

#: A text is English if CMUdict has this share of its words.
ENGLISH = 0.9
#: A user's lexicon of at most so many words is the vocabulary. A larger one is a dictionary.
WORD_LIST = 20_000


class LexiconSetup(NamedTuple):
    orthography: Orthography
    lexicon: Lexicon
    path: Path | None  # of the lexicon, if it is the user's
    origin: str  # where the pronunciations come from, and why
    listed: Sequence[str] = ()  # words that the user wants recognised, though no text may have them


def given_lexicon(
    path: Path, transcripts: Sequence[Words], settings: PrepareSettings, complain: Complain = stop
) -> LexiconSetup:
    lexicon = read_lexicon(path, complain=complain)
    spoken = lexicon.spoken_words()
    noises = frozenset(map(fold, lexicon.entries.keys() - spoken))
    orthography = learn_orthography(transcripts, settings.letters, spoken)
    orthography = replace(orthography, noises=noises - {*map(fold, spoken)}, cleans=settings.clean)
    listed = [*lexicon.entries] if len(lexicon.entries) <= WORD_LIST else []
    return LexiconSetup(orthography, lexicon, path, str(path), listed)


def set_up_lexicon(
    transcripts: Sequence[Words],
    settings: PrepareSettings,
    lexicon: Path | None = None,
    rules: Path | None = None,
    texts: Sequence[Path] = (),
    lm: Path | None = None,
    complain: Complain = stop,
) -> LexiconSetup:
    """From the user's lexicon if that has pronunciations, and otherwise by G2P."""
    wanted = read_word_list(lexicon, complain) if lexicon else []
    if lexicon and not wanted:
        if rules:
            raise TbsrError(f"{lexicon} has pronunciations, so --rules cannot act; leave one out")
        return given_lexicon(lexicon, transcripts, settings, complain)
    sounds = read_rules(rules, complain) if rules else ()
    return generate_lexicon(transcripts, texts, lm, settings, wanted, sounds)


def generate_lexicon(
    transcripts: Sequence[Words],
    texts: Sequence[Path],
    lm: Path | None,
    settings: PrepareSettings,
    wanted: Sequence[str] = (),
    rules: Rules = (),
) -> LexiconSetup:
    """For the `wanted` words, and those of the transcripts, other texts and a language model."""
    letters = " ".join([settings.letters, *(spelling for spelling, _ in rules)]).strip()
    orthography = replace(learn_orthography(transcripts, letters), cleans=settings.clean)
    english, why = settings.phones == "cmudict", "as prepare.phones says"
    if rules and english:
        raise TbsrError("prepare.phones is cmudict, so --rules cannot act; leave one out")
    if rules:
        why = "by the rules"
    elif settings.phones == "auto" and not letters:
        share = coverage(Counter(chain(*map(orthography.spoken, transcripts))))
        english, why = share >= ENGLISH, f"since CMUdict has {share:.0%} of the transcripts' words"
    elif settings.phones == "auto":
        why = "since prepare.letters is set"
    if english:
        orthography = learn_orthography(transcripts, letters, cmu_entries())
    in_lm = [word for word in read_vocabulary(lm) if fold(word) not in MARKERS] if lm else []
    orthography = orthography.keeping(in_lm)
    orthography = replace(orthography, cleans=settings.clean, spelt=not english, rules=rules)
    said, wanted = [*map(orthography.spoken, transcripts)], orthography.spoken(wanted)
    words = usual_spellings(chain(said, sentences_in(texts, orthography)), [*in_lm, *wanted])
    if english:
        return LexiconSetup(orthography, cmu_lexicon(words), None, f"CMUdict, {why}", wanted)
    seen = {*map(fold, chain(*said))}
    unseen = {word for word in words if fold(word) not in seen}
    words = [word for word in words if word not in unseen]
    lexicon = letter_lexicon(words, settings.letters, orthography.marks, unseen=unseen, rules=rules)
    return LexiconSetup(orthography, lexicon, None, f"the words' letters, {why}", wanted)


def sentences_in(texts: Sequence[Path], orthography: Orthography) -> Iterator[Words]:
    """Each line that has words."""
    for path in texts:
        sentences = filter(None, (orthography.spoken(line.split()) for _, line in read_lines(path)))
        if not (first := next(sentences, None)):
            raise FileError(path, None, "found no word here; write a sentence on each line")
        yield from chain([first], sentences)
