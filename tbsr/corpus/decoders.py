"""Audio files as samples. libsndfile reads what it can, and FFmpeg (through PyAV) the rest.

Both take a truncated file for a shorter one, so lengths are checked against the file's header.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
from numpy.typing import NDArray
from soundfile import LibsndfileError, SoundFile

if TYPE_CHECKING:
    from av import AudioStream
    from av.container import InputContainer

Samples = NDArray[np.float32]

#: A length of this or more in a header only says that the writer could not know it.
UNKNOWN_LENGTH = 0x7F000000
SPHERE_HEADER_SIZE = 1024
SPHERE_LENGTH = re.compile(rb"NIST_1A\n.*?\nsample_count -i (\d+)", re.DOTALL)
#: What libsndfile logs when a file ends among its samples, or inside an Ogg page.
SHORT_CHUNK = re.compile(r"(?:data|SSND|Data Size|riff|Riff size) +: (\d+) \(should be (\d+)")
SHORT_PAGE = re.compile(r"lacks an end-of-stream bit\.\nOgg ?: Junk")
#: The seconds of a lossy file's stated length that may be the codec's padding.
PADDING = 0.25
#: FFmpeg's frames are gathered into blocks this long, since shorten's own are tiny.
FFMPEG_BLOCK_SIZE = 1 << 15
BLOCK_SIZE = 1 << 19
#: Far above any integer format's range, and low enough for a square to fit float32.
LOUDEST = 1e12
DAMAGED = "it is damaged or truncated; copy it again"


class BadAudioError(Exception):
    """What is wrong with a recording, and the cure, for a caller that knows its name."""


def open_seekable(file: BinaryIO) -> SoundFile | None:
    """The file under libsndfile, if that can read it and knows its exact length.

    It only guesses at the length of some MP3 files, and then stops reading there.
    """
    promised = _sphere_length(file)
    try:
        sound = SoundFile(file)
    except LibsndfileError:
        return None
    if sound.format == "MP3" or not 0 < sound.frames < UNKNOWN_LENGTH:
        sound.close()
        return None
    _check_length(sound.frames, promised)
    for stated, found in SHORT_CHUNK.findall(sound.extra_info):
        _check_length(int(found), int(stated))
    if SHORT_PAGE.search(sound.extra_info):
        raise BadAudioError(DAMAGED)
    return sound


def read_part(sound: SoundFile, start: int, stop: int) -> Iterator[Samples]:
    """These samples of a seekable file, mixed down, a block at a time."""
    try:
        sound.seek(start)
        for first in range(start, stop, BLOCK_SIZE):
            wanted = min(BLOCK_SIZE, stop - first)
            channels = sound.read(wanted, dtype="float32", always_2d=True)
            if len(channels) < wanted:
                _check_length(first + len(channels), stop)
            yield mix(channels)
    except LibsndfileError:
        raise BadAudioError(DAMAGED) from None


@contextmanager
def read_whole(file: BinaryIO) -> Iterator[tuple[Iterator[Samples], int]]:
    """All the samples of any file, as `read_part` gives them, and their rate."""
    if (sound := open_seekable(file)) is not None:
        with sound:
            yield read_part(sound, 0, sound.frames), sound.samplerate
    else:
        promised = _sphere_length(file)
        with _open_ffmpeg(file) as (container, stream):
            yield _decode(container, stream, promised or _stated_length(stream)), stream.cctx.rate


def _decode(container: "InputContainer", stream: "AudioStream", promised: int) -> Iterator[Samples]:
    import av

    codec = stream.cctx
    converter = av.AudioResampler("fltp", codec.layout, codec.rate, frame_size=FFMPEG_BLOCK_SIZE)
    found = 0
    for frame in chain(container.decode(stream), [None]):  # None flushes the last block
        for block in converter.resample(frame):
            found += block.samples
            yield mix(block.to_ndarray().T)
    _check_length(found, promised)


def read_rate(file: BinaryIO) -> int:
    """The sampling rate of any file."""
    if (sound := open_seekable(file)) is not None:
        with sound:
            return sound.samplerate
    with _open_ffmpeg(file) as (_, stream):
        return stream.cctx.rate


@contextmanager
def _open_ffmpeg(file: BinaryIO) -> Iterator[tuple["InputContainer", "AudioStream"]]:
    import av

    file.seek(0)
    try:
        with av.open(file, "r") as container:
            streams = [s for s in container.streams.audio if s.cctx and s.cctx.rate]
            if not streams:
                raise BadAudioError("it holds no readable sound; convert it to WAV or FLAC")
            yield container, streams[0]
    except av.FFmpegError:
        raise BadAudioError("it is damaged, truncated or not audio; copy it again") from None


def _stated_length(stream: "AudioStream") -> int:
    """The fewest samples that an M4A or MP3 file's header allows, or 0 if it gives no length.

    An MP3 file has such a header if it has a start time. Other durations are estimates.
    """
    name = stream.container.format.name
    exact = "m4a" in name or (name == "mp3" and stream.start_time)
    if not (exact and stream.duration and stream.time_base):
        return 0
    return int((stream.duration * stream.time_base - PADDING) * stream.cctx.rate)


def _sphere_length(file: BinaryIO) -> int:
    """The samples that a SPHERE header promises, or 0 for any other file."""
    file.seek(0)
    head = file.read(SPHERE_HEADER_SIZE)
    file.seek(0)
    if not head:
        raise BadAudioError("it is empty; copy it again")
    match = SPHERE_LENGTH.match(head)
    return int(match[1]) if match else 0


def _check_length(found: int, promised: int) -> None:
    if found < promised < UNKNOWN_LENGTH:
        raise BadAudioError(f"it is truncated to {100 * found // promised}%; copy it again")


def mix(channels: NDArray[np.number]) -> Samples:
    """From shape (time, channel) to (time,)."""
    if not np.abs(channels).max(initial=0) < LOUDEST:
        raise BadAudioError(
            "some of its samples are absurd, or not finite numbers; export it again"
        )
    count = channels.shape[1]
    return np.einsum("tc,c->t", channels, np.full(count, 1 / count, np.float32))
