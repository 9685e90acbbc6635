"""The program's own files: JSON, and folders that appear whole or not at all."""

import ctypes
import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import xxhash


def write_json(path: Path, value: Any) -> None:
    path.write_text(
        json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8", "backslashreplace"
    )


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def digest(value: object) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(value).encode())


def file_digest(path: Path) -> str:
    checksum, buffer = xxhash.xxh3_64(), memoryview(bytearray(1 << 18))
    with path.open("rb", buffering=0) as file:
        while size := file.readinto(buffer):
            checksum.update(buffer[:size])
    return checksum.hexdigest()


def file_stats(path: Path) -> dict[str, os.stat_result]:
    """The files at or below a path, by relative name. Hidden ones are a file browser's."""
    found = (file for file in [path, *sorted(path.rglob("[!.]*"))] if file.is_file())
    return {file.relative_to(path).as_posix(): file.stat() for file in found}


def file_sizes(folder: Path) -> dict[str, int]:
    return {name: stat.st_size for name, stat in file_stats(folder).items()}


def damaged_files(folder: Path, sizes: dict[str, int]) -> list[str]:
    """Those of the files that `file_sizes` once found which are now missing or of another size."""
    found = file_sizes(folder)
    return [name for name, size in sizes.items() if found.get(name) != size]


@contextmanager
def replacing(target: Path, scratch: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at, which takes `target`'s place on success.

    `scratch` is ours to wipe, and on the same file system.
    """
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch / "new"
        if not target.is_dir():
            (scratch / "new").replace(target)
        elif not _exchange(scratch / "new", target):
            target.rename(scratch / "old")
            (scratch / "new").rename(target)
    finally:
        if (scratch / "old").exists() and not target.exists():
            (scratch / "old").rename(target)
        shutil.rmtree(scratch, ignore_errors=True)


def _exchange(first: Path, second: Path) -> bool:
    """Swap two folders in one step, where Linux and the file system can."""
    here, exchange = -100, 2  # AT_FDCWD and RENAME_EXCHANGE
    rename = sys.platform == "linux" and getattr(ctypes.CDLL(None), "renameat2", None)
    return bool(rename and not rename(here, bytes(first), here, bytes(second), exchange))


def share(source: Path, target: Path) -> None:
    """Copy files that are never changed in place; by hard links where there are any."""
    if source.is_dir():
        shutil.copytree(source, target, copy_function=_link_or_copy)
    else:
        _link_or_copy(str(source), str(target))


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
