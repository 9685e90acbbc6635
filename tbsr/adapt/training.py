"""Speaker-adaptive training: the transforms of speakers whose speech is aligned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tbsr.adapt.fmllr import Prior, fit_prior, fit_transform, flat_prior, transformed
from tbsr.align.gmm import Mixtures
from tbsr.arrays import Bools, Floats, Ints, group_by, spans
from tbsr.features.frames import Frames, join
from tbsr.parallel import Workers


@dataclass
class Speakers:
    """The training frames as they came, and the transform that each speaker has so far."""

    frames: Frames
    names: Sequence[str]  # of each utterance's speaker
    workers: Workers

    def __post_init__(self) -> None:
        self._flat = flat_prior(self.frames.values.shape[1])
        self._transforms = [self._flat.mean] * (self._numbers.max() + 1)

    def refit(self, classes: Ints, mixtures: Mixtures) -> Frames:
        """Take each transform a step nearer to the mixtures, and return the frames under them."""
        frames, count = self.frames, len(self._transforms)
        order, offsets = group_by(self._numbers, count)

        def fit(speaker: int) -> Floats:
            own = order[offsets[speaker] : offsets[speaker + 1]]
            rows, start = spans(frames.offsets[own], frames.lengths[own]), self._transforms[speaker]
            return fit_transform(frames.values[rows], classes[rows], start, mixtures, self._flat)

        self._transforms = list(self.workers.map(fit, range(count), "speakers"))
        moved = map(transformed, frames.each(), (self._transforms[n] for n in self._numbers))
        return join(moved, frames.lengths, frames.values.shape[1])

    def prior(self, utterances: Bools) -> Prior:
        """What the speakers of these utterances say about one who is new."""
        return fit_prior([self._transforms[n] for n in np.unique(self._numbers[utterances])])

    @cached_property
    def _numbers(self) -> Ints:
        return np.unique(self.names, return_inverse=True)[1]
