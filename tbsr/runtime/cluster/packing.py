"""Pickles whose large arrays lie in shared files, to be memory-mapped by whoever loads them.

An array keeps its strides and whether it is writable. Those decide which compiled code it meets,
and so the last bits of a result. Pickle's out-of-band buffers, joblib and distributed all change
the strides of a slice such as ``a[:, :5]``, so arrays are reduced here; cloudpickle does the rest.
"""

import mmap
import shutil
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple
from uuid import uuid4

import cloudpickle
import numpy as np
from numba.extending import is_jitted
from numpy.lib.array_utils import byte_bounds
from xxhash import xxh3_128_digest

#: From this many bytes on, data goes by file and not through the scheduler.
LARGE = 2**20
#: A file is deleted when so many maps in a row have had no use for it.
RECENT_MAPS = 4


class Call:
    """This is unpickled as ``function(*arguments)``."""

    def __init__(self, function: Callable[..., Any], *arguments: Any) -> None:
        self._call = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._call


class Place(NamedTuple):
    """Some bytes of a file."""

    path: Path
    offset: int
    size: int

    def open(self) -> Any:
        """Copy-on-write, so that the file never changes."""
        return np.memmap(self.path, np.uint8, "c", self.offset, self.size)


class Store:
    """Where each content lies, by its digest. Content that maps share is written once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._places: dict[bytes, Place] = {}
        self._running: list[Packer] = []
        self._recent: deque[set[bytes]] = deque(maxlen=RECENT_MAPS)

    @contextmanager
    def packer(self) -> Iterator["Packer"]:
        """For one map. Its files last at least as long as this context."""
        self._running.append(packer := Packer(self))
        try:
            yield packer
        finally:
            self._running.remove(packer)
            self._recent.append(packer.used)
            wanted = set().union(*self._recent, *(running.used for running in self._running))
            for digest in self._places.keys() - wanted:
                if (path := self._places.pop(digest).path).parent == self.folder:
                    path.unlink(missing_ok=True)

    def put(self, content: Any, origin: Place | None) -> tuple[bytes, Place]:
        """Content that was mapped from `origin` needs no copy, if it is still the same as there."""
        digest = xxh3_128_digest(content)
        if digest not in self._places:
            self._places[digest] = (
                origin if origin and _holds(origin, digest) else self._write(content)
            )
        return digest, self._places[digest]

    def _write(self, content: Any) -> Place:
        """No name is used twice, so nothing that a node has cached under one can be stale."""
        path = self.folder / uuid4().hex
        return Place(path, 0, path.write_bytes(content))


@contextmanager
def temporary_store(folder: Path) -> Iterator[Store]:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        yield Store(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


class Packer:
    """What one map has put in the store."""

    def __init__(self, store: Store) -> None:
        self.used: set[bytes] = set()
        self._store = store
        self._maps: dict[int, tuple[np.memmap, Call]] = {}  # holding a map keeps its id its own

    def put(self, content: Any, origin: Place | None = None) -> Place:
        digest, place = self._store.put(content, origin)
        self.used.add(digest)
        return place

    def share(self, array: np.ndarray) -> tuple[Call, int] | None:
        """A buffer that holds an array, and the address of its start here; None if it is small."""
        whole = _file_map(array)
        if whole is not None and whole.nbytes >= LARGE:
            if id(whole) not in self._maps:  # its many views are to share one buffer
                origin = Place(Path(str(whole.filename)), whole.offset, whole.nbytes)
                self._maps[id(whole)] = whole, Call(Place.open, self.put(_memory(whole), origin))
            return self._maps[id(whole)][1], whole.ctypes.data
        if array.nbytes >= LARGE:
            memory = _memory(array)
            return Call(Place.open, self.put(memory)), memory.ctypes.data
        return None


def pack(value: object, packer: Packer | None = None) -> bytes:
    """What `pickle.loads` makes a copy from. With no packer, it refers to no file."""
    file = BytesIO()
    _Pickler(file, packer).dump(value)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    def __init__(self, file: BytesIO, packer: Packer | None) -> None:
        super().__init__(file, protocol=5)
        self._packer = packer

    def reducer_override(self, value: Any) -> Any:
        if type(value) in (np.ndarray, np.memmap) and value.size and not value.dtype.hasobject:
            return self._reduce_array(value)
        if is_jitted(value) and _is_importable(value):
            kernel: Any = value
            return kernel.py_func.__name__  # a copy would be compiled afresh
        return super().reducer_override(value)

    def _reduce_array(self, array: np.ndarray) -> Any:
        buffer: Call | bytearray
        if self._packer and (shared := self._packer.share(array)):
            buffer, start = shared
        elif array.flags.forc and type(array) is np.ndarray:
            return NotImplemented
        else:
            memory = _memory(array)
            buffer, start = bytearray(memory.data), memory.ctypes.data
        layout = array.shape, array.dtype, buffer, array.ctypes.data - start, array.strides
        return _view, (array.flags.writeable, *layout)


def _view(writable: bool, *layout: Any) -> np.ndarray:
    array = np.ndarray(*layout)
    array.flags.writeable = writable
    return array


def _memory(array: np.ndarray) -> np.ndarray:
    """The bytes from an array's lowest address to its highest, gaps and all."""
    low, high = byte_bounds(array)
    interface = {"data": (low, True), "shape": (high - low,), "typestr": "|u1", "version": 3}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))


def _file_map(array: Any) -> np.memmap | None:
    """The whole of the mapped file's array that this is a view of, if any."""
    while isinstance(array.base, np.ndarray):
        array = array.base
    return array if isinstance(array, np.memmap) and isinstance(array.base, mmap.mmap) else None


def _holds(place: Place, digest: bytes) -> bool:
    with suppress(OSError, ValueError):  # the file has gone, or shrunk
        return xxh3_128_digest(place.open()) == digest
    return False


def _is_importable(function: Any) -> bool:
    module, name = function.__module__, function.__name__
    return module != "__main__" and getattr(sys.modules.get(module), name, None) is function
