"""The sound of whatever FFmpeg can open, at the times at which a player would play it."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import RawIOBase
from itertools import groupby, islice, pairwise
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from tbsr.corpus.audio.headers import Part
from tbsr.corpus.audio.samples import (
    BLOCK_SIZE,
    BREAKS_OFF,
    DAMAGED,
    MAX_SHORTFALL,
    BadAudioError,
    Block,
    Samples,
    check_length,
    checked_block,
)

#: Formats whose clock starts at 0, when their tracks may not.
FROM_ZERO = {"mov", "matroska"}
#: Formats whose clock may start anywhere, and start afresh on the way.
BROADCAST = {"mpegts", "mpeg"}
#: All formats that store times. FFmpeg makes them up for the others.
TIMED = FROM_ZERO | BROADCAST | {"asf", "avi", "flv", "mxf", "nut", "ogg"}
#: Formats that store the length of each track, and those that store the longest one's.
TRACK_LENGTH, FILE_LENGTH = {"mov", "flac", "wv", "ape", "tta"}, {"matroska", "flv"}

#: Sound with no picture that starts within this many seconds is only late by its codec's priming.
PRIMING = 0.1
#: A file whose every track starts later than this many seconds was cut from a live stream.
LATEST_START = 60.0
#: Times may be off by this many seconds from rounding alone.
ROUNDING = 0.015
#: A jump in time is real if this many frames in a row agree on it. Live recordings jitter.
WITNESSES = 8
#: Time that goes back by more seconds than this has started afresh.
LONGEST_OVERLAP = 2.0
#: So has a broadcast's, if it leaps by more than this.
LONGEST_BROADCAST_GAP = 60.0
#: The most seconds of silence that a file's gaps may add up to.
MOST_SILENCE = 3600.0
#: Before version 19, PyAV refuses a tag that is not UTF-8 unless it is told otherwise.
LENIENT: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)


class _Frame(NamedTuple):
    channels: Samples  # (time, channel)
    rate: int
    time: float | None  # seconds, by the container's clock

    @property
    def seconds(self) -> float:
        return len(self.channels) / self.rate


def read_format(file: RawIOBase) -> tuple[int, int]:
    """The rate and the number of channels with which the sound begins."""
    with _open(file) as (_, stream):
        return stream.codec_context.sample_rate, stream.codec_context.layout.nb_channels


def has_gaps(file: RawIOBase) -> bool:
    """Whether the times of its packets leap, which is found without decoding them."""
    with _open(file) as (container, stream):
        spans = (_span(packet) for packet in container.demux(stream) if packet.pts is not None)
        return any(start - end > PRIMING for (_, end), (start, _) in pairwise(spans))


def decode(file: RawIOBase, part: Part) -> Iterator[Block]:
    with _open(file) as (container, stream):
        track, played = _Track(container, stream), 0.0
        frames = _on_time(track.frames(), container) if track.kind in TIMED else track.frames()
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
        self.kind = _kind(container)
        self._end = self._file_end = 0.0  # the latest time in this track, and in any
        self._lost = 0.0  # the seconds that could not be decoded
        self._longest_gap = 0.0

    def check_complete(self, part: Part, played: float) -> None:
        """After the last frame, compare with whatever the file says of its length."""
        stream, duration = self._stream, self._container.duration
        check_length(played, played / part.share if part.share else MAX_SHORTFALL)
        check_length(played, part.samples / stream.codec_context.sample_rate)
        if self.kind in TRACK_LENGTH and stream.duration and stream.time_base:
            found = self._end - _start(stream) if self.kind in TIMED else played
            check_length(max(found, 0.0), float(stream.duration * stream.time_base))
        elif self.kind in FILE_LENGTH and duration and not stream.duration:  # else it is a guess
            # Subtitles and slides may reach far beyond a cut.
            found = self._end if part.is_broken else self._file_end
            check_length(found, duration / av.time_base)
        elif part.is_broken:
            raise BadAudioError(BREAKS_OFF)
        if (self._lost and not played) or (part.is_broken and self._longest_gap >= MAX_SHORTFALL):
            raise BadAudioError(DAMAGED)

    def frames(self) -> Iterator[_Frame]:
        def form(frame: av.AudioFrame) -> tuple[str, str, int]:
            return frame.format.name, frame.layout.name, frame.sample_rate

        for (_, _, rate), run in groupby(self._decoded(), form):
            converter = av.AudioResampler("flt")
            for frame in run:
                for floats in converter.resample(frame):
                    channels = floats.to_ndarray().reshape(-1, frame.layout.nb_channels)
                    yield _Frame(channels.astype(np.float32), rate, frame.time)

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


def _kind(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def _span(packet: av.Packet) -> tuple[float, float]:
    first, unit = packet.pts or 0, float(packet.time_base or 0)
    return first * unit, (first + (packet.duration or 0)) * unit


def _start(stream: av.stream.Stream) -> float:
    return float((stream.start_time or 0) * (stream.time_base or 0))


def _origin(container: InputContainer, first_sound: float) -> float:
    """The time by the container's clock at which a player shows 0."""
    pictures = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    tracks = [s for s in (*pictures, *container.streams.audio) if s.start_time is not None]
    earliest = min(map(_start, tracks), default=first_sound)
    origin = 0.0 if _kind(container) in FROM_ZERO and earliest <= LATEST_START else earliest
    if first_sound < origin == 0 and _kind(container) in FROM_ZERO:
        return origin  # priming, which older versions of FFmpeg leave in
    return first_sound if not pictures and abs(first_sound - origin) < PRIMING else origin


def _on_time(frames: Iterable[_Frame], container: InputContainer) -> Iterator[_Frame]:
    """The frames with silence in their gaps, and without what they overlap."""
    origin = clock = None  # the container's time at the start, and after the frames so far
    silence = overlap = 0.0
    longest_gap = _longest_gap(container)
    for coming in _with_following(frames):
        frame = coming[0]
        if origin is None or clock is None:
            origin = clock = _origin(container, frame.time or 0.0)
        jump = _jump(coming, clock)
        clock += jump + frame.seconds
        if 0 < jump <= longest_gap:
            silence += jump
            if silence > MOST_SILENCE:
                raise BadAudioError("its times leave over an hour of gaps; convert it to WAV")
            yield from _silence(frame, jump)
        elif -LONGEST_OVERLAP <= jump < 0 and not 0 <= clock - frame.seconds - origin < ROUNDING:
            overlap -= jump
        repeated = min(round(overlap * frame.rate), len(frame.channels))
        overlap -= repeated / frame.rate
        yield frame._replace(channels=frame.channels[repeated:]) if repeated else frame


def _longest_gap(container: InputContainer) -> float:
    """Any greater leap in time is a fault of the clock."""
    if _kind(container) in BROADCAST:
        return LONGEST_BROADCAST_GAP
    is_stated = _kind(container) in FILE_LENGTH and not container.streams.audio[0].duration
    return container.duration / av.time_base if is_stated and container.duration else np.inf


def _with_following(frames: Iterable[_Frame]) -> Iterator[deque[_Frame]]:
    frames = iter(frames)
    coming = deque(islice(frames, WITNESSES))
    while coming:
        yield coming
        coming.popleft()
        coming.extend(islice(frames, 1))


def _jump(coming: deque[_Frame], clock: float) -> float:
    """The seconds by which all these frames come later than the clock, or all earlier."""
    delays: list[float] = []
    # The last few frames can vouch for neither a slight jump nor a huge one.
    least, most = (ROUNDING, np.inf) if len(coming) == WITNESSES else (PRIMING, MOST_SILENCE)
    for frame in coming:
        delay = 0.0 if frame.time is None else frame.time - clock
        if not least < abs(delay) < most or (delays and delay * delays[0] < 0):
            return 0.0
        delays.append(delay)
        clock += frame.seconds
    return min(delays, key=abs)


def _silence(like: _Frame, seconds: float) -> Iterator[_Frame]:
    for left in range(round(seconds * like.rate), 0, -BLOCK_SIZE):
        shape = min(left, BLOCK_SIZE), like.channels.shape[1]
        yield like._replace(channels=np.zeros(shape, np.float32))


def _gathered(frames: Iterable[_Frame]) -> Iterator[Block]:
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
