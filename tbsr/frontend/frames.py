"""A stream of frames for many utterances, and what is done to neighbouring frames."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tbsr.runtime.arrays import Bools, Floats, Ints, offsets_of

FRAMES_PER_SECOND = 100


class Frames(NamedTuple):
    """Utterances laid end to end."""

    values: Floats  # (frames, dimensions)
    offsets: Ints  # (utterances + 1,)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def of(self, utterance: int, part: slice = slice(None)) -> Floats:
        return self.values[self.rows(utterance)][part]

    def each(self) -> Iterator[Floats]:
        return map(self.of, range(len(self.offsets) - 1))

    def rows(self, utterance: int) -> slice:
        """The rows of `values` that an utterance takes up."""
        return slice(self.offsets[utterance], self.offsets[utterance + 1])


class StoredFrames(NamedTuple):
    """Frames too many for memory. Each access maps their file afresh, so no page of it stays."""

    path: Path
    offsets: Ints

    def create(self, width: int) -> None:
        self.path.parent.mkdir(exist_ok=True)
        np.lib.format.open_memmap(self.path, "w+", np.float16, (int(self.offsets[-1]), width))

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def width(self) -> int:
        return np.load(self.path, "r").shape[1]

    def of(self, utterance: int, part: slice = slice(None)) -> Floats:
        rows = slice(*self.offsets[utterance : utterance + 2])
        return np.array(np.load(self.path, "r")[rows][part], np.float32)

    def write(self, utterance: int, frames: Floats) -> None:
        """Not through a map, on which a full disk would kill the process."""
        frames = frames.astype(np.float16)
        start = np.load(self.path, "r").offset + int(self.offsets[utterance]) * frames[0].nbytes
        with self.path.open("r+b") as file:
            file.seek(start)
            file.write(frames.tobytes())


class Subset:
    """Frames in which all but the chosen utterances are empty."""

    def __init__(self, whole: "Stream", chosen: Bools) -> None:
        self.whole, self.chosen = whole, chosen
        self.width: int = whole.width
        self.lengths: Ints = whole.lengths * chosen
        self.offsets = offsets_of(self.lengths)

    def of(self, utterance: int, part: slice = slice(None)) -> Floats:
        return self.whole.of(utterance, part if self.chosen[utterance] else slice(0))


class Mapped:
    """Another stream, with a function applied to each utterance when it is asked for."""

    def __init__(self, source: "Stream", function: Callable[[Floats], Floats], width: int) -> None:
        self.source, self.function, self.width = source, function, width
        self.lengths: Ints = source.lengths
        self.offsets: Ints = source.offsets

    def of(self, utterance: int, part: slice = slice(None)) -> Floats:
        return self.function(self.source.of(utterance, part)).astype(np.float32)


Stream = Frames | StoredFrames | Subset | Mapped


def join(utterances: Iterable[Floats], lengths: Sequence[int] | Ints, dimensions: int) -> Frames:
    """Lay utterances end to end as they come, without ever holding a second copy."""
    offsets = offsets_of(lengths)
    frames = Frames(np.empty((offsets[-1], dimensions), np.float32), offsets)
    for index, values in enumerate(utterances):
        frames.of(index)[:] = values
    return frames


def splice(values: Floats, context: int) -> Floats:
    """Each frame beside `context` neighbours on either side: (T, D) to (T, (2 context + 1) D)."""
    count, dimensions = values.shape
    window = np.arange(count)[:, None] + np.arange(-context, context + 1)
    return values.take(window, axis=0, mode="clip").reshape(count, window.shape[1] * dimensions)


def with_deltas(values: Floats) -> Floats:
    """Append the first and second regression coefficients over five frames: (T, D) to (T, 3 D)."""
    slope = np.arange(-2, 3) / 10
    taps = np.stack([np.eye(9)[4], np.pad(slope, 2), np.convolve(slope, slope)], axis=1)
    return splice(values, 4) @ np.kron(taps, np.eye(values.shape[1])).astype(np.float32)
