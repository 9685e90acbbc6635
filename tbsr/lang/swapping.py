"""Another lexicon or language model for a recogniser that is already trained."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from textwrap import shorten

from tbsr.errors import FileError, TbsrError
from tbsr.lang.g2p import cmu_lexicon, letter_lexicon
from tbsr.lang.language import Language, build_language
from tbsr.lang.lexicon import UNKNOWN, Lexicon, read_lexicon
from tbsr.lang.ngram import Ngrams, with_more_words
from tbsr.lang.positions import Inventory
from tbsr.lang.pronunciation_probs import PronunciationCounts, endings_of, trained_phones
from tbsr.text.orthography import Orthography
from tbsr.text.words import fold

log = logging.getLogger(__name__)

#: Phones that show a model to be in CMUdict's alphabet.
ENGLISH = {"AH", "IY", "EY"}


def lexicon_for(path: Path, inventory: Inventory, pron_counts: PronunciationCounts) -> Lexicon:
    """A user's lexicon for a trained model."""
    lexicon = in_model_phones(read_lexicon(path, inventory.plain), path, inventory, pron_counts)
    if not lexicon.entries:
        known = " ".join(sorted({inventory.plain[phone] for phone in trained_phones(pron_counts)}))
        raise FileError(
            path, None, f"the model can say none of these words; its phones are {known}"
        )
    return lexicon


def generated_for(
    words: Sequence[str], orthography: Orthography, letters: str, inventory: Inventory
) -> tuple[Lexicon, str]:
    """By G2P, as in training with no lexicon, and where it comes from: the letters, or CMUdict."""
    phones, marks, rules = inventory.plain, orthography.marks, orthography.rules
    if orthography.spelt:
        return letter_lexicon(words, letters, marks, phones, rules=rules), "their letters"
    return cmu_lexicon(words if set(phones) >= ENGLISH else ()), "CMUdict"


def in_model_phones(
    given: Lexicon, name: Path | str, inventory: Inventory, pron_counts: PronunciationCounts
) -> Lexicon:
    """The words that need no phone on which the model was never trained."""
    entries, trained = {}, trained_phones(pron_counts) | {UNKNOWN}
    for word, ways in given.entries.items():
        respelt = (
            way._replace(phones=inventory.spell(word, way.phones, given.phones)) for way in ways
        )
        if sayable := tuple(way for way in respelt if trained.issuperset(way.phones)):
            entries[word] = sayable
    if lost := [word for word in given.entries if word not in entries]:
        known = {inventory.plain[phone] for phone in trained}
        strange = shorten(" ".join(phone for phone in given.phones if phone not in known), 200)
        message = "%s: the model has no example of the phones %s, so %d words are left out: %s"
        log.warning(message, name, strange, len(lost), shorten(" ".join(lost), 400))
    return Lexicon(inventory.names, entries)


def new_words(old: Lexicon, given: Lexicon) -> list[str]:
    """The words that a user means to add: all of a short list, or what a copy has gained.

    A whole dictionary has many words that the language model left out on purpose.
    """
    whole = 2 * len(given.entries) >= len(old.entries)
    return [word for word in given.entries if not (whole and old.find(word))]


def with_new_words(
    words: list[str], ngrams: Ngrams, new: Iterable[str]
) -> tuple[list[str], Ngrams]:
    """The language model with these words too."""
    known = set(map(fold, words))
    if added := [word for word in new if fold(word) not in known]:
        log.info("adding %d new words: %s", len(added), shorten(" ".join(added), 200))
    return [*words, *added], with_more_words(ngrams, len(added))


def swapped_language(
    words: list[str], ngrams: Ngrams, lexicon: Lexicon, pron_counts: PronunciationCounts
) -> Language:
    """Words take the lexicon's spelling. Those that it lacks cannot be recognised."""
    spelt = [lexicon.find(word) or word for word in words]
    respelt: PronunciationCounts = Counter()
    for (word, phones, paused), count in pron_counts.items():
        respelt[lexicon.find(word) or word, phones, paused] += count
    if not (endings := list(endings_of(spelt, lexicon, respelt))):
        raise TbsrError("no word is in both the lexicon and the language model; give both")
    if unused := len(lexicon.entries) - len({spelt[ending.word] for ending in endings}):
        log.info("%d words of the lexicon are not in the language model, and are not used", unused)
    return build_language(spelt, ngrams, endings)
