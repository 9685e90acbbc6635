"""Choosing the speech that the GMM-HMM and the metric learn from, where there is a surplus."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tbsr.acoustic.fmllr import MOST_FRAMES
from tbsr.corpus.utterance import Utterance
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.runtime.arrays import Bools, Ints


def choose_core(utterances: Sequence[Utterance], lengths: Ints, hours: float) -> Bools:
    """All of the utterances, up to so many hours.

    Speakers take turns, each with enough at a time to adapt to. What a speaker says again, as in
    a perturbed copy, waits until all else is taken.
    """
    random = np.random.default_rng(0)
    speakers = np.unique([u.speaker for u in utterances], return_inverse=True)[1]
    repeats, turns = np.empty((2, len(utterances)), int)
    said, taken = Counter[object](), Counter[object]()
    for u in random.permutation(len(utterances)):
        repeats[u] = said[speakers[u], utterances[u].words]
        turns[u] = taken[speakers[u], repeats[u]] // MOST_FRAMES
        said[speakers[u], utterances[u].words] += 1
        taken[speakers[u], repeats[u]] += lengths[u]
    order = np.lexsort((random.permutation(speakers.max() + 1)[speakers], turns, repeats))
    before = (np.cumsum(lengths[order]) - lengths[order])[np.argsort(order)]
    return before < hours * 3600 * FRAMES_PER_SECOND
