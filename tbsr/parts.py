"""Putting a recogniser together from its stored parts, in a model or in an experiment's stages."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tbsr import arrays
from tbsr.adapt.fmllr import Prior
from tbsr.align.gmm import Mixtures
from tbsr.align.tree import Tying
from tbsr.decode.adaptation import Adapter, Normaliser
from tbsr.decode.decoder import Decoder
from tbsr.decode.listener import Listener
from tbsr.features.lda import Projection
from tbsr.files import read_json
from tbsr.lang.language import Language, Network
from tbsr.lang.lookahead import Lookahead
from tbsr.lang.ngram import Ngrams
from tbsr.lang.prefix_tree import PrefixTree
from tbsr.settings import Settings
from tbsr.templates.database import Templates
from tbsr.templates.index import Index


@dataclass(frozen=True)
class Parts:
    find: Callable[[str], Path]  # where the part of a name is
    settings: Settings

    def normaliser(self) -> Normaliser:
        adapter = None
        if self.settings.adapt.enabled:
            listeners = self.listener("unadapted"), self.listener("ml")
            adapter = Adapter(*listeners, arrays.load(self.find("prior"), Prior), self.language)
        return Normaliser(arrays.load(self.find("projection"), Projection), adapter)

    def decoder(self, index: Index | None = None) -> Decoder:
        return Decoder(
            self.listener(self.settings.select.hmm),
            arrays.load(self.find("reduction"), Projection),
            arrays.load(self.find("templates"), Templates),
            index or arrays.load(self.find("index"), Index),
            self.language,
            self.settings,
        )

    def listener(self, kind: str) -> Listener:
        mixtures = arrays.load(self.find("mixtures") / kind, Mixtures)
        return Listener(arrays.load(self.find("tying"), Tying), mixtures)

    @cached_property
    def language(self) -> Language:
        network = Network(
            arrays.load(self.find("tree"), PrefixTree),
            arrays.load(self.find("ngrams"), Ngrams),
            arrays.load(self.find("lookahead"), Lookahead),
        )
        return Language(read_json(self.find("words.json")), network)
