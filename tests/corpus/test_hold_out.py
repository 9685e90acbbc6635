import pytest

from tbsr.corpus.holdout import hold_out
from tbsr.corpus.utterance import Utterance


def corpus(sizes):
    return [
        Utterance(f"{speaker}-{n}", "a.wav", str(speaker), gender="fmm"[speaker % 3])
        for speaker, size in enumerate(sizes)
        for n in range(size)
    ]


def test_whole_speakers_of_each_gender_are_held_out():
    held_out = hold_out(corpus([10] * 20), 0.2)
    assert len(held_out) == 40
    assert sorted({u.speaker: u.gender for u in held_out}.values()) == ["f", "f", "m", "m"]


@pytest.mark.parametrize("sizes", [[100], [50, 50], [98, 1, 1], [60, 10, 10, 10, 10]])
def test_utterances_are_held_out_where_no_speaker_can_be_spared(sizes):
    held_out = hold_out(corpus(sizes), 0.1)
    assert len(set(held_out)) == 10
    assert sum(u.speaker == "0" for u in held_out) >= 5
