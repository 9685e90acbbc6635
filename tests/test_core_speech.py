from types import SimpleNamespace

import numpy as np
import pytest

from tbsr.corpus.utterance import Utterance
from tbsr.frontend.frames import Frames
from tbsr.pipeline.stages.features import core_of
from tbsr.settings.sections import AlignSettings, Settings

#: Three speakers say 60 sentences of ten seconds, each four times: two hours in all.
TRAIN = [Utterance(f"{n}", "", f"{n % 3}", words=(f"{n % 180}",)) for n in range(720)]


def core(hours):
    settings = Settings(align=AlignSettings(hours=hours))
    frames = Frames(np.empty((720_000, 0)), 1000 * np.arange(721))
    subset = core_of(SimpleNamespace(task=SimpleNamespace(train=TRAIN), settings=settings), frames)
    return [u for u, chosen in zip(TRAIN, subset.chosen, strict=True) if chosen]


@pytest.mark.parametrize(("hours", "count"), [(0.25, 90), (0.5, 180), (16, 720)])
def test_every_speaker_has_a_turn_and_repeated_sentences_come_last(hours, count):
    chosen = core(hours)
    assert len(chosen) == count
    assert len({u.speaker for u in chosen}) == 3
    assert len({u.words for u in chosen}) == min(count, 180)
