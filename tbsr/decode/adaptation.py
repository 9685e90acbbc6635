"""Adapting to speakers whose words are not known: recognise, fit a transform, and repeat."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tbsr.adapt.fmllr import MOST_FRAMES, Prior, fit_transform, transformed
from tbsr.arrays import Floats, Ints, offsets_of
from tbsr.decode.lattice import Weights
from tbsr.decode.listener import Listener
from tbsr.decode.pieces import Pieces, cut_pieces
from tbsr.decode.tokens import Beams
from tbsr.features.lda import Projection
from tbsr.lang.language import Language
from tbsr.parallel import Workers

#: A transform needs the phones roughly right, and no more.
BEAMS = Beams(search=330.0, lattice=0.0, tokens=80)
WEIGHTS = Weights(lm_weight=24.0, word_penalty=10.0, hmm_weight=1.0)
EM_STEPS = 2


@dataclass(frozen=True)
class Adapter:
    unadapted: Listener  # for frames as they come
    adapted: Listener  # for frames after their speaker's transform
    prior: Prior
    language: Language

    def adapt(self, pieces: Pieces, speakers: Sequence[str], workers: Workers) -> Pieces:
        """Move the pieces into the common space. `speakers` has each utterance's."""
        groups, frames = pieces.by_speaker(speakers), list(pieces.frames)
        heard = [_sample(group, pieces.frames) for group in groups]
        transforms = [self.prior.mean] * len(groups)
        for listener in (self.unadapted, self.adapted):
            labels = self._label(listener, [frames[p] for own in heard for p in own], workers)
            offsets = offsets_of([len(own) for own in heard])
            work = [
                ([pieces.frames[p] for p in own], labels[first : first + len(own)], transform)
                for own, first, transform in zip(heard, offsets, transforms, strict=False)
            ]
            transforms = list(workers.map(lambda own: self._fit(*own), work))
            for group, transform in zip(groups, transforms, strict=True):
                for piece in group:
                    frames[piece] = transformed(pieces.frames[piece], transform)
        return pieces._replace(frames=frames)

    def _label(self, listener: Listener, frames: list[Floats], workers: Workers) -> list[Ints]:
        def label(own: Floats) -> Ints:
            return listener.label(own, self.language, WEIGHTS, BEAMS)

        return list(workers.map(label, frames, "adapting"))

    def _fit(self, frames: list[Floats], labels: list[Ints], transform: Floats) -> Floats:
        speech = np.concatenate(frames), np.concatenate(labels)
        for _ in range(EM_STEPS):
            transform = fit_transform(*speech, transform, self.adapted.mixtures, self.prior)
        return transform


@dataclass(frozen=True)
class Normaliser:
    projection: Projection
    adapter: Adapter | None

    def pieces(
        self, cepstra: Iterable[Floats], speakers: Sequence[str], workers: Workers
    ) -> Pieces:
        """Utterances as the decoder takes them: cut, projected and perhaps adapted."""
        pieces = cut_pieces(cepstra, self.projection)
        return self.adapter.adapt(pieces, speakers, workers) if self.adapter else pieces


def _sample(group: list[int], frames: Sequence[Floats]) -> list[int]:
    """As many of a speaker's pieces as a transform can use, spread over all of them."""
    total = sum(len(frames[piece]) for piece in group)
    return group[:: total // (2 * MOST_FRAMES) + 1]
