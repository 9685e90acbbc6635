"""What the network learns from: aligned utterances, perturbed afresh each time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from tbsr.acoustic.aligned_phones import aligned_phones
from tbsr.acoustic.network_scorer import BLANK, states_of
from tbsr.acoustic.tree import POSITIONS
from tbsr.acoustic.viterbi import Alignment
from tbsr.frontend.frames import Stream
from tbsr.frontend.learnt_projection import STRIDE, LearntProjection
from tbsr.runtime.arrays import Floats, Ints

#: The shares that are dropped: of the dimensions for a whole utterance, and of its frames.
DIMENSION_DROPOUT, FRAME_DROPOUT = 0.3, 0.08
#: An utterance is stretched or squeezed by up to this share.
TIME_WARP = 0.15
#: Another utterance is added to it, at up to this share of its strength.
MIXING = 0.6
#: The inputs are standardised by so many utterances.
SAMPLE = 300


class Example(NamedTuple):
    inputs: Floats  # (T, inputs)
    states: Ints  # (T,)
    labels: Ints  # CTC's target


@dataclass(frozen=True)
class Examples:
    frames: Stream
    alignment: Alignment  # of the utterances that may be learnt from
    phones: int

    @cached_property
    def utterances(self) -> Ints:
        spoken = np.flatnonzero(self.frames.lengths)
        return spoken[self.alignment.units[self.frames.offsets[spoken]] >= 0]

    @property
    def size(self) -> int:
        """In frames."""
        return int(self.frames.lengths[self.utterances].sum())

    def standardisation(self) -> tuple[Floats, Floats]:
        """The mean of the frames, and one over their standard deviation."""
        sums = np.zeros((3, self.frames.width))
        for u in self.utterances[:: math.ceil(len(self.utterances) / SAMPLE)]:
            frames = self._strided(u).astype(float)
            sums += [(frames**power).sum(axis=0) for power in range(3)]
        mean, square = sums[1:] / sums[0]
        return mean.astype(np.float32), ((square - mean**2 + 1e-6) ** -0.5).astype(np.float32)

    def log_priors(self) -> Floats:
        units = self.alignment.units[self.alignment.units >= 0]
        counts = np.bincount(states_of(units, self.phones), minlength=2 * POSITIONS * self.phones)
        return np.log((counts + 20) / len(units)).astype(np.float32)

    def batches(self, count: int, random: Generator) -> Sequence[Ints]:
        """One pass over the utterances."""
        return np.array_split(random.permutation(self.utterances), count)

    def draw(self, utterance: int, projection: LearntProjection, random: Generator) -> Example:
        units = self.alignment.units[slice(*self.frames.offsets[utterance : utterance + 2])]
        states, frames = states_of(units, self.phones), self._strided(utterance)
        labels = states[aligned_phones(Alignment(units, units), np.array([0]))[0]] // POSITIONS
        count = math.ceil(len(frames) * random.uniform(1 - TIME_WARP, 1 + TIME_WARP))
        rows = ((np.arange(count) + 0.5) * len(frames) / count).astype(int)
        inputs = self._perturbed(projection.inputs(frames[rows]), projection, random)
        return Example(inputs, states[rows * STRIDE], labels[labels != BLANK])

    def _perturbed(self, inputs: Floats, projection: LearntProjection, random: Generator) -> Floats:
        other = projection.inputs(self._strided(random.choice(self.utterances), len(inputs)))
        other *= random.uniform(0, MIXING)
        mixed = inputs + np.resize(other, inputs.shape)
        mixed *= dropout_mask(random, DIMENSION_DROPOUT, inputs.shape[1:])
        mixed[random.random(len(inputs)) < FRAME_DROPOUT] = 0
        return mixed

    def _strided(self, utterance: int, most: int | None = None) -> Floats:
        return self.frames.of(utterance, slice(0, most and most * STRIDE, STRIDE))


def dropout_mask(random: Generator, share: float, shape: tuple[int, ...]) -> Floats:
    return (random.random(shape, np.float32) >= share) * np.float32(1 / (1 - share))
