"""Putting a recogniser together from its stored parts, in a model or in an experiment's stages."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from tbsr.acoustic.adaptation import Adapter, LdaFmllr
from tbsr.acoustic.fmllr import Prior
from tbsr.acoustic.gmm import Mixtures
from tbsr.acoustic.hmm import GmmHmm
from tbsr.acoustic.tree import Tying
from tbsr.corpus.utterance import Utterance, load_utterances
from tbsr.decode.decoder import Decoder
from tbsr.decode.lattices.lattice import Weights
from tbsr.errors import TbsrError
from tbsr.frontend.encoders.encoder import Encoder
from tbsr.frontend.extraction import FrontEnd
from tbsr.frontend.lda import Projection
from tbsr.frontend.mfcc import MfccFilters
from tbsr.lang.language import Language, Network
from tbsr.lang.lexicon import Lexicon, load_lexicon
from tbsr.lang.lookahead import Lookahead
from tbsr.lang.ngram import Ngrams, compile_ngrams
from tbsr.lang.positions import Inventory
from tbsr.lang.prefix_tree import PrefixTree
from tbsr.lang.pronunciation_probs import PronunciationCounts, load_pronunciation_counts
from tbsr.lang.swapping import lexicon_for, new_words, swapped_language, with_new_words
from tbsr.runtime import arrays
from tbsr.runtime.files import read_json
from tbsr.settings.sections import Settings
from tbsr.templates.database import Templates
from tbsr.templates.index import Index
from tbsr.text.orthography import Orthography, load_orthography

if TYPE_CHECKING:
    from tbsr.explain.readings import Explainer


@dataclass(frozen=True)
class Parts:
    find: Callable[[str], Path]  # where the part of a name is
    settings: Settings
    other_lm: Path | None = None  # to take the place of the stored one
    other_lexicon: Path | None = None

    def front_end(self, place: str | None = None) -> FrontEnd:
        """`place` is where the encoder is now."""
        if not self.settings.features.encoder:
            if place:
                raise TbsrError("this model works on cepstra, and takes no encoder")
            return FrontEnd(self.filters, None)
        return FrontEnd(self.filters, Encoder.load(self.find("encoder"), place))

    def lda_fmllr(self, tying: Tying | None = None) -> LdaFmllr:
        projection = arrays.load(self.find("projection"), Projection)
        if not self.settings.adapt.enabled:
            return LdaFmllr(projection, None)
        first, later = self.hmm("unadapted", tying), self.hmm("ml", tying)
        return LdaFmllr(projection, Adapter(first, later, arrays.load(self.find("prior"), Prior)))

    def decoder(self, index: Index | None = None) -> Decoder:
        return Decoder(
            self.hmm(self.settings.select.hmm),
            arrays.load(self.find("reduction"), Projection),
            arrays.load(self.find("templates"), Templates),
            index or arrays.load(self.find("index"), Index),
            self.language,
            self.settings,
        )

    def hmm(self, kind: str, tying: Tying | None = None) -> GmmHmm:
        mixtures = arrays.load(self.find("mixtures") / kind, Mixtures)
        return GmmHmm(tying or arrays.load(self.find("tying"), Tying), mixtures)

    def explainer(self, decoder: Decoder, weights: Weights) -> "Explainer":
        from tbsr.explain.readings import Explainer

        rate = int(self.filters.rate[0])
        return Explainer(decoder, weights, self.training, self.inventory, rate)

    @cached_property
    def filters(self) -> MfccFilters:
        return arrays.load(self.find("front_end"), MfccFilters)

    @cached_property
    def training(self) -> list[Utterance]:
        return load_utterances(self.find("utterances.json"))

    @cached_property
    def inventory(self) -> Inventory:
        return Inventory(*map(tuple, read_json(self.find("phones.json"))))

    @cached_property
    def pron_counts(self) -> PronunciationCounts:
        return load_pronunciation_counts(self.find("habits.json"))

    @cached_property
    def lexicon(self) -> Lexicon:
        if self.other_lexicon:
            return lexicon_for(self.other_lexicon, self.inventory, self.pron_counts)
        return load_lexicon(self.find("lexicon.json"))

    @cached_property
    def orthography(self) -> Orthography:
        own = load_orthography(self.find("orthography.json"))
        return own.keeping(self.lexicon.spoken_words()) if self.other_lexicon else own

    @cached_property
    def language(self) -> Language:
        if self.other_lm:
            model = compile_ngrams(self.other_lm, self.lexicon)
            return swapped_language(*model, self.lexicon, self.pron_counts)
        words, ngrams = read_json(self.find("words.json")), arrays.load(self.find("ngrams"), Ngrams)
        if self.other_lexicon:
            new = new_words(load_lexicon(self.find("lexicon.json")), self.lexicon)
            return swapped_language(
                *with_new_words(words, ngrams, new), self.lexicon, self.pron_counts
            )
        tree, lookahead = self.find("tree"), self.find("lookahead")
        network = Network(arrays.load(tree, PrefixTree), ngrams, arrays.load(lookahead, Lookahead))
        return Language(words, network)
