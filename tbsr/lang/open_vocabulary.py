"""An open vocabulary: an n-gram of letters, which spells any word in the user's orthography."""

import logging
import math
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from tbsr.lang.g2p import grapheme_splitter, letter_lexicon
from tbsr.lang.kneser_ney import estimate
from tbsr.lang.language import Language, build_language
from tbsr.lang.lexicon import Lexicon
from tbsr.lang.ngram import FORBIDDEN, compile_sections
from tbsr.lang.positions import Inventory
from tbsr.lang.prefix_tree import Ending
from tbsr.lang.pronunciation_probs import PronunciationCounts, pause_rate, trained_phones
from tbsr.lang.ties import TIE, tied
from tbsr.limits import NGRAMS
from tbsr.runtime.arrays import Ints
from tbsr.settings.sections import PrepareSettings
from tbsr.text.orthography import Orthography

log = logging.getLogger(__name__)

#: In nats. A letter would otherwise pay a whole word's penalty, and hard ones would be dropped.
LETTER_BONUS = 2.8


class LetterText(NamedTuple):
    """What the n-gram is estimated from. A model keeps it, so that enrolment can add to it."""

    tokens: Ints  # of all the sentences, in a row
    lengths: Ints  # (sentences,)


@dataclass(frozen=True)
class Speller:
    """How a model's words divide into letters, and how those are said."""

    orthography: Orthography
    settings: PrepareSettings
    inventory: Inventory
    lexicon: Lexicon
    pron_counts: PronunciationCounts

    def language(
        self,
        sentences: Iterable[Sequence[str]],
        earlier: tuple[list[str], LetterText] | None = None,
    ) -> tuple[Language, LetterText]:
        """Of these sentences, and of any tokens and text that an earlier one had."""
        names, text = self._tokenised(sentences, *(earlier or ([], None)))
        model = estimate(names, text.tokens, text.lengths, self.settings.letter_order)
        ngrams = compile_sections(*model, names)
        return build_language(names, ngrams, self._endings(names)), text

    def _tokenised(
        self, sentences: Iterable[Sequence[str]], names: list[str], earlier: LetterText | None
    ) -> tuple[list[str], LetterText]:
        split = grapheme_splitter(self.settings.letters, self.orthography.rules)
        numbers = {name: number for number, name in enumerate(names)}
        tokens, lengths = (array("i", part.tolist()) for part in earlier or np.empty((2, 0), int))

        @cache
        def spell(word: str) -> list[int]:
            letters = split(self.lexicon.find(word) or "")
            for letter in letters:  # any letter may go on, or end a word
                numbers.setdefault(letter + TIE, len(numbers))
                numbers.setdefault(letter, len(numbers))
            return [numbers[token] for token in tied(letters)]

        before, most = len(tokens), NGRAMS // self.settings.letter_order
        for sentence in sentences:
            if len(tokens) - before > most:
                log.info("the open vocabulary learns from the first %d letters of the text", most)
                break
            if spelt := [number for word in sentence for number in spell(word)]:
                tokens.extend(spelt)
                lengths.append(len(spelt))
        return [*numbers], LetterText(np.asarray(tokens), np.asarray(lengths))

    def _endings(self, names: Sequence[str]) -> Iterator[Ending]:
        """Those whose phones the model has examples of."""
        letters = [name.removesuffix(TIE) for name in names]
        spelling = self.settings.letters, self.orthography.marks, self.inventory.plain
        plain = letter_lexicon({*letters}, *spelling, rules=self.orthography.rules)
        trained, pause = trained_phones(self.pron_counts), pause_rate(self.pron_counts)
        for number, (name, letter) in enumerate(zip(names, letters, strict=True)):
            is_last = name == letter
            go_on, rest = (-math.log(1 - pause), -math.log(pause)) if is_last else (0.0, math.inf)
            costs = go_on - LETTER_BONUS, min(rest - LETTER_BONUS, FORBIDDEN)
            ways = {
                self.inventory.spell(letter, way.phones, plain.phones, (is_first, is_last))
                for way in plain.entries.get(letter, ())
                for is_first in (True, False)
            }
            yield from (Ending(way, number, costs) for way in ways if trained.issuperset(way))
