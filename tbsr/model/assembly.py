"""Putting a recogniser together from its stored parts, in a model or in an experiment's stages."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from textwrap import shorten

from tbsr.corpus.utterance import Utterance, load_utterances
from tbsr.decode.decoder import Decoder
from tbsr.errors import TbsrError
from tbsr.frontend.encoders.encoder import Encoder
from tbsr.frontend.extraction import FrontEnd
from tbsr.frontend.mfcc import MfccFilters
from tbsr.frontend.projection import Projection
from tbsr.lang.language import Language
from tbsr.lang.lexicon import Lexicon, load_lexicon
from tbsr.lang.ngram import compile_ngrams
from tbsr.lang.open_vocabulary import Speller
from tbsr.lang.positions import Inventory
from tbsr.lang.pronunciation_probs import PronunciationCounts, load_pronunciation_counts
from tbsr.lang.swapping import (
    generated_for,
    in_model_phones,
    lexicon_for,
    new_words,
    swapped_language,
    with_new_words,
)
from tbsr.lang.word_list import read_word_list, warn_of_unsayable
from tbsr.model.acoustics import load_lda_fmllr, load_learnt_projection, load_scorer
from tbsr.model.languages import load_language, load_letter_text
from tbsr.model.parts import Locator, Part, in_folder
from tbsr.runtime import arrays
from tbsr.runtime.files import read_json
from tbsr.settings.sections import Settings
from tbsr.templates.database import Templates
from tbsr.templates.index import Index
from tbsr.text.orthography import Orthography, Words, load_orthography

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Components:
    """Each is read when it is asked for."""

    find: Locator
    settings: Settings
    other_lm: Path | None = None  # to take the place of the stored one
    other_lexicon: Path | None = None
    whole_words: bool = False  # leave any open vocabulary aside, as a user's LM or phones do

    def front_end(self, encoder_place: str | None = None) -> FrontEnd:
        """`encoder_place` is where the encoder is now, if it has moved."""
        encoder = None
        if self.settings.features.encoder:
            encoder = Encoder.load(self.find(Part.ENCODER), encoder_place)
        elif encoder_place:
            raise TbsrError("this model works on MFCC, and takes no encoder")
        return FrontEnd(self.filters, encoder, load_learnt_projection(self.find, self.settings))

    def decoder(self, index: Index | None = None) -> Decoder:
        scorer = load_scorer(self.find, self.settings)
        return Decoder(
            load_lda_fmllr(self.find, self.settings),
            scorer,
            scorer.tying,
            arrays.load(self.find(Part.REDUCTION), Projection),
            arrays.load(self.find(Part.TEMPLATES), Templates),
            index or arrays.load(self.find(Part.INDEX), Index),
            self.language,
            self.settings,
        )

    @cached_property
    def filters(self) -> MfccFilters:
        return arrays.load(self.find(Part.MFCC_FILTERS), MfccFilters)

    @property
    def rate(self) -> int:
        return int(self.filters.rate[0])

    @cached_property
    def training(self) -> list[Utterance]:
        return load_utterances(self.find(Part.UTTERANCES))

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(*map(tuple, read_json(self.find(Part.PHONES))))

    @cached_property
    def pron_counts(self) -> PronunciationCounts:
        return load_pronunciation_counts(self.find(Part.PRONUNCIATION_COUNTS))

    @cached_property
    def lexicon(self) -> Lexicon:
        if self.other_lexicon and not self._listed:
            return lexicon_for(self.other_lexicon, self.inventory, self.pron_counts)
        lexicon = self.with_g2p(load_lexicon(self.find(Part.LEXICON)), self._listed)
        warn_of_unsayable(self._listed, lexicon, "the list")
        return lexicon

    def with_g2p(self, lexicon: Lexicon, words: Iterable[str]) -> Lexicon:
        """With those of the words too that their letters or CMUdict give in the model's phones."""
        if not (oov := [word for word in words if not lexicon.find(word)]):
            return lexicon
        letters = self.settings.prepare.letters
        found, origin = generated_for(oov, self._trained_orthography, letters, self.inventory)
        if found.entries:
            log.info("taking from %s: %s", origin, shorten(" ".join(found.entries), 200))
        generated = in_model_phones(found, origin, self.inventory, self.pron_counts)
        return Lexicon(lexicon.phones, lexicon.entries | generated.entries)

    @cached_property
    def orthography(self) -> Orthography:
        trained = self._trained_orthography
        return trained.keeping(self.lexicon.spoken_words()) if self.other_lexicon else trained

    @cached_property
    def language(self) -> Language:
        letters, replaced = self.find(Part.OPEN_VOCABULARY), self.other_lexicon and not self._listed
        if letters.exists() and not (self.other_lm or replaced or self.whole_words):
            if self._listed:
                return self.speller.language([self._listed], load_letter_text(letters))[0]
            return load_language(in_folder(letters))
        if self.other_lm:
            model = compile_ngrams(self.other_lm, self.lexicon)
            return swapped_language(*model, self.lexicon, self.pron_counts)
        stored = load_language(self.find)
        if self.other_lexicon:
            listed = dict.fromkeys(filter(None, map(self.lexicon.find, self._listed)))
            new = [*listed] or new_words(load_lexicon(self.find(Part.LEXICON)), self.lexicon)
            model = with_new_words(stored.words, stored.network.ngrams, new)
            return swapped_language(*model, self.lexicon, self.pron_counts)
        return stored

    @cached_property
    def _trained_orthography(self) -> Orthography:
        return load_orthography(self.find(Part.ORTHOGRAPHY))

    @cached_property
    def _listed(self) -> Words:
        """The words of `other_lexicon` if it is a bare list, which adds to the model's words."""
        words = read_word_list(self.other_lexicon) if self.other_lexicon else []
        return self._trained_orthography.spoken(words) if words else ()

    @property
    def speller(self) -> Speller:
        return Speller(
            self.orthography, self.settings.prepare, self.inventory, self.lexicon, self.pron_counts
        )
