"""An utterance as its winning templates would say it, in time with the input.

Each input frame becomes one grain of sound, from where the warping path points in the template.
Grains overlap by half, which is also the cross-fade from one template to the next. Each is moved
a little, to where it best continues the one before it, so the pitch survives the warping (WSOLA).
"""

from collections.abc import Mapping

import numpy as np

from tbsr.corpus.audio.samples import Samples
from tbsr.explain.analysis import Match, Phone, Reading
from tbsr.explain.page.clips import TemplateClip
from tbsr.frontend.frames import FRAMES_PER_SECOND

#: The seconds by which a grain may move either way: together, a low voice's pitch period.
TOLERANCE = 0.006
#: A template is made no louder than this many times itself, or its noise would drown the rest.
MOST_GAIN = 100.0


def voice_of(phone: Phone, clips: Mapping[int, TemplateClip]) -> Match | None:
    """The best of a phone's templates that can be played."""
    return next((match for match in phone.matches if match.template in clips), None)


def rebuild(
    reading: Reading, clips: Mapping[int, TemplateClip], original: Samples, rate: int
) -> Samples:
    """As long as the original, and as loud in each phone. A phone with no clip is silent."""
    hop, reach = rate / FRAMES_PER_SECOND, round(TOLERANCE * rate)
    width = round(2 * hop)
    window, pad = np.sin(np.pi * (np.arange(width) + 0.5) / width) ** 2, 2 * width + reach
    result = np.zeros(len(original) + 2 * pad)
    for phone in (phone for word in reading.words for phone in word.phones):
        if (match := voice_of(phone, clips)) is None:
            continue
        clip, first = clips[match.template], round(phone.start * rate)
        source = np.pad(clip.samples, pad)
        sound = np.zeros(round(len(match.path) * hop) + 2 * width)
        before, sequel = result[pad + first - width // 4 :][:width], None
        for step, frame in enumerate(match.path):
            aim = pad + clip.start + round(frame * hop) - width // 4
            wanted = before if sequel is None else sequel
            at = aim - reach + _best_shift(source[aim - reach : aim + reach + width], wanted)
            sound[round(step * hop) :][:width] += window * source[at : at + width]
            sequel = source[at + round(hop) :][:width]
        length = round(len(match.path) * hop)
        gain = _gain(sound[width // 4 :][:length], original[first : first + length])
        place = result[pad + first - width // 4 :][: len(sound)]
        place += gain * sound[: len(place)]
    rebuilt = result[pad:-pad]
    return (rebuilt / np.abs(rebuilt).max(initial=1)).astype(np.float32)


def _best_shift(candidates: np.ndarray, wanted: np.ndarray) -> int:
    """Where in `candidates` the waveform is most like `wanted`; the middle, if that is silent."""
    if not wanted.any():
        return (len(candidates) - len(wanted)) // 2
    energies = np.convolve(candidates**2, np.ones(len(wanted)), "valid")
    return int(np.argmax(np.correlate(candidates, wanted) / np.sqrt(energies + 1e-12)))


def _gain(sound: np.ndarray, target: np.ndarray) -> float:
    return min(float(target.std() / max(sound.std(), 1e-9)), MOST_GAIN)
