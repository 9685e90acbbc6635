"""The words of an enrolled model."""

import logging
from collections.abc import Sequence
from pathlib import Path
from textwrap import shorten

from tbsr.lang.lexicon import UNKNOWN, Lexicon, cmu_lexicon
from tbsr.lang.swapping import in_model_phones, lexicon_for, new_words
from tbsr.parts import Parts

log = logging.getLogger(__name__)

#: Phones that show a model to be in CMUdict's alphabet.
ENGLISH = {"AH", "IY", "EY"}


def extended_lexicon(
    parts: Parts, path: Path | None, said: Sequence[str]
) -> tuple[Lexicon, list[str]]:
    """The model's lexicon with the user's entries over it, and the words that must be sayable.

    A transcript's word that neither has is looked up in CMUdict, if the model has its phones.
    """
    entries, given = dict(parts.lexicon.entries), []
    if path:
        own = lexicon_for(path, parts.inventory, parts.habits)
        entries |= {parts.lexicon.find(word) or word: ways for word, ways in own.entries.items()}
        given = new_words(parts.lexicon, own)
    lexicon = Lexicon(parts.lexicon.phones, entries)
    lacking = [word for word in said if not lexicon.find(word)]
    english = lacking and set(parts.inventory.plain) >= ENGLISH
    if english and (found := cmu_lexicon(lacking)).entries:
        log.info("taking from CMUdict: %s", shorten(" ".join(found.entries), 200))
        own = in_model_phones(found, "CMUdict", parts.inventory, parts.habits)
        lexicon = Lexicon(lexicon.phones, entries | own.entries)
    wanted = (lexicon.find(word) for word in [*given, *said])
    return lexicon, [word for word in dict.fromkeys(wanted) if word and _is_spoken(lexicon, word)]


def _is_spoken(lexicon: Lexicon, word: str) -> bool:
    return any(max(way.phones) > UNKNOWN for way in lexicon.entries[word])
