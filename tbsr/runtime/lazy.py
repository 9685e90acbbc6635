"""Sequences of arrays that are not all in memory at once, for recordings of any length."""

import threading
import weakref
from collections.abc import Callable, Sequence
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

import numpy as np

from tbsr.runtime.arrays import Floats

Item = TypeVar("Item")

#: A spool moves to a temporary file at this many bytes.
IN_MEMORY = 4 * 2**20


class Computed(Sequence[Item]):
    """``function(n)`` for each n below `count`, computed afresh whenever it is asked for."""

    def __init__(self, function: Callable[[int], Item], count: int) -> None:
        self._function, self._numbers = function, range(count)

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, number: Any) -> Any:
        return self._function(self._numbers[number])


class Spool(Sequence[Floats]):
    """Arrays that any thread may add to or read. They are stored as `kind`, and read as float32."""

    def __init__(self, kind: type[np.floating] = np.float32) -> None:
        self._kind = kind
        self._file, self._lock = SpooledTemporaryFile(IN_MEMORY), threading.Lock()  # noqa: SIM115
        self._places: list[tuple[int, tuple[int, ...]]] = []
        weakref.finalize(self, self._file.close)

    def add(self, array: Floats) -> int:
        """The number under which it can be read."""
        with self._lock:
            self._places.append((self._file.seek(0, 2), array.shape))
            self._file.write(array.astype(self._kind).tobytes())
            return len(self._places) - 1

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, number: Any) -> Any:
        start, shape = self._places[number]
        array = np.empty(shape, self._kind)
        with self._lock:
            self._file.seek(start)
            self._file.readinto(array.reshape(-1).data)
        return array.astype(np.float32, copy=False)
