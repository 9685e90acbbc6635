"""Mel cepstra, and their mean normalisation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from tbsr.arrays import Bools, Floats, Ints
from tbsr.features.frames import FRAMES_PER_SECOND
from tbsr.parallel import shards
from tbsr.settings import FeatureSettings

WINDOW_SECONDS = 0.025
PRE_EMPHASIS = np.float32(0.97)
#: A recording's level is this percentile of its frames' power. The next two are below it.
LEVEL_PERCENTILE = 98
SPEECH_DB = 25
FLOOR_DB = 70
#: A recording whose power varies by less than this holds no speech.
STEADY_DB = 4


class FrontEnd(NamedTuple):
    """The filters of the analysis. A model stores them, so no library update can change it."""

    rate: Ints  # (1,) samples a second
    window: Floats  # (samples,)
    mel: Floats  # (frequency bins, bands)
    dct: Floats  # (bands, cepstra)


class Cepstra(NamedTuple):
    """One utterance, before normalisation."""

    values: Floats  # (frames, cepstra)
    loud: Bools  # (frames,) probably speech


def design_front_end(rate: int, settings: FeatureSettings) -> FrontEnd:
    """The filters for audio at this sampling rate."""
    import librosa  # slow to import, and a trained model has no need of it

    window = librosa.filters.get_window("hamming", round(rate * WINDOW_SECONDS), fftbins=False)
    size = 1 << (len(window) - 1).bit_length()
    mel = librosa.filters.mel(
        sr=rate, n_fft=size, n_mels=settings.bands, fmin=40, fmax=0.475 * rate, htk=True, norm=None
    )
    dct = scipy.fft.dct(np.eye(settings.bands), norm="ortho")[:, : settings.cepstra]
    filters = (np.ascontiguousarray(array, np.float32) for array in (window, mel.T, dct))
    return FrontEnd(np.array([rate]), *filters)


def analyse(front_end: FrontEnd, samples: Floats) -> Cepstra:
    """The cepstra of a recording; none if it is shorter than a frame, silent or steady noise."""
    power = _mel_power(front_end, samples)
    total = power.sum(axis=1)
    if len(total) == 0 or total.max() <= max(total.min() * 10 ** (STEADY_DB / 10), 1e-9):
        return Cepstra(np.empty((0, front_end.dct.shape[1]), np.float32), np.empty(0, bool))
    level = float(np.percentile(total[total > 0], LEVEL_PERCENTILE))
    values = np.log(power + level * 10 ** (-FLOOR_DB / 10)) @ front_end.dct
    return Cepstra(values, total > level * 10 ** (-SPEECH_DB / 10))


def _mel_power(front_end: FrontEnd, samples: Floats) -> Floats:
    """(frames, bands), computed a block at a time so that spectra stay in the cache."""
    rate, width = int(front_end.rate[0]), len(front_end.window) + 1
    starts = np.arange(len(samples) * FRAMES_PER_SECOND // rate) * rate // FRAMES_PER_SECOND
    starts = starts[starts + width <= len(samples)]
    power = np.empty((len(starts), front_end.mel.shape[1]), np.float32)
    for block in shards(len(starts), 256):
        frames = sliding_window_view(samples, width)[starts[block]]
        frames -= frames.mean(axis=1, keepdims=True)
        frames = (frames[:, 1:] - PRE_EMPHASIS * frames[:, :-1]) * front_end.window
        spectrum = scipy.fft.rfft(frames, 2 * (len(front_end.mel) - 1))
        power[block] = (spectrum.real**2 + spectrum.imag**2) @ front_end.mel
    return power


def normalise(utterances: Sequence[Cepstra]) -> list[Floats]:
    """Subtract one speaker's mean over the loud frames, on which pauses have no bearing."""
    total = sum(values[loud].sum(axis=0, dtype=np.float64) for values, loud in utterances)
    count = sum(np.count_nonzero(loud) for _, loud in utterances)
    mean = np.asarray(total / max(count, 1), np.float32)
    return [values - mean for values, _ in utterances]
