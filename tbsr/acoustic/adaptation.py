"""Speaker adaptation at decoding time: label the frames, fit an fMLLR transform, and repeat."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tbsr.acoustic.fmllr import MOST_FRAMES, Prior, fit_transform, transformed
from tbsr.acoustic.hmm import GmmHmm
from tbsr.frontend.projection import Projection
from tbsr.frontend.segments import Segments
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.lazy import Computed
from tbsr.runtime.parallel import Workers

EM_STEPS = 2
#: A speaker's frames that each pass uses. The first transform only has to help the second pass.
FRAMES_PER_PASS = 2000, 2 * MOST_FRAMES


#: The tied state of each frame, given a GMM-HMM, a segment's number and its frames.
Labeller = Callable[[GmmHmm, int, Floats], Ints]


@dataclass(frozen=True)
class FmllrAdapter:
    unadapted: GmmHmm  # for frames as they come
    adapted: GmmHmm  # for frames after their speaker's transform
    prior: Prior

    def adapt(
        self,
        segments: Segments,
        speakers: Sequence[str],
        workers: Workers,
        label: Labeller,
    ) -> Segments:
        """Move the segments into the common space. `speakers` has each utterance's."""
        groups, moved = segments.by_speaker(speakers), segments.frames
        owners = {segment: number for number, group in enumerate(groups) for segment in group}
        transforms = [self.prior.mean] * len(groups)
        lengths = [*map(len, segments.frames)]
        for hmm, most in zip((self.unadapted, self.adapted), FRAMES_PER_PASS, strict=True):
            samples = [_sample(group, lengths, most) for group in groups]
            sampled = [segment for sample in samples for segment in sample]
            find = partial(_label_segment, label, hmm, moved)
            labels = dict(zip(sampled, workers.map(find, sampled, "adapting"), strict=True))
            fit = partial(self._fit, segments.frames, labels)
            transforms = list(workers.map(fit, [*zip(samples, transforms, strict=True)]))
            moved = Computed(partial(_move, segments.frames, owners, transforms), len(owners))
        return segments._replace(frames=moved, transforms=transforms)

    def _fit(
        self,
        frames: Sequence[Floats],
        labels: Mapping[int, Ints],
        speaker: tuple[list[int], Floats],
    ) -> Floats:
        segments, transform = speaker
        values = np.concatenate([frames[segment] for segment in segments])
        classes = np.concatenate([labels[segment] for segment in segments])
        for _ in range(EM_STEPS):
            transform = fit_transform(values, classes, transform, self.adapted.mixtures, self.prior)
        return transform


@dataclass(frozen=True)
class LdaFmllr:
    projection: Projection
    adapter: FmllrAdapter | None

    def apply(
        self,
        segments: Segments,
        speakers: Sequence[str],
        workers: Workers,
        label: Labeller,
    ) -> Segments:
        """Segments as the decoder takes them: projected, and perhaps adapted."""
        projected = Computed(
            lambda n: self.projection.apply(segments.frames[n]), len(segments.frames)
        )
        ready = segments._replace(frames=projected)
        return self.adapter.adapt(ready, speakers, workers, label) if self.adapter else ready


def _label_segment(label: Labeller, hmm: GmmHmm, frames: Sequence[Floats], segment: int) -> Ints:
    return label(hmm, segment, frames[segment])


def _move(
    frames: Sequence[Floats], owners: Mapping[int, int], transforms: Sequence[Floats], segment: int
) -> Floats:
    return transformed(frames[segment], transforms[owners[segment]])


def _sample(group: list[int], lengths: Sequence[int], most: int) -> list[int]:
    """Segments with about so many frames in all, spread over all of a speaker's."""
    count = min(
        len(group), math.ceil(len(group) * most / sum(lengths[segment] for segment in group))
    )
    return [group[n * len(group) // count] for n in range(count)]
