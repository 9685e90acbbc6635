"""numba's cache, made to bear a full disk, a killed process and a read-only installation."""

import atexit
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile

from tbsr.runtime.code_digest import code_digest
from tbsr.runtime.files import digest


@cache
def _stamp(file: str) -> str:
    return code_digest([Path(file)])


class _Files(IndexDataCacheFile):
    def save(self, key: Any, data: Any) -> None:
        """Write the code before the index that names it, under a name of its signature's own.

        numba writes the index first, which a fault leaves naming the code of an older source.
        """
        name = self._data_name(int(digest(key[:2]), 16))
        self._save_data(name, data)
        self._save_index({**self._load_index(), key: name})


class _Cache(FunctionCache):
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        # numba's own stamp misses a change to what a kernel calls in another file.
        stamp = _stamp(function.__code__.co_filename)
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # the next process compiles it again
            super().save_overload(sig, data)


def cached(dispatcher: Any) -> Any:
    """Keep a function's code beside its source, or else in the home, or else for this process."""
    if hasattr(dispatcher, "py_func"):  # it is a plain function under NUMBA_DISABLE_JIT
        try:
            dispatcher._cache = _Cache(dispatcher.py_func)
        except RuntimeError:  # nowhere to write; librosa's kernels need a place too
            folder = tempfile.mkdtemp(prefix="tbsr-kernels-")
            atexit.register(shutil.rmtree, folder, ignore_errors=True)
            numba.config.CACHE_DIR = folder  # type: ignore[attr-defined]
            dispatcher._cache = _Cache(dispatcher.py_func)
    return dispatcher
