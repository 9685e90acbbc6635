"""Adapting to speakers whose words are not known: recognise, fit a transform, and repeat."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tbsr.acoustic.fmllr import MOST_FRAMES, Prior, fit_transform, transformed
from tbsr.acoustic.hmm import Listener
from tbsr.decode.lattices.lattice import Weights
from tbsr.decode.tokenpassing.tokens import Beams
from tbsr.frontend.lda import Projection
from tbsr.frontend.segments import Pieces
from tbsr.lang.language import Language
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.lazy import Computed
from tbsr.runtime.parallel import Workers

#: A transform needs the phones roughly right, and no more.
BEAMS = Beams(search=290.0, lattice=0.0, tokens=40)
WEIGHTS = Weights(lm_weight=24.0, word_penalty=10.0, hmm_weight=1.0)
EM_STEPS = 2
#: A speaker's frames that each pass hears. The first transform only has to help the second pass.
HEARD = 2000, 2 * MOST_FRAMES


#: The class of each frame, given a listener, a piece's number and its frames.
Labeller = Callable[[Listener, int, Floats], Ints]


def recognising(language: Language, weights: Weights = WEIGHTS) -> Labeller:
    """For speech whose words are not known."""
    return lambda listener, _, frames: listener.label(frames, language, weights, BEAMS)


@dataclass(frozen=True)
class Adapter:
    unadapted: Listener  # for frames as they come
    adapted: Listener  # for frames after their speaker's transform
    prior: Prior

    def adapt(
        self,
        pieces: Pieces,
        speakers: Sequence[str],
        workers: Workers,
        label: Labeller,
    ) -> Pieces:
        """Move the pieces into the common space. `speakers` has each utterance's."""
        groups, moved = pieces.by_speaker(speakers), pieces.frames
        owners = {piece: number for number, group in enumerate(groups) for piece in group}
        transforms = [self.prior.mean] * len(groups)
        lengths = [*map(len, pieces.frames)]
        for listener, most in zip((self.unadapted, self.adapted), HEARD, strict=True):
            heard = [_sample(group, lengths, most) for group in groups]
            sampled = [piece for own in heard for piece in own]
            find = partial(_label_piece, label, listener, moved)
            labels = dict(zip(sampled, workers.map(find, sampled, "adapting"), strict=True))
            fit = partial(self._fit, pieces.frames, labels)
            transforms = list(workers.map(fit, [*zip(heard, transforms, strict=True)]))
            moved = Computed(partial(_move, pieces.frames, owners, transforms), len(owners))
        return pieces._replace(frames=moved, transforms=transforms)

    def _fit(
        self,
        frames: Sequence[Floats],
        labels: Mapping[int, Ints],
        speaker: tuple[list[int], Floats],
    ) -> Floats:
        pieces, transform = speaker
        values = np.concatenate([frames[piece] for piece in pieces])
        classes = np.concatenate([labels[piece] for piece in pieces])
        for _ in range(EM_STEPS):
            transform = fit_transform(values, classes, transform, self.adapted.mixtures, self.prior)
        return transform


@dataclass(frozen=True)
class Normaliser:
    projection: Projection
    adapter: Adapter | None

    def apply(
        self,
        pieces: Pieces,
        speakers: Sequence[str],
        workers: Workers,
        label: Labeller,
    ) -> Pieces:
        """Pieces as the decoder takes them: projected, and perhaps adapted."""
        projected = Computed(lambda n: self.projection.apply(pieces.frames[n]), len(pieces.frames))
        ready = pieces._replace(frames=projected)
        return self.adapter.adapt(ready, speakers, workers, label) if self.adapter else ready


def _label_piece(label: Labeller, listener: Listener, frames: Sequence[Floats], piece: int) -> Ints:
    return label(listener, piece, frames[piece])


def _move(
    frames: Sequence[Floats], owners: Mapping[int, int], transforms: Sequence[Floats], piece: int
) -> Floats:
    return transformed(frames[piece], transforms[owners[piece]])


def _sample(group: list[int], lengths: Sequence[int], most: int) -> list[int]:
    """Pieces with about so many frames in all, spread over all of a speaker's."""
    count = min(len(group), math.ceil(len(group) * most / sum(lengths[piece] for piece in group)))
    return [group[n * len(group) // count] for n in range(count)]
