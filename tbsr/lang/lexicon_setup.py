"""How a task's words are written and said: from a user's lexicon, or from the text by G2P."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from tbsr.errors import Complain, FileError, stop
from tbsr.lang.arpa import MARKERS, read_vocabulary
from tbsr.lang.g2p import cmu_entries, cmu_lexicon, coverage, letter_lexicon, usual_spellings
from tbsr.lang.lexicon import Lexicon, read_lexicon
from tbsr.settings.sections import PrepareSettings
from tbsr.text.orthography import Orthography, Words, learn_orthography
from tbsr.text.reading import read_lines
from tbsr.text.words import fold

#: A text is English if CMUdict has this share of its words.
ENGLISH = 0.9


class LexiconSetup(NamedTuple):
    orthography: Orthography
    lexicon: Lexicon
    path: Path | None  # of the lexicon, if it is the user's
    origin: str  # where the pronunciations come from, and why


def given_lexicon(
    path: Path, transcripts: Sequence[Words], settings: PrepareSettings, complain: Complain = stop
) -> LexiconSetup:
    lexicon = read_lexicon(path, complain=complain)
    spoken = lexicon.spoken_words()
    noises = frozenset(map(fold, lexicon.entries.keys() - spoken))
    orthography = learn_orthography(transcripts, settings.letters, spoken)
    orthography = replace(orthography, noises=noises - {*map(fold, spoken)}, cleans=settings.clean)
    return LexiconSetup(orthography, lexicon, path, str(path))


def generate_lexicon(
    transcripts: Sequence[Words], texts: Sequence[Path], lm: Path | None, settings: PrepareSettings
) -> LexiconSetup:
    """For the words of the transcripts, of other texts and of a language model."""
    orthography = replace(learn_orthography(transcripts, settings.letters), cleans=settings.clean)
    english, why = settings.phones == "cmudict", "as prepare.phones says"
    if settings.phones == "auto" and not settings.letters:
        share = coverage(Counter(chain(*map(orthography.spoken, transcripts))))
        english, why = share >= ENGLISH, f"since CMUdict has {share:.0%} of the transcripts' words"
    elif settings.phones == "auto":
        why = "since prepare.letters is set"
    if english:
        orthography = learn_orthography(transcripts, settings.letters, cmu_entries())
    listed = [word for word in read_vocabulary(lm) if fold(word) not in MARKERS] if lm else []
    orthography = replace(orthography.keeping(listed), cleans=settings.clean, spelt=not english)
    said = [*map(orthography.spoken, transcripts)]
    sentences = chain(said, sentences_in(texts, orthography))
    words = usual_spellings(sentences, listed)
    if english:
        return LexiconSetup(orthography, cmu_lexicon(words), None, f"CMUdict, {why}")
    seen = {*map(fold, chain(*said))}
    unseen = {word for word in words if fold(word) not in seen}
    words = [word for word in words if word not in unseen]
    lexicon = letter_lexicon(words, settings.letters, orthography.marks, unseen=unseen)
    return LexiconSetup(orthography, lexicon, None, f"the words' letters, {why}")


def sentences_in(texts: Sequence[Path], orthography: Orthography) -> Iterator[Words]:
    """Each line that has words."""
    for path in texts:
        sentences = filter(None, (orthography.spoken(line.split()) for _, line in read_lines(path)))
        if not (first := next(sentences, None)):
            raise FileError(path, None, "found no word here; write a sentence on each line")
        yield from chain([first], sentences)
