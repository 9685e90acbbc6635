"""The program's own files: JSON, and folders that appear whole or not at all."""

import ctypes
import json
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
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


def seal(folder: Path) -> dict[str, tuple[int, int, str]]:
    """The size, date and digest of each file, for `is_intact`."""
    return {
        name: (stat.st_size, stat.st_mtime_ns, file_digest(folder / name))
        for name, stat in file_stats(folder).items()
    }


def is_intact(folder: Path, sealed: Mapping[str, tuple[int, int, str]]) -> bool:
    """Whether the files are as they were. Only those with a new date are read."""
    found = file_stats(folder)
    return all(
        name in found
        and found[name].st_size == size
        and (found[name].st_mtime_ns == date or file_digest(folder / name) == checksum)
        for name, (size, date, checksum) in sealed.items()
    )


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


def discard(target: Path, scratch: Path) -> None:
    """Remove any file or folder, so that no part of it is ever found under its name."""
    if os.path.lexists(target):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(parents=True)
        target.rename(scratch / "old")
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
