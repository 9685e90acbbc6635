"""Two folds of speakers, so that in training no speaker is compared with their own templates."""

from collections.abc import Sequence

import numpy as np

from tbsr.corpus.utterance import Utterance
from tbsr.runtime.arrays import Bools, Ints

FOLDS = (0, 1)


def speaker_folds(utterances: Sequence[Utterance], fit: Bools) -> Ints:
    """0 or 1 for each utterance. Speakers take turns within each gender, the held-out ones last.

    With one or two speakers, the utterances take turns.
    """
    keys = [
        (not visible, u.gender or "", u.speaker) for u, visible in zip(utterances, fit, strict=True)
    ]
    if len({speaker for held_out, _, speaker in keys if not held_out}) <= 2:
        return np.where(fit, np.cumsum(fit), np.cumsum(~fit)) % 2
    turns: dict[str, int] = {}
    for _, _, speaker in sorted(set(keys)):
        turns.setdefault(speaker, len(turns))
    return np.array([turns[u.speaker] for u in utterances]) % 2
