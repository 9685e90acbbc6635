"""Where numba keeps compiled code: in a folder for each version of the source and each signature.

Left to itself, it misses a change to what a kernel calls in another file. It also numbers a
kernel's files as it goes, so that a fault or a second process can leave its index naming other
code. A folder that only ever holds one thing is safe from both.
"""

import atexit
import os
import shutil
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name
from numba.extending import is_jitted

from tbsr.runtime.code_digest import code_digest
from tbsr.runtime.files import digest

_config: Any = numba.config
_compiling = threading.RLock()  # a kernel compiles those that it calls


def cached(dispatcher: Any) -> Any:
    """Keep a kernel's code on disk, from the first time that it is compiled."""
    if not is_jitted(dispatcher):  # under NUMBA_DISABLE_JIT
        return dispatcher
    source = Path(dispatcher.py_func.__code__.co_filename)
    root, version = _root(source.parent), _version(source)
    load_or_compile = dispatcher.compile

    def compile_in_folder(signature: Any) -> Any:
        with _compiling:
            folder = root / f"tbsr-{digest([version, str(signature)])}"
            with _only_in(folder), suppress(RuntimeError):  # there is no room for the folder
                dispatcher.enable_caching()
            try:
                return load_or_compile(signature)
            except OSError:  # there is no room for the code, which is in memory by now
                return load_or_compile(signature)

    dispatcher.compile = compile_in_folder  # type: ignore[method-assign, assignment]
    return dispatcher


@cache
def _version(source: Path) -> str:
    """The nodes of a cluster may share a folder, and differ in their processors."""
    return f"{code_digest([source])} {numba.__version__} {get_host_cpu_name()}"


@cache
def _root(package: Path) -> Path:
    """The first place that can be written, or else one that lasts as long as the process."""
    for place in _places(package):
        with suppress(OSError):
            place.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=place).close()
            return place.absolute()
    folder = tempfile.mkdtemp(prefix="tbsr-kernels-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    _config.CACHE_DIR = folder  # librosa's kernels need a place too
    return Path(folder)


def _places(package: Path) -> Iterator[Path]:
    if _config.CACHE_DIR:
        yield Path(_config.CACHE_DIR)
    yield package / "__pycache__"
    from platformdirs import user_cache_path

    yield user_cache_path("numba", appauthor=False)


@contextmanager
def _only_in(folder: Path) -> Iterator[None]:
    """As if NUMBA_CACHE_DIR were this folder, and NUMBA_CACHE_LOCATOR_CLASSES allowed no other."""
    before = _config.CACHE_DIR, _config.CACHE_LOCATOR_CLASSES
    _config.CACHE_DIR, _config.CACHE_LOCATOR_CLASSES = os.fspath(folder), "UserProvidedCacheLocator"
    try:
        yield
    finally:
        _config.CACHE_DIR, _config.CACHE_LOCATOR_CLASSES = before
