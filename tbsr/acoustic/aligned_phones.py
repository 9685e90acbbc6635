"""The phones and words in an alignment."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tbsr.acoustic.tree import ENDS, POSITIONS, Tying
from tbsr.acoustic.viterbi import Alignment
from tbsr.corpus.utterance import Utterance
from tbsr.lang.lexicon import SILENCE, Lexicon
from tbsr.lang.pronunciation_probs import PronunciationCounts
from tbsr.runtime.arrays import Ints


def aligned_phones(alignment: Alignment, utterance_offsets: Ints) -> tuple[Ints, Ints]:
    """The first frame and the length of each aligned phone."""
    units = alignment.units
    begins = np.ones(len(units) + 1, bool)
    begins[1:-1] = (np.diff(units // POSITIONS) != 0) | (np.diff(units % POSITIONS) < 0)
    begins[utterance_offsets] = True
    bounds = np.flatnonzero(begins)
    aligned = units[bounds[:-1]] >= 0
    return bounds[:-1][aligned], np.diff(bounds)[aligned]


def count_pronunciations(
    alignment: Alignment,
    offsets: Ints,
    tying: Tying,
    utterances: Sequence[Utterance],
    lexicon: Lexicon,
) -> PronunciationCounts:
    """How the words of the aligned utterances were pronounced, OOV words aside."""
    starts, _ = aligned_phones(alignment, offsets)
    starts = starts[alignment.words[starts] >= 0]
    owners = np.searchsorted(offsets, starts, side="right") - 1
    triphones = np.unravel_index(alignment.units[starts], tying.table.shape)[1:-1]
    pron_counts: PronunciationCounts = Counter()
    phones = []
    for owner, position, phone, right, place in np.column_stack(
        [owners, alignment.words[starts], *triphones]
    ).tolist():
        phones.append(phone)
        if place & ENDS:
            if word := lexicon.find((utterances[owner].words or ())[position]):
                pron_counts[word, tuple(phones), right == SILENCE] += 1
            phones.clear()
    return pron_counts
