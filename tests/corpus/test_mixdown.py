import numpy as np
import pytest
import soundfile
from media import RATE, babble, hiss, likeness, read

from tbsr.corpus.audio import reading as audio
from tbsr.corpus.audio.in_memory import array_reader

SPEECH, OTHER = babble(8), babble(8, seed=1)
HUM = np.sin(2 * np.pi * np.outer([50, 150, 250], np.arange(len(SPEECH)) / RATE)).sum(axis=0) / 5
FLIP = np.where(np.arange(len(SPEECH)) < 4 * RATE, 1, -1)
HARMFUL = {
    "opposite": [SPEECH, -SPEECH],
    "opposite, with noise": [SPEECH + hiss(SPEECH, 1e-3), hiss(SPEECH, 1e-3, seed=2) - SPEECH],
    "partly opposite": [SPEECH + hiss(SPEECH, 1e-3), hiss(SPEECH, 1e-3, seed=2) - 0.7 * SPEECH],
    "opposite in the second half": [SPEECH, FLIP * SPEECH],
    "delayed by 1 ms": [SPEECH, np.roll(SPEECH, 16)],
    "delayed by 30 ms": [SPEECH, np.roll(SPEECH, 480)],
    "dead": [0 * SPEECH, SPEECH],
    "hum": [HUM, SPEECH],
    "hiss": [SPEECH, hiss(SPEECH, 0.1)],
    "hum, with some of the speech": [SPEECH, HUM + 0.1 * SPEECH],
    "noise over the speech": [SPEECH + hiss(SPEECH, 0.05), SPEECH],
    "5.1": [hiss(SPEECH, 0.05), 0 * SPEECH, SPEECH, HUM, 0 * SPEECH, hiss(SPEECH, 0.05, seed=2)],
}
ORDINARY = {
    "alike": [SPEECH, SPEECH],
    "panned": [SPEECH + hiss(SPEECH, 1e-3), 0.5 * SPEECH + hiss(SPEECH, 1e-3, seed=2)],
    "two people": [SPEECH, OTHER],
    "cross-talk": [SPEECH + 0.2 * np.roll(OTHER, 40), OTHER + 0.2 * np.roll(SPEECH, 40)],
    "one word on the right": [SPEECH, np.where(np.arange(len(OTHER)) // 6000 == 9, OTHER, 0)],
    "a second person in noise": [SPEECH, OTHER + hiss(OTHER, 0.03)],
    "silent": [0 * SPEECH, 0 * SPEECH],
}


def mixed(folder, channels):
    """As a file and as an array, which must agree."""
    array = np.array(channels, np.float32).T
    soundfile.write(folder / "a.wav", array, RATE, "FLOAT")
    samples = read(folder / "a.wav")
    np.testing.assert_allclose(np.concatenate([*array_reader(array, RATE)(None, RATE)]), samples)
    return samples


@pytest.mark.parametrize("name", HARMFUL)
def test_speech_survives(tmp_path, name):
    samples = mixed(tmp_path, HARMFUL[name])
    assert likeness(samples, SPEECH) > 0.999
    assert samples.std() > 0.8 * SPEECH.std()
    np.testing.assert_array_equal(read(tmp_path / "a.wav", 1, 1.1), samples[16000:17600])


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_stereo_is_the_mean(tmp_path, name):
    np.testing.assert_allclose(
        mixed(tmp_path, ORDINARY[name]), np.mean(ORDINARY[name], 0), atol=1e-7
    )


def test_a_long_recording_is_mixed_in_one_way(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "EXCERPTS", 4)
    speech = np.concatenate([np.zeros(40 * RATE), SPEECH, SPEECH, np.zeros(20 * RATE), SPEECH])
    np.testing.assert_allclose(mixed(tmp_path, [speech, -speech]), speech, atol=1e-7)


@pytest.mark.parametrize("length", [3, 10, 100, 3000])
def test_a_very_short_recording_is_mixed(tmp_path, length):
    samples = SPEECH[4000 : 4000 + length]
    np.testing.assert_allclose(mixed(tmp_path, [samples, samples]), samples, atol=1e-7)


def test_a_little_speech_in_much_noise_does_not_cancel(tmp_path):
    speech = np.concatenate([np.zeros(100 * RATE), SPEECH[: 4 * RATE]])
    channels = [speech + hiss(speech, 0.02), hiss(speech, 0.02, seed=2) - speech]
    np.testing.assert_allclose(mixed(tmp_path, channels), np.subtract(*channels) / 2, atol=1e-7)
