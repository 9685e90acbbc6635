"""Cutting aligned speech into tagged templates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.aligned_phones import aligned_phones
from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.acoustic.viterbi import Alignment
from tbsr.corpus.utterance import Utterance
from tbsr.frontend.frames import FRAMES_PER_SECOND, Frames
from tbsr.lang.lexicon import SILENCE, UNKNOWN
from tbsr.runtime.arrays import Floats, Ints, offsets_of, spans

GENDERS = (None, "f", "m")
NO_SUCCESSOR = -1
#: A longer phone is a fault of the alignment, and is left out.
LONGEST_TEMPLATE = 60
#: Pauses are cut into templates of at most this many frames, and only so many of those are kept.
LONGEST_SILENCE_TEMPLATE = 8
MOST_SILENCES = 3000


class Templates(NamedTuple):
    """The database: every template's frames, its tags, and where it was said."""

    frames: Floats  # (frames, D), before sharpening
    classes: Ints  # (frames,) the local class of each
    offsets: Ints  # (templates + 1,) into the two above
    triphones: Ints  # (templates, 4) left neighbour, phone, right neighbour, place in the word
    speakers: Ints  # (templates,) equal for equal speakers
    genders: Ints  # (templates,) index into GENDERS
    utterances: Ints  # (templates,) index into the list of training utterances
    samples: Ints  # (templates, 2) start and end in the recording, at the model's rate
    words: Ints  # (templates,) position in the utterance's transcript, or NO_WORD
    successors: Ints  # (templates,) the template said next, or NO_SUCCESSOR

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def phones(self) -> Ints:
        return self.triphones[:, 1]

    def rows(self, templates: Ints) -> Ints:
        """The rows of `frames` that these templates take up."""
        return spans(self.offsets[templates], self.lengths[templates])

    def outer_classes(self) -> Ints:
        """(templates, 2): the first and last class of each template."""
        return self.classes[np.column_stack([self.offsets[:-1], self.offsets[1:] - 1])]

    def only(self, chosen: Ints) -> "Templates":
        """The templates of these rising numbers."""
        rows, numbers = self.rows(chosen), np.full(len(self.successors) + 1, NO_SUCCESSOR)
        numbers[chosen] = np.arange(len(chosen))
        tags = (column[chosen] for column in self[3:-1])
        whole = self.frames[rows], self.classes[rows], offsets_of(self.lengths[chosen])
        return Templates._make([*whole, *tags, numbers[self.successors[chosen]]])

    def append(self, more: "Templates", utterances: int) -> "Templates":
        """Both databases as one, for the `utterances` of this one followed by those of `more`.

        Those in `more` count as other speakers'.
        """
        speakers = more.speakers + self.speakers.max() + 1
        return concatenate(
            [self, more._replace(speakers=speakers, utterances=more.utterances + utterances)]
        )


def concatenate(databases: Sequence[Templates]) -> Templates:
    """One after another, so the templates of the first keep their numbers."""
    whole = Templates._make(map(np.concatenate, zip(*databases, strict=True)))
    counts = [len(database.successors) for database in databases]
    shifts = np.repeat(offsets_of(counts)[:-1], counts) * (whole.successors != NO_SUCCESSOR)
    lengths = np.concatenate([database.lengths for database in databases])
    return whole._replace(offsets=offsets_of(lengths), successors=whole.successors + shifts)


def cut_templates(
    frames: Frames, alignment: Alignment, tying: Tying, utterances: Sequence[Utterance], rate: int
) -> Templates:
    """A template for each aligned phone of a known word, and for parts of the pauses."""
    starts, lengths = _template_spans(alignment, frames.offsets)
    triphones = np.unravel_index(alignment.units[starts] // POSITIONS, tying.table.shape[:-1])
    keep = (triphones[1] != UNKNOWN) & (lengths >= POSITIONS) & (lengths <= LONGEST_TEMPLATE)
    silences = np.flatnonzero(keep & (triphones[1] == SILENCE))
    keep[np.random.default_rng(0).permutation(silences)[MOST_SILENCES:]] = False
    starts, lengths = starts[keep], lengths[keep]

    owners = np.searchsorted(frames.offsets, starts, side="right") - 1
    bounds = np.column_stack([starts, starts + lengths]) - frames.offsets[owners, None]
    origins = np.array([round(utterance.start * rate) for utterance in utterances])
    followed = (starts[1:] == (starts + lengths)[:-1]) & (owners[1:] == owners[:-1])
    speakers = np.unique([utterance.speaker for utterance in utterances], return_inverse=True)[1]
    rows = spans(starts, lengths)
    return Templates(
        frames=frames.values[rows],
        classes=alignment.classes(tying)[rows].astype(np.int16),
        offsets=offsets_of(lengths),
        triphones=np.column_stack(triphones)[keep].astype(np.int16),
        speakers=speakers[owners],
        genders=np.array([GENDERS.index(utterance.gender) for utterance in utterances])[owners],
        utterances=owners,
        samples=origins[owners, None] + bounds * rate // FRAMES_PER_SECOND,
        words=alignment.words[starts],
        successors=np.where(np.append(followed, False), np.arange(len(starts)) + 1, NO_SUCCESSOR),
    )


def _template_spans(alignment: Alignment, utterance_offsets: Ints) -> tuple[Ints, Ints]:
    """The first frame and the length of each aligned phone; a pause counts as several."""
    starts, lengths = aligned_phones(alignment, utterance_offsets)
    parts = np.where(alignment.words[starts] < 0, -(-lengths // LONGEST_SILENCE_TEMPLATE), 1)
    ordinals = spans(np.zeros_like(parts), parts)
    starts, lengths, parts = (np.repeat(array, parts) for array in (starts, lengths, parts))
    first, last = ordinals * lengths // parts, (ordinals + 1) * lengths // parts
    return starts + first, last - first
