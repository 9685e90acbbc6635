"""What the numerical code shares: the kernel decorator, ragged arrays and their storage."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from tbsr.errors import FileError
from tbsr.runtime.kernel_cache import cached

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])
Record = TypeVar("Record", bound=NamedTuple)

#: The cost of the impossible. It is finite, since kernels are compiled to assume that, and
#: float32 can still add many of them.
HUGE = np.float32(1e30)

#: In a kernel, `int` leaves a narrow integer narrow, but a list's tuples must be of one type.
int64 = cast(Callable[[Any], int], np.int64)

#: No approximate division: only a loop's vector form has it, and addresses decide which form runs.
FAST_MATH = "nnan", "ninf", "nsz", "contract", "reassoc"

#: Windows can neither move nor delete a folder while a file in it is mapped.
CAN_MAP = sys.platform != "win32"
#: In bytes. A smaller file is not worth one of the 256 that macOS lets a process have open.
SMALLEST_MAP = 2**20


def kernel(function: Function, **options: Any) -> Function:
    """Compile a serial function that releases the GIL and is cached on disk."""
    compiler = numba.njit(nogil=True, fastmath=set(FAST_MATH), error_model="numpy", **options)
    return cast(Function, cached(compiler(function)))


def leaf(function: Function) -> Function:
    """A small kernel that others call in their inner loops.

    Once it is inlined, numba can drop the atomic counting of references to its arrays.
    """
    return kernel(function, forceinline=True)


@leaf
def first_at_least(values: Ints, start: int, stop: int, wanted: int) -> int:
    """Its place among the rising ``values[start:stop]``, or `stop`. No branch is mispredicted."""
    place, size = int64(start), stop - start
    while size > 1:
        half = size >> 1
        place += half if values[place + half - 1] < wanted else 0
        size -= half
    return place + (size == 1 and values[place] < wanted)


def offsets_of(lengths: Sequence[int] | Ints) -> Ints:
    """Where runs of these lengths start when laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges ``start : start + length``, laid end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def group_by(labels: Ints, count: int) -> tuple[Ints, Ints]:
    """Sort by label: ``order[offsets[k] : offsets[k + 1]]`` are the rising positions of label k."""
    order = np.argsort(labels.astype(np.min_scalar_type(count)), kind="stable")
    return order, offsets_of(np.bincount(labels, minlength=count))


def save(folder: Path, record: NamedTuple) -> None:
    """Write a tuple of arrays as a folder of ``.npy`` files, one a field."""
    folder.mkdir(parents=True)
    for name, array in zip(record._fields, record, strict=True):
        with (folder / f"{name}.npy").open("wb") as file:
            # Given the file itself, NumPy loses its last bytes to a full disk in silence.
            np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)


def save_packed(path: Path, record: NamedTuple) -> None:
    """Write a small tuple of arrays as one ``.npz`` file."""
    np.savez(path, **record._asdict())


def load_packed(path: Path, kind: type[Record]) -> Record:
    with np.load(path) as packed:
        return kind._make(packed[name] for name in kind._fields)


def load(folder: Path, kind: type[Record], mapped: bool = CAN_MAP) -> Record:
    """What `save` wrote. A large array is memory-mapped, and so keeps a file open while it lives.

    Copy-on-write maps look writable to numba, so one compilation serves loaded and fresh arrays.
    """

    def read(path: Path) -> NDArray[Any]:
        large = mapped and path.stat().st_size >= SMALLEST_MAP
        try:
            return np.asarray(np.load(path, mmap_mode="c" if large else None))
        except ValueError:
            raise FileError(path, None, "this is no plain array; get another copy") from None

    return kind._make(read(folder / f"{name}.npy") for name in kind._fields)
