"""Sounds and spectrograms, as a page holds them."""

import base64
from io import BytesIO
from typing import TypedDict

import numpy as np
import scipy.fft
import soundfile
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from tbsr.corpus.audio.samples import Samples
from tbsr.pages.rendering import data_url

#: A wide-band spectrogram, which shows formants: its window, and its height in pixels.
WINDOW_SECONDS = 0.006
ROWS = 128
COLUMNS_PER_SECOND = 400
#: Browsers refuse a picture that is much wider.
MOST_COLUMNS = 16_000
RANGE_DB = 55
GREYS = 16
#: Quiet recordings are played louder, up to this peak but by no more than this factor.
PEAK, MOST_GAIN = 0.8, 12.0


class Sound(TypedDict):
    flac: str  # in base 64
    gain: float  # with which to play it


def sound(samples: Samples, rate: int, gain: float | None = None) -> Sound:
    file = BytesIO()
    soundfile.write(file, samples, rate, "PCM_16", format="FLAC")
    flac = base64.b64encode(file.getvalue()).decode()
    return Sound(flac=flac, gain=comfortable_gain(samples) if gain is None else gain)


def comfortable_gain(*recordings: Samples) -> float:
    """One gain for them all."""
    peak = max(float(np.abs(samples).max(initial=PEAK / MOST_GAIN)) for samples in recordings)
    return round(PEAK / peak, 2)


class Spectrogram:
    """Levels below a recording's loudest, from 0 Hz to half its rate."""

    def __init__(self, samples: Samples, rate: int) -> None:
        self.seconds = max(len(samples), 1) / rate
        columns = min(int(self.seconds * COLUMNS_PER_SECOND) + 1, MOST_COLUMNS)
        width = round(WINDOW_SECONDS * rate)
        padded = np.pad(samples, (width // 2 + 1, width))
        starts = ((np.arange(columns) + 0.5) * len(samples) / columns).astype(int)
        frames = sliding_window_view(padded[1:] - 0.97 * padded[:-1], width)[starts]
        step = width // (2 * ROWS) + 1
        spectra = scipy.fft.rfft(frames * np.hanning(width), 2 * ROWS * step)[:, step::step]
        levels = 20 * np.log10(np.abs(spectra) + 1e-9)
        loudest = max(float(np.percentile(levels, 99.9)), -80.0)
        self.shades = np.clip((loudest - levels.T[::-1]) / RANGE_DB, 0, 1)

    def url(self, start: float = 0.0, end: float | None = None) -> str:
        """The picture of a stretch, or of it all."""
        scale = self.shades.shape[1] / self.seconds
        first = min(round(start * scale), self.shades.shape[1] - 1)
        stop = None if end is None else max(round(end * scale), first + 1)
        shades = self.shades[:, first:stop]
        if end is not None:  # a thumbnail
            shades = (shades[::2] + shades[1::2]) / 2
        image = Image.fromarray(np.round(shades * (GREYS - 1)).astype(np.uint8))
        image.putpalette(np.linspace((14, 24, 44), (255, 255, 255), GREYS).astype("u1").tobytes())
        file = BytesIO()
        image.save(file, "png")
        return data_url(file.getvalue(), "image/png")
