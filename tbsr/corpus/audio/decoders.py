"""Audio files as samples. libsndfile reads what it can, and FFmpeg (through PyAV) the rest."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO

from soundfile import LibsndfileError, SoundFile

from tbsr.corpus.audio.headers import find_parts
from tbsr.corpus.audio.parts import AudioPart, PartFile
from tbsr.corpus.audio.samples import (
    BLOCK_SIZE,
    DAMAGED,
    BadAudioError,
    Block,
    check_length,
    checked_block,
)

#: libsndfile gives a length of this or more when it has found none.
UNKNOWN_LENGTH = 1 << 48


def examine(file: BinaryIO) -> list[AudioPart]:
    """The parts of a file, each with what decides its decoder."""
    return [part._replace(needs_ffmpeg=_needs_ffmpeg(file, part)) for part in find_parts(file)]


def _needs_ffmpeg(file: BinaryIO, part: AudioPart) -> bool:
    """libsndfile closes up the dropouts of an Ogg file."""
    if part.is_broken or PartFile(file, part).read(4) != b"OggS":
        return part.needs_ffmpeg
    from tbsr.corpus.audio import containers

    return containers.has_gaps(PartFile(file, part))


def open_seekable(file: BinaryIO, part: AudioPart) -> SoundFile | None:
    """The part under libsndfile, if that can read it and knows its exact length."""
    if part.needs_ffmpeg:
        return None
    try:
        sound = SoundFile(PartFile(file, part))
    except LibsndfileError:
        return None
    if sound.format == "MP3" or not 0 < sound.frames < UNKNOWN_LENGTH or not _can_seek(sound):
        sound.close()
        return None
    promised = max(part.samples, sound.frames / part.share if part.share else 0)
    check_length(sound.frames / sound.samplerate, promised / sound.samplerate)
    return sound


def _can_seek(sound: SoundFile) -> bool:
    """A FLAC file's length is only its header's word, so the end may not be there."""
    try:
        if sound.format == "FLAC":
            sound.seek(sound.frames - 1)
    except LibsndfileError:
        return False
    return sound.seekable()


def read_span(sound: SoundFile, start: int, stop: int) -> Iterator[Block]:
    """These samples of a seekable file."""
    try:
        sound.seek(start)
        for first in range(start, stop, BLOCK_SIZE):
            wanted = min(BLOCK_SIZE, stop - first)
            channels = sound.read(wanted, dtype="float32", always_2d=True)
            if len(channels) < wanted:
                check_length((first + len(channels)) / sound.samplerate, stop / sound.samplerate)
            yield checked_block(channels, sound.samplerate)
    except LibsndfileError:
        raise BadAudioError(DAMAGED) from None


def read_whole(file: BinaryIO, parts: Sequence[AudioPart]) -> Iterator[Block]:
    """All the samples of any file."""
    for part in parts:
        if (sound := open_seekable(file, part)) is not None:
            with sound:
                yield from read_span(sound, 0, sound.frames)
        else:
            from tbsr.corpus.audio import containers

            yield from containers.decode(PartFile(file, part), part)


def read_format(file: BinaryIO, part: AudioPart) -> tuple[int, int]:
    """The sampling rate and the number of channels."""
    if (sound := open_seekable(file, part)) is not None:
        with sound:
            return sound.samplerate, sound.channels
    from tbsr.corpus.audio import containers

    return containers.read_format(PartFile(file, part))
