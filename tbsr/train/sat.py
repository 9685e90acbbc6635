"""Speaker-adaptive training (SAT): the fMLLR transforms of speakers whose speech is aligned."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.fmllr import Prior, fit_prior, fit_transform, flat_prior, transformed
from tbsr.acoustic.gmm import Mixtures
from tbsr.acoustic.tree import Tying
from tbsr.acoustic.viterbi import Alignment
from tbsr.frontend.frames import Frames
from tbsr.runtime.arrays import Bools, Floats, Ints, group_by, spans
from tbsr.runtime.parallel import Workers, shards
from tbsr.train.viterbi import Trainer

#: The speakers' first transforms are fitted in so many rounds, to GMMs with so few Gaussians
#: that they cannot give any speaker their own.
FIRST_ROUNDS, FIRST_GAUSSIANS = 3, 2


class Transforms(NamedTuple):
    matrices: Floats  # (speakers, D, D + 1)


@dataclass
class Speakers:
    """The training frames as they came, and who said them."""

    frames: Frames
    names: Sequence[str]  # of each utterance's speaker
    workers: Workers

    def start(self) -> Transforms:
        """Those that leave the frames as they are."""
        return Transforms(np.tile(self._flat.mean, (self._numbers.max() + 1, 1, 1)))

    def refit(self, transforms: Transforms, classes: Ints, mixtures: Mixtures) -> Transforms:
        """Take each transform a step nearer to the mixtures."""
        frames, starts, flat = self.frames, transforms.matrices, self._flat
        order, offsets = group_by(self._numbers, len(starts))

        def fit(speaker: int) -> Floats:
            utterances = order[offsets[speaker] : offsets[speaker + 1]]
            rows, start = (
                spans(frames.offsets[utterances], frames.lengths[utterances]),
                starts[speaker],
            )
            return fit_transform(frames.values[rows], classes[rows], start, mixtures, flat)

        return Transforms(np.array([*self.workers.map(fit, range(len(starts)), "speakers")]))

    def move(self, transforms: Transforms, out: Frames) -> None:
        """Fill `out` with the frames under their speakers' transforms."""

        def move(some: range) -> None:
            for u in some:
                out.of(u)[:] = transformed(self.frames.of(u), transforms.matrices[self._numbers[u]])

        with self.workers.local() as threads:
            list(threads.map(move, shards(len(self.names), 64)))

    def prior(self, transforms: Transforms, utterances: Bools) -> Prior:
        """What the speakers of these utterances say about one who is new."""
        seen = self._numbers[utterances & (self.frames.lengths > 0)]
        return fit_prior([*transforms.matrices[np.unique(seen)]])

    @cached_property
    def _flat(self) -> Prior:
        return flat_prior(self.frames.width)

    @cached_property
    def _numbers(self) -> Ints:
        return np.unique(self.names, return_inverse=True)[1]


def train_adaptively(
    trainer: Trainer,
    speakers: Speakers,
    tying: Tying,
    alignment: Alignment,
    iterations: int,
    enabled: bool,
) -> tuple[Tying, Alignment, Transforms]:
    """Fit the transforms, train triphones on the moved frames, and fit again.

    It leaves the frames in the common space, in the trainer. Unless `enabled`, none is moved.
    """

    def adapt(name: str, transforms: Transforms, rounds: int, gaussians: int) -> Transforms:
        def step(transforms: Transforms, _: int) -> Transforms:
            speakers.move(transforms, trainer.frames)
            hmm = trainer.estimate(tying, trainer.visible(alignment), gaussians)
            return speakers.refit(transforms, alignment.classes(tying), hmm.mixtures)

        transforms = trainer.journal.iterate(name, transforms, step, rounds * enabled)
        speakers.move(transforms, trainer.frames)
        return transforms

    transforms = adapt("first adaptation", speakers.start(), FIRST_ROUNDS, FIRST_GAUSSIANS)
    tying, alignment = trainer.train_triphones(alignment, iterations)
    return tying, alignment, adapt("adaptation", transforms, 1, trainer.settings.gaussians)
