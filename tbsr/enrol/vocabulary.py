"""The words of an enrolled model."""

import logging
from collections.abc import Sequence
from textwrap import shorten

from tbsr.lang.g2p import cmu_lexicon, letter_lexicon, usual_spellings
from tbsr.lang.lexicon import Lexicon
from tbsr.lang.swapping import in_model_phones, new_words
from tbsr.model.assembly import Components

log = logging.getLogger(__name__)

#: Phones that show a model to be in CMUdict's alphabet.
ENGLISH = {"AH", "IY", "EY"}


def extended_lexicon(
    components: Components, given: Lexicon | None, sentences: Sequence[Sequence[str]]
) -> tuple[Lexicon, list[str]]:
    """The model's lexicon with the user's entries over it, and the words that must be sayable.

    A transcript's OOV word goes through G2P, as in training with no lexicon: it is pronounced by
    its letters or from CMUdict, if the model has those phones.
    """
    entries, added = dict(components.lexicon.entries), []
    if given:
        entries |= {
            components.lexicon.find(word) or word: ways for word, ways in given.entries.items()
        }
        added = new_words(components.lexicon, given)
    lexicon, said = Lexicon(components.lexicon.phones, entries), usual_spellings(sentences)
    if oov := [word for word in said if not lexicon.find(word)]:
        found, origin = _g2p(components, oov)
        if found.entries:
            log.info("taking from %s: %s", origin, shorten(" ".join(found.entries), 200))
            generated = in_model_phones(found, origin, components.inventory, components.pron_counts)
            lexicon = Lexicon(lexicon.phones, entries | generated.entries)
    wanted = (lexicon.find(word) for word in [*added, *said])
    return lexicon, [word for word in dict.fromkeys(wanted) if word and lexicon.is_spoken(word)]


def _g2p(components: Components, words: Sequence[str]) -> tuple[Lexicon, str]:
    phones, letters = components.inventory.plain, components.settings.prepare.letters
    if components.orthography.spelt:
        return letter_lexicon(
            words, letters, components.orthography.marks, phones, rules=components.orthography.rules
        ), "their letters"
    return cmu_lexicon(words if set(phones) >= ENGLISH else ()), "CMUdict"
