"""A container's clock: putting decoded frames at the times at which a player would play them."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition

from tbsr.corpus.audio.samples import BLOCK_SIZE, BadAudioError, Samples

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


class DecodedFrame(NamedTuple):
    channels: Samples  # (time, channel)
    rate: int
    time: float | None  # seconds, by the container's clock

    @property
    def seconds(self) -> float:
        return len(self.channels) / self.rate


def format_of(container: InputContainer) -> str:
    return container.format.name.split(",")[0]


def start_of(stream: av.stream.Stream) -> float:
    return float((stream.start_time or 0) * (stream.time_base or 0))


def _origin(container: InputContainer, first_sound: float) -> float:
    """The time by the container's clock at which a player shows 0."""
    pictures = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    tracks = [s for s in (*pictures, *container.streams.audio) if s.start_time is not None]
    earliest = min(map(start_of, tracks), default=first_sound)
    origin = 0.0 if format_of(container) in FROM_ZERO and earliest <= LATEST_START else earliest
    if first_sound < origin == 0 and format_of(container) in FROM_ZERO:
        return origin  # priming, which older versions of FFmpeg leave in
    return first_sound if not pictures and abs(first_sound - origin) < PRIMING else origin


def on_time(frames: Iterable[DecodedFrame], container: InputContainer) -> Iterator[DecodedFrame]:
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
    if format_of(container) in BROADCAST:
        return LONGEST_BROADCAST_GAP
    is_stated = format_of(container) in FILE_LENGTH and not container.streams.audio[0].duration
    return container.duration / av.time_base if is_stated and container.duration else np.inf


def _with_following(frames: Iterable[DecodedFrame]) -> Iterator[deque[DecodedFrame]]:
    frames = iter(frames)
    coming = deque(islice(frames, WITNESSES))
    while coming:
        yield coming
        coming.popleft()
        coming.extend(islice(frames, 1))


def _jump(coming: deque[DecodedFrame], clock: float) -> float:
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


def _silence(like: DecodedFrame, seconds: float) -> Iterator[DecodedFrame]:
    for left in range(round(seconds * like.rate), 0, -BLOCK_SIZE):
        shape = min(left, BLOCK_SIZE), like.channels.shape[1]
        yield like._replace(channels=np.zeros(shape, np.float32))
