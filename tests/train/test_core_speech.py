from itertools import compress

import numpy as np
import pytest

from tbsr.corpus.utterance import Utterance
from tbsr.train.core import choose_core

#: Three speakers say 60 sentences of ten seconds, each four times: two hours in all.
TRAIN = [Utterance(f"{n}", "", f"{n % 3}", words=(f"{n % 180}",)) for n in range(720)]


def core(hours):
    return [*compress(TRAIN, choose_core(TRAIN, np.full(720, 1000), hours))]


@pytest.mark.parametrize(("hours", "count"), [(0.25, 90), (0.5, 180), (16, 720)])
def test_every_speaker_has_a_turn_and_repeated_sentences_come_last(hours, count):
    chosen = core(hours)
    assert len(chosen) == count
    assert len({u.speaker for u in chosen}) == 3
    assert len({u.words for u in chosen}) == min(count, 180)
