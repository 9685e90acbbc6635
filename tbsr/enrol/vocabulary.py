"""The words of an enrolled model."""

from collections.abc import Sequence

from tbsr.lang.g2p import usual_spellings
from tbsr.lang.lexicon import Lexicon
from tbsr.lang.swapping import new_words
from tbsr.lang.word_list import warn_of_unsayable
from tbsr.model.assembly import Components


def extended_lexicon(
    components: Components,
    given: Lexicon | None,
    sentences: Sequence[Sequence[str]],
    listed: Sequence[str] = (),
) -> tuple[Lexicon, list[str]]:
    """The model's lexicon with the user's entries over it, and the words that must be sayable.

    An OOV word of the sentences, or one that is `listed`, goes through G2P.
    """
    entries, added = dict(components.lexicon.entries), []
    if given:
        entries |= {
            components.lexicon.find(word) or word: ways for word, ways in given.entries.items()
        }
        added = new_words(components.lexicon, given)
    said = usual_spellings(sentences, listed)
    lexicon = components.with_g2p(Lexicon(components.lexicon.phones, entries), said)
    warn_of_unsayable(listed, lexicon, "the list")
    wanted = (lexicon.find(word) for word in [*added, *said])
    return lexicon, [word for word in dict.fromkeys(wanted) if word and lexicon.is_spoken(word)]
