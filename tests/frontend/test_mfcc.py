import librosa
import numpy as np
import pytest

from tbsr.frontend.cmn import CepstralMean
from tbsr.frontend.frames import splice, with_deltas
from tbsr.frontend.mfcc import Mfcc, analyse_blocks, design_filters
from tbsr.settings.sections import FeatureSettings

RATE = 16000


@pytest.fixture(scope="module")
def filters():
    return design_filters(RATE, FeatureSettings())


def analyse_all(filters, blocks):
    empty = Mfcc(np.empty((0, filters.dct.shape[1]), np.float32), np.empty(0, bool))
    return Mfcc._make(
        map(np.concatenate, zip(empty, *analyse_blocks(filters, blocks), strict=True))
    )


def analyse(filters, samples):
    return analyse_all(filters, [samples])


def normalised(cepstra):
    mean = CepstralMean()
    mean.add(cepstra)
    return cepstra.values - mean.value


def bursts(seconds=2.0, seed=0):
    """Noise that swells and fades, and so passes for speech."""
    time = np.arange(int(seconds * RATE)) / RATE
    noise = np.random.default_rng(seed).normal(size=len(time))
    return (0.1 * noise * (1.1 + np.sin(2 * np.pi * 3 * time))).astype(np.float32)


def test_cepstra_agree_with_librosa(filters):
    samples, settings = bursts(), FeatureSettings()
    # librosa centres the window in the transform: 56 more samples on either side.
    emphasised = np.pad(samples[1:] - 0.97 * samples[:-1], 56)
    mel = librosa.feature.melspectrogram(
        y=emphasised, sr=RATE, n_fft=512, hop_length=160, window=np.hamming(400), win_length=400,
        center=False, n_mels=settings.bands, fmin=40, fmax=7600, htk=True, norm=None,
    )  # fmt: skip
    floor = 1e-7 * np.percentile(mel.sum(axis=0), 98)
    expected = librosa.feature.mfcc(S=np.log(mel + floor), n_mfcc=settings.cepstra).T
    assert np.abs(analyse(filters, samples).values - expected).mean() < 0.005


@pytest.mark.parametrize("change", [lambda x: x * 0.01, lambda x: x + 0.3], ids=["gain", "offset"])
def test_gain_and_offset_make_no_difference(filters, change):
    plain = normalised(analyse(filters, bursts()))
    changed = normalised(analyse(filters, change(bursts())))
    np.testing.assert_allclose(changed, plain, atol=0.01)


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(RATE),
        np.full(RATE, 0.4),
        bursts(0.02),
        [],
        np.random.default_rng(0).normal(size=RATE),
    ],
    ids=["zeros", "offset", "short", "empty", "hiss"],
)
def test_no_frames_where_nothing_is_said(filters, samples):
    assert len(analyse(filters, np.asarray(samples, np.float32)).values) == 0


def test_digital_silence_around_speech_leaves_it_unchanged(filters):
    plain = normalised(analyse(filters, bursts()))
    padded = normalised(analyse(filters, np.pad(bursts(), 10 * RATE)))
    assert np.isfinite(padded).all()
    np.testing.assert_allclose(padded[1000 : 1000 + len(plain)], plain, atol=0.2)


def test_minutes_of_room_noise_around_speech_are_not_taken_for_it(filters):
    room = np.random.default_rng(1).normal(0, 3e-3, 200 * RATE).astype(np.float32)
    room[: len(bursts())] += bursts()
    short, long = (analyse(filters, samples).loud for samples in (room[: 4 * RATE], room))
    assert long.sum() == pytest.approx(short.sum(), abs=10)


@pytest.mark.parametrize("rate", [8000, 11025, 22050])
def test_a_hundred_frames_a_second_at_any_rate(rate):
    samples = bursts(30 * rate / RATE)
    assert len(analyse(design_filters(rate, FeatureSettings()), samples).values) == 2998


@pytest.mark.parametrize("rate", [11025, 16000])
def test_how_the_samples_are_divided_into_blocks_makes_no_difference(rate):
    samples, rate_filters = bursts(), design_filters(rate, FeatureSettings())
    blocks = np.split(samples, [0, 7, 300, 401, 9000, 9000, 31999])
    np.testing.assert_allclose(
        analyse_all(rate_filters, blocks).values, analyse(rate_filters, samples).values, atol=1e-4
    )


def test_splice_repeats_the_edges():
    assert splice(np.array([[1], [2], [3]]), 1).tolist() == [[1, 1, 2], [1, 2, 3], [2, 3, 3]]


def test_deltas_of_a_parabola():
    time = np.arange(20, dtype=np.float32)
    expected = np.column_stack([time**2, 2 * time, np.full(20, 2)])
    np.testing.assert_allclose(with_deltas(time[:, None] ** 2)[4:-4], expected[4:-4], atol=1e-3)
