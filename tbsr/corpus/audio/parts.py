"""One whole audio file within a file that may join several, as a decoder reads it."""

import io
from typing import Any, BinaryIO, NamedTuple


class AudioPart(NamedTuple):
    """One whole audio file, within a file that may join several."""

    start: int  # bytes
    stop: int
    #: Bytes to read in place of those so far into the part: the true size of its samples.
    patch: tuple[int, bytes] = (0, b"")
    #: The share that is there of the bytes that its header promises.
    share: float = 1.0
    #: The samples that its header promises, where the decoders do not tell.
    samples: int = 0
    #: Whether libsndfile could misjudge its length: as with MP3, or WAV of over 4 GB.
    needs_ffmpeg: bool = False
    #: Whether its pages or blocks break off somewhere, so that a gap in its times may be a loss.
    is_broken: bool = False


class PartFile(io.RawIOBase):
    """A part as a file, with its patch. Several may take turns with one open file."""

    def __init__(self, file: BinaryIO, part: AudioPart) -> None:
        self._file, self._part, self._position = file, part, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origin = (0, self._position, self._part.stop - self._part.start)[whence]
        self._position = max(origin + offset, 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        first, (place, patch) = self._position, self._part.patch
        size = min(len(buffer), self._part.stop - self._part.start - first)
        if size <= 0:
            return 0
        self._file.seek(self._part.start + first)
        content = self._file.read(size)
        buffer[: len(content)] = content
        self._position += len(content)
        low, high = max(place, first), min(place + len(patch), self._position)
        if low < high:
            buffer[low - first : high - first] = patch[low - place : high - place]
        return len(content)
