"""One channel from several: their mean, unless that would cancel or drown the speech.

The weights are chosen once for a whole recording, so that all its parts sound alike.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbsr.corpus.audio.samples import Block, Samples

#: Frames last about this many seconds, which is long beside any delay between channels.
FRAME_SECONDS = 0.25
#: The edges of the bands in which power is followed, in Hz.
BANDS = (120, 400, 800, 1600, 3200, 7200)
#: A channel whose power never rises by this factor over its median, in any band, holds no speech.
STEADY = 4.0
#: Power below this share of a channel's is rounding, or leakage from another band.
NEGLIGIBLE = 1e-6
#: A channel with this signal-to-noise ratio does no harm beside a clearer one.
CLEAN = 100.0
#: A frame counts if it has this share of the power of the loud ones, and is above the noise.
AUDIBLE = 1e-2
#: Two channels hold one sound at like levels if their similarity is this high at some delay.
ALIKE = 0.55
#: Adding them then cancels part of it, if they keep less than this share of that with no delay.
IN_PHASE = 0.8
#: A channel holds something that another does not where it has this many times the power.
APART = 20.0
#: What happens in a smaller share of the frames that count is chance.
RARE = 0.1

#: By the number of channels, since that may change on the way. Any other number gets the mean.
ChannelWeights = dict[int, Samples]


class _Frames(NamedTuple):
    """Similarities are to the frame's loudest channel: 1 for a copy, -1 for an inverted one."""

    power: NDArray[np.float64]  # (frame, channel, band)
    similarity: NDArray[np.float64]  # (frame, channel), with no delay
    best: NDArray[np.float64]  # (frame, channel), its greatest size at any delay


def mix(channels: Samples, weights: ChannelWeights) -> Samples:
    """From shape (time, channel) to (time,)."""
    count = channels.shape[1]
    return np.einsum("tc,c->t", channels, weights.get(count, np.full(count, 1 / count, np.float32)))


def choose_weights(blocks: Iterable[Block]) -> ChannelWeights:
    """Empty if the mean will do."""
    measured = defaultdict(list)
    for block in blocks:
        if len(block.channels) and block.channels.shape[1] > 1:
            measured[block.channels.shape[1]].append(_measure(block))
    weights = {}
    for count, frames in measured.items():
        signs = _signs(_Frames(*map(np.concatenate, zip(*frames, strict=True))))
        if (signs != 1).any():
            weights[count] = (signs / np.abs(signs).sum()).astype(np.float32)
    return weights


def _measure(block: Block) -> _Frames:
    from scipy import fft

    length, count = block.channels.shape
    size = 1 << round(np.log2(FRAME_SECONDS * block.rate))
    if length < size:
        size = length
    frames = block.channels[: length - length % size].T.reshape(count, -1, size).swapaxes(0, 1)
    windowed = (frames - frames.mean(axis=2, keepdims=True)) * np.hanning(size).astype(np.float32)
    edges = np.round(np.array(BANDS) * size / block.rate).astype(int)
    spectra = fft.rfft(windowed / size)[..., : max(edges[-1], 2)]
    spectra = np.pad(spectra, ((0, 0), (0, 0), (0, edges[-1] + 2 - spectra.shape[2])))
    spectra[..., : edges[0]] = 0
    bins = spectra.real**2 + spectra.imag**2
    power = np.add.reduceat(bins, edges[:-1], axis=2, dtype=float)
    loudest = np.arange(len(frames)), power.sum(axis=2).argmax(axis=1)
    # Generalised cross-correlation, half whitened so that no hum or formant decides alone.
    magnitude = np.sqrt(bins + bins[loudest][:, None]) + 1e-20
    cross = spectra * spectra[loudest][:, None].conj() / magnitude
    lags = fft.next_fast_len(2 * spectra.shape[2], real=True)
    similarity = fft.irfft(cross, lags) * (lags / magnitude.sum(axis=2, keepdims=True))
    at_once, best = similarity[..., 0].astype(float), np.abs(similarity).max(axis=2)
    # Whitening lets hiss hide an inverted copy, which the plain correlation shows.
    plain = 2 * (cross.real * magnitude).sum(axis=2) / ((magnitude**2).sum(axis=2) + 1e-30)
    return _Frames(power, np.where(-plain > best, plain, at_once), np.maximum(best, -plain))


def _signs(frames: _Frames) -> NDArray[np.float64]:
    """For each channel 1 to add it, -1 to subtract it, or 0 to leave it out."""
    power = frames.power.sum(axis=2)
    wanted = _with_speech(frames.power)
    level = power[:, wanted].max(axis=1)
    quiet, loud, peak = np.quantile(level, [0.1, 0.95, 0.99])
    audible = level > max(AUDIBLE * loud, min(2 * quiet, peak / 2))
    loudest, alike = power.argmax(axis=1), audible[:, None] & (frames.best > ALIKE)
    chance = RARE * audible.sum()

    def cancels(one: int, other: int, sign: float) -> bool:
        out_of_phase = alike & (sign * frames.similarity < IN_PHASE * frames.best)
        either = out_of_phase[loudest == one, other], out_of_phase[loudest == other, one]
        return bool(np.concatenate(either).sum() > chance)

    signs = np.zeros(power.shape[1])
    # The loudest come first, but channels of about one level stay in their order.
    halvings = np.log2((power[:, wanted].sum(axis=0).max() + 1e-30) / (power.sum(axis=0) + 1e-30))
    for channel in sorted(wanted, key=lambda channel: int(halvings[channel])):
        kept = np.flatnonzero(signs).tolist()
        for sign in (1, -1):
            if not any(cancels(channel, other, sign * signs[other]) for other in kept):
                signs[channel] = sign
                break
        else:  # it is delayed, or its polarity changes
            lead = power[audible, channel] / (power[audible][:, kept].max(axis=1) + 1e-30)
            signs[channel] = (lead > APART).any() or (lead > STEADY).sum() > chance
    return signs


def _with_speech(power: NDArray[np.float64]) -> list[int]:
    """The channels that add more than silence, hum or hiss; or all, if none does."""
    inner = power[1:-1] if len(power) > 8 else power  # any sound clicks as it starts and stops
    usual = np.median(inner, axis=0)
    usual += NEGLIGIBLE * usual.sum(axis=1, keepdims=True)
    rises = inner > STEADY * usual
    varies = rises.any(axis=(0, 2))
    if not varies.any():
        return list(range(len(usual)))
    noise, speech = np.quantile(inner.sum(axis=2), [0.1, 0.95], axis=0) + 1e-30
    snr = np.where(varies, speech / noise, 0)
    clearest = snr.argmax()
    is_noisy = snr < min(CLEAN, snr[clearest] / APART)
    holds_more = (rises & (inner > STEADY * inner[:, [clearest]])).any(axis=(0, 2))
    return [int(channel) for channel in np.flatnonzero(varies & (holds_more | ~is_noisy))]
