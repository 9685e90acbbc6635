"""The sound of whatever FFmpeg can open, at the times at which a player would play it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import RawIOBase
from itertools import groupby, pairwise
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from tbsr.corpus.audio.clock import (
    FILE_LENGTH,
    PRIMING,
    TIMED,
    TRACK_LENGTH,
    DecodedFrame,
    format_of,
    on_time,
    start_of,
)
from tbsr.corpus.audio.parts import AudioPart
from tbsr.corpus.audio.samples import (
    BLOCK_SIZE,
    BREAKS_OFF,
    DAMAGED,
    MAX_SHORTFALL,
    BadAudioError,
    Block,
    check_length,
    checked_block,
)

#: Before version 19, PyAV refuses a tag that is not UTF-8 unless it is told otherwise.
LENIENT: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


def read_format(file: RawIOBase) -> tuple[int, int]:
    """The rate and the number of channels with which the sound begins."""
    with _open(file) as (_, stream):
        return stream.codec_context.sample_rate, stream.codec_context.layout.nb_channels


def has_gaps(file: RawIOBase) -> bool:
    """Whether the times of its packets leap, which is found without decoding them."""
    with _open(file) as (container, stream):
        spans = (_span(packet) for packet in container.demux(stream) if packet.pts is not None)
        return any(start - end > PRIMING for (_, end), (start, _) in pairwise(spans))


def decode(file: RawIOBase, part: AudioPart) -> Iterator[Block]:
    with _open(file) as (container, stream):
        track, played = _Track(container, stream), 0.0
        frames = on_time(track.frames(), container) if track.kind in TIMED else track.frames()
        for block in _gathered(frames):
            played += len(block.channels) / block.rate
            yield block
        track.check_complete(part, played)


@contextmanager
def _open(file: RawIOBase) -> Iterator[tuple[InputContainer, av.AudioStream]]:
    """With the default track, or else the first."""
    try:
        with av.open(file, "r", **LENIENT) as container:
            streams = [
                s
                for s in container.streams.audio
                if s.codec_context and s.codec_context.sample_rate
            ]
            if not streams:
                raise BadAudioError("it holds no readable sound; convert it to WAV or FLAC")
            yield container, max(streams, key=lambda s: bool(s.disposition & Disposition.default))
    except av.FFmpegError:
        raise BadAudioError("it is damaged, truncated or not audio; copy it again") from None


class _Track:
    """An audio track as it is decoded, and how far it has got."""

    def __init__(self, container: InputContainer, stream: av.AudioStream) -> None:
        self._container, self._stream = container, stream
        self.kind = format_of(container)
        self._end = self._file_end = 0.0  # the latest time in this track, and in any
        self._lost = 0.0  # the seconds that could not be decoded
        self._longest_gap = 0.0

    def check_complete(self, part: AudioPart, played: float) -> None:
        """After the last frame, compare with whatever the file says of its length."""
        stream, duration = self._stream, self._container.duration
        check_length(played, played / part.share if part.share else MAX_SHORTFALL)
        check_length(played, part.samples / stream.codec_context.sample_rate)
        if self.kind in TRACK_LENGTH and stream.duration and stream.time_base:
            found = self._end - start_of(stream) if self.kind in TIMED else played
            check_length(max(found, 0.0), float(stream.duration * stream.time_base))
        elif self.kind in FILE_LENGTH and duration and not stream.duration:  # else it is a guess
            # Subtitles and slides may reach far beyond a cut.
            found = self._end if part.is_broken else self._file_end
            check_length(found, duration / av.time_base)
        elif part.is_broken:
            raise BadAudioError(BREAKS_OFF)
        if (self._lost and not played) or (part.is_broken and self._longest_gap >= MAX_SHORTFALL):
            raise BadAudioError(DAMAGED)

    def frames(self) -> Iterator[DecodedFrame]:
        def form(frame: av.AudioFrame) -> tuple[str, str, int]:
            return frame.format.name, frame.layout.name, frame.sample_rate

        for (_, _, rate), run in groupby(self._decoded(), form):
            converter = av.AudioResampler("flt")
            for frame in run:
                for floats in converter.resample(frame):
                    channels = floats.to_ndarray().reshape(-1, frame.layout.nb_channels)
                    yield DecodedFrame(channels.astype(np.float32), rate, frame.time)

    def _decoded(self) -> Iterator[av.AudioFrame]:
        """A packet that cannot be decoded, such as a stray tag, is passed over."""
        for packet in self._container.demux():
            start, end = _span(packet)
            self._file_end = max(self._file_end, end)
            if packet.stream_index != self._stream.index:
                continue
            if self._end:
                self._longest_gap = max(self._longest_gap, start - self._end)
            self._end = max(self._end, end)
            try:
                yield from self._stream.decode(packet)
            except av.FFmpegError:
                self._lost += end - start or MAX_SHORTFALL / 10
                if self._lost >= MAX_SHORTFALL:
                    raise BadAudioError(DAMAGED) from None


def _span(packet: av.Packet) -> tuple[float, float]:
    first, unit = packet.pts or 0, float(packet.time_base or 0)
    return first * unit, (first + (packet.duration or 0)) * unit


def _gathered(frames: Iterable[DecodedFrame]) -> Iterator[Block]:
    """Blocks of `BLOCK_SIZE`, but for the last before a change of rate or channels."""
    for (rate, _), run in groupby(frames, lambda frame: (frame.rate, frame.channels.shape[1])):
        waiting, count = [], 0
        for frame in run:
            waiting.append(frame.channels)
            count += len(frame.channels)
            while count >= BLOCK_SIZE:
                full, rest = np.split(np.concatenate(waiting), [BLOCK_SIZE])
                waiting, count = [rest], len(rest)
                yield checked_block(full, rate)
        if count:
            yield checked_block(np.concatenate(waiting), rate)
