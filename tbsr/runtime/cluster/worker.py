"""What happens in a worker's process: a batch of items goes through a map's function."""

import os
import pickle
import platform
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from xxhash import xxh3_64

from tbsr.errors import TbsrError
from tbsr.runtime.cluster.packing import Place, pack
from tbsr.runtime.parallel import serial_blas

SAME_SOFTWARE = "start the workers afresh, from the same environment as this command"

_loading = threading.Lock()
_turn = threading.Condition()
_folders: list[Path] = []  # the working directory of each batch that is running


class Outcome(NamedTuple):
    results: list[Any]  # up to any error
    error: Exception | None
    seconds: float


@cache
def software() -> str:
    """What must be the same on every node, as it was when this process first looked."""
    digest, package = xxh3_64(), Path(__file__).parents[2]
    for path in sorted(package.rglob("[!.]*.py")):
        digest.update(path.read_bytes())
    return (
        f"tbsr source {digest.hexdigest()[:8]}, Python 3.{sys.version_info.minor}, "
        f"NumPy {np.__version__} and numba {numba.__version__}"
    )


def run_batch(wanted: str, folder: Path, function: Place, items: Place | bytes) -> bytes:
    """The packed `Outcome`. Any worker may be new, so each batch checks the one that it is on."""
    results, start = [], time.perf_counter()
    try:
        if software() != wanted:
            problem = f"a worker on {platform.node()} has {software()}, and not {wanted}"
            raise TbsrError(f"{problem}; {SAME_SOFTWARE}")
        with _loading:
            _cap_blas()
            apply = _load_function(function)
        batch = _load(items)
        with _inside(folder if os.access(folder, os.X_OK) else function.path.parent):
            start = time.perf_counter()
            for item in batch:
                results.append(apply(item))
    except Exception as error:
        error.add_note(f"On the worker on {platform.node()}:\n{traceback.format_exc()}")
        return pack(Outcome(results, error, time.perf_counter() - start))
    return pack(Outcome(results, None, time.perf_counter() - start))


def forget() -> None:
    """Let go of the functions, and so of the files that they have mapped."""
    _load_function.cache_clear()


def _load(packed: Place | bytes) -> Any:
    try:
        return pickle.loads(packed.open() if isinstance(packed, Place) else packed)
    except (FileNotFoundError, PermissionError) as error:
        raise TbsrError(
            f"a worker on {platform.node()} cannot see {error.filename} ({error.strerror}); "
            "put --exp on a file system that every node has at the same path"
        ) from None


_load_function = lru_cache(maxsize=4)(_load)


@cache
def _cap_blas() -> None:
    """For good, since finding the libraries again would take longer than many a batch."""
    serial_blas.__enter__()


@contextmanager
def _inside(folder: Path) -> Iterator[None]:
    """A process has one working directory, so the batches of runs that differ in it take turns."""
    with _turn:
        _turn.wait_for(lambda: set(_folders) <= {folder})
        os.chdir(folder)
        _folders.append(folder)
    try:
        yield
    finally:
        with _turn:
            _folders.remove(folder)
            _turn.notify_all()
