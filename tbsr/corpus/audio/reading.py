"""An utterance's samples, from a file, a command or an array."""

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby
from typing import BinaryIO

import numpy as np
import soxr
from soundfile import SoundFile

from tbsr.corpus.audio import decoders
from tbsr.corpus.audio.mixdown import ChannelWeights, choose_weights, mix
from tbsr.corpus.audio.parts import AudioPart
from tbsr.corpus.audio.samples import BadAudioError, Block, Samples
from tbsr.corpus.audio.sources import identity_of, named_errors, open_source
from tbsr.corpus.utterance import Utterance, is_command
from tbsr.runtime.lazy import Spool

#: The seconds by which a segment may overrun its recording, as in Kaldi.
MAX_OVERSHOOT = 0.5
#: If the mean suits this many excerpts of a long file, of this many samples, it suits the file.
EXCERPTS, EXCERPT_SIZE = 64, 1 << 16

#: An utterance's samples at a given rate, a block at a time.
Reader = Callable[[Utterance, int], Iterable[Samples]]


@dataclass
class _Findings:
    """What it takes a pass over a recording to learn, so that its segments need not each look."""

    parts: list[AudioPart] | None = None
    weights: ChannelWeights | None = None


class _Decoded:
    """A recording that cannot be sought in, decoded into a temporary file."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._spool, self._rates, self._bounds = Spool(), list[float](), [0.0]
        for channels, rate in blocks:
            self._spool.add(channels)
            self._rates.append(rate)
            self._bounds.append(self._bounds[-1] + len(channels) / rate)
        self.seconds = self._bounds[-1]

    def blocks(self, start: float = 0.0, end: float | None = None) -> Iterator[Block]:
        end = self.seconds if end is None else end
        for number, rate in enumerate(self._rates):
            first, last = self._bounds[number : number + 2]
            if first < end and start < last:
                low, high = (round(time * rate) - round(first * rate) for time in (start, end))
                yield Block(self._spool[number][max(low, 0) : max(high, 0)], rate)


class _Kept(threading.local):
    """The recording that this thread last decoded whole for a segment: more of them may follow."""

    key: tuple[str, int, int] | None = None
    recording: _Decoded
    findings: _Findings


_kept = _Kept()


def read_audio(utterance: Utterance, rate: int) -> Samples:
    """The utterance at this sampling rate: one channel, within [-1, 1]."""
    samples = np.concatenate([np.empty(0, np.float32), *read_blocks(utterance, rate)])
    return samples / np.abs(samples).max(initial=1)


def read_blocks(utterance: Utterance, rate: int) -> Iterator[Samples]:
    """The same a block at a time, at the level at which it is stored."""
    with named_errors(utterance.source), _read(utterance) as (blocks, findings, survey):

        def one_channel(channels: Samples) -> Samples:
            if utterance.channel is not None:
                return _channel_of(utterance, channels)
            if channels.shape[1] > 1 and findings.weights is None:
                findings.weights = survey()
            return mix(channels, findings.weights or {})

        yield from resampled(blocks, one_channel, rate)


def read_channels(source: str) -> Iterator[Block]:
    """All of a recording, as it is stored."""
    with named_errors(source), _read(Utterance("", source, "")) as (blocks, _, _):
        yield from blocks


def sample_rate(utterance: Utterance) -> int:
    """The rate at which the utterance's recording is stored, or the highest if it joins several."""
    return max(rate for rate, _ in _formats(utterance.source))


def count_channels(source: str) -> int:
    return max(channels for _, channels in _formats(source))


def _formats(source: str) -> list[tuple[int, int]]:
    with named_errors(source):
        findings = _findings(identity_of(source))
        with open_source(source) as file:
            return [decoders.read_format(file, part) for part in _parts(file, findings)]


def _channel_of(utterance: Utterance, channels: Samples) -> Samples:
    """A mono recording serves for any channel: wav.scp may have picked that out already."""
    count = channels.shape[1]
    channel = (utterance.channel or 0) if count > 1 else 0
    if channel >= count:
        raise BadAudioError(
            f"it has {count} channels, but {utterance.id} is on channel {channel + 1}; correct that"
        )
    return np.ascontiguousarray(channels[:, channel])


def resampled(
    blocks: Iterable[Block], one_channel: Callable[[Samples], Samples], new: int
) -> Iterator[Samples]:
    for old, run in groupby(blocks, lambda block: block.rate):
        samples = (one_channel(block.channels) for block in run)
        if old == new:
            yield from samples
        else:
            resampler = soxr.ResampleStream(old, new, 1)
            yield from map(resampler.resample_chunk, samples)
            yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


@contextmanager
def _read(
    utterance: Utterance,
) -> Iterator[tuple[Iterable[Block], _Findings, Callable[[], ChannelWeights]]]:
    """Its blocks, what is known of its recording, and how to find the weights for mixing that."""
    key = identity_of(utterance.source)
    if not (utterance.is_segment and _kept.key == key):
        findings = _findings(key)
        with open_source(utterance.source) as file:
            parts = _parts(file, findings)
            sound = decoders.open_seekable(file, parts[0]) if len(parts) == 1 else None
            if not utterance.is_segment or (sound is not None and not is_command(key[0])):
                with nullcontext() if sound is None else sound:
                    blocks = (
                        decoders.read_whole(file, parts)
                        if sound is None
                        else _read_segment(sound, utterance)
                    )
                    yield blocks, findings, lambda: _survey(file, parts)
                return
            recording = _Decoded(decoders.read_whole(file, parts))
        _kept.recording, _kept.findings, _kept.key = recording, findings, key
    recording = _kept.recording
    _check_reach(utterance, recording.seconds)
    blocks = recording.blocks(utterance.start, utterance.end)
    yield blocks, _kept.findings, lambda: choose_weights(recording.blocks())


def _read_segment(sound: SoundFile, utterance: Utterance) -> Iterator[Block]:
    length, rate = sound.frames, sound.samplerate
    _check_reach(utterance, length / rate)
    stop = length if utterance.end is None else min(round(utterance.end * rate), length)
    return decoders.read_span(sound, min(round(utterance.start * rate), stop), stop)


def _check_reach(utterance: Utterance, seconds: float) -> None:
    last = utterance.end or utterance.start
    if last > seconds + MAX_OVERSHOOT:
        raise BadAudioError(
            f"it lasts {seconds:.2f} s, but {utterance.id} reaches {last:.2f} s; "
            "correct the segment"
        )


def _survey(file: BinaryIO, parts: list[AudioPart]) -> ChannelWeights:
    """Excerpts can vouch for the mean, but no channel is left out before all of it is read."""
    if len(parts) == 1 and (sound := decoders.open_seekable(file, parts[0])) is not None:
        with sound:
            if sound.frames > 2 * EXCERPTS * EXCERPT_SIZE:
                starts = np.linspace(0, sound.frames - EXCERPT_SIZE, EXCERPTS, dtype=int).tolist()
                spans = (decoders.read_span(sound, at, at + EXCERPT_SIZE) for at in starts)
                if not choose_weights(chain.from_iterable(spans)):
                    return {}
    return choose_weights(decoders.read_whole(file, parts))


def _findings(identity: tuple[str, int, int]) -> _Findings:
    """A command may write something else each time."""
    return _Findings() if is_command(identity[0]) else _findings_of_file(identity)


@lru_cache(maxsize=4096)
def _findings_of_file(identity: tuple[str, int, int]) -> _Findings:
    return _Findings()


def _parts(file: BinaryIO, findings: _Findings) -> list[AudioPart]:
    findings.parts = findings.parts or decoders.examine(file)
    return findings.parts
