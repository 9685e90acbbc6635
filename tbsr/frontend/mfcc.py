"""Mel-frequency cepstral coefficients (MFCC)."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.runtime.arrays import Bools, Floats, Ints, kernel
from tbsr.runtime.lazy import Spool
from tbsr.runtime.parallel import shards
from tbsr.settings.sections import FeatureSettings

WINDOW_SECONDS = 0.025
PRE_EMPHASIS = np.float32(0.97)
#: A recording's level is this percentile of its frames' power. The next two are below it.
LEVEL_PERCENTILE = 98
SPEECH_DB = 25
FLOOR_DB = 70
#: Speech is rare if some frames, but under this share, are so far above the quietest tenth.
FEWEST_ACTIVE, RARE, ACTIVE_DB = 20, 0.1, 10
#: A recording whose power varies by less than this holds no speech.
STEADY_DB = 4


class MfccFilters(NamedTuple):
    """The filters of the analysis. A model stores them, so no library update can change it."""

    rate: Ints  # (1,) samples a second
    window: Floats  # (samples,)
    mel: Floats  # (frequency bins, bands)
    dct: Floats  # (bands, cepstra)


class Mfcc(NamedTuple):
    """An utterance or a part of one, before CMN."""

    values: Floats  # (frames, cepstra)
    loud: Bools  # (frames,) probably speech


def design_filters(rate: int, settings: FeatureSettings) -> MfccFilters:
    """The filters for audio at this sampling rate."""
    import librosa  # these are slow to import, and a trained model has no need of them
    import scipy.fft

    window = librosa.filters.get_window("hamming", round(rate * WINDOW_SECONDS), fftbins=False)
    size = 1 << (len(window) - 1).bit_length()
    mel = librosa.filters.mel(
        sr=rate, n_fft=size, n_mels=settings.bands, fmin=40, fmax=0.475 * rate, htk=True, norm=None
    )
    dct = scipy.fft.dct(np.eye(settings.bands), norm="ortho")[:, : settings.cepstra]
    filters = (np.ascontiguousarray(array, np.float32) for array in (window, mel.T, dct))
    return MfccFilters(np.array([rate]), *filters)


def analyse_blocks(filters: MfccFilters, blocks: Iterable[Floats]) -> Iterator[Mfcc]:
    """The MFCC of a recording's blocks of samples, once its level is known.

    There are none if it is shorter than a frame, silent or steady noise.
    """
    powers, totals = Spool(), [np.empty(0, np.float32)]
    for power in _mel_powers(filters, blocks):
        powers.add(power)
        totals.append(power.sum(axis=1))
    total = np.concatenate(totals)
    if len(total) and total.max() > max(total.min() * 10 ** (STEADY_DB / 10), 1e-9):
        level = _level(total[total > 0])
        for power, frame_totals in zip(powers, totals[1:], strict=True):
            values = np.log(power + level * 10 ** (-FLOOR_DB / 10)) @ filters.dct
            yield Mfcc(values, frame_totals > level * 10 ** (-SPEECH_DB / 10))


def _level(powers: Floats) -> float:
    """Where speech is rare, the percentile of all the frames would be the level of the room."""
    active = powers[powers > np.percentile(powers, 10) * 10 ** (ACTIVE_DB / 10)]
    rare = FEWEST_ACTIVE <= len(active) < RARE * len(powers)
    return float(np.percentile(active if rare else powers, LEVEL_PERCENTILE))


def _mel_powers(filters: MfccFilters, blocks: Iterable[Floats]) -> Iterator[Floats]:
    """(frames, bands), computed a few frames at a time so that spectra stay in the cache."""
    rate, width = int(filters.rate[0]), len(filters.window) + 1
    size, mel = 2 * (len(filters.mel) - 1), filters.mel.repeat(2, axis=0)  # real, imaginary
    held, dropped, done = np.empty(0, np.float32), 0, 0  # samples, and frames
    for block in blocks:
        held = np.concatenate([held, block])
        numbers = np.arange(done, (dropped + len(held)) * FRAMES_PER_SECOND // rate + 1)
        starts = numbers * rate // FRAMES_PER_SECOND - dropped
        count = int(np.count_nonzero(starts + width <= len(held)))
        power = np.empty((count, filters.mel.shape[1]), np.float32)
        for few in shards(count, 256):
            frames = _windowed(held, starts[few.start : few.stop], filters.window, size)
            parts = np.fft.rfft(frames).view(np.float32)
            power[few.start : few.stop] = np.square(parts, out=parts) @ mel
        held, dropped, done = held[starts[count] :], dropped + starts[count], done + count
        yield power


@kernel
def _windowed(samples: Floats, starts: Ints, window: Floats, size: int) -> Floats:
    """(frames, size): each less its mean, pre-emphasised, windowed and padded with zeros."""
    frames = np.zeros((len(starts), size), np.float32)
    for number, start in enumerate(starts):
        span, out = samples[start : start + len(window) + 1], frames[number]
        total = 0.0
        for n in range(len(span)):
            total += span[n]
        mean, later = np.float32(total / len(span)), span[1:]
        for n in range(len(window)):
            out[n] = (later[n] - mean - PRE_EMPHASIS * (span[n] - mean)) * window[n]
    return frames
