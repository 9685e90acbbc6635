"""Digests, JSON, and files and folders that appear whole or not at all."""

import ctypes
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import xxhash

#: Only these are shared by hard links. Nobody edits them, and an edit would change every copy.
ARRAYS = (".npy", ".npz")


def write_json(path: Path, value: Any) -> None:
    path.write_text(
        json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8", "backslashreplace"
    )


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def digest(value: object) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(value).encode())


def content_digest(content: bytes) -> str:
    return xxhash.xxh3_64_hexdigest(content)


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


def write_file(path: Path, content: bytes) -> None:
    """Write a file over any that is there. Outside scratch folders, use `outputs`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _partial(path, digest(path.name)) as partial:  # so a rerun clears what a kill left
        partial.write_bytes(content)
        partial.replace(path)


def create_file(path: Path, content: bytes) -> bool:
    """Write a new file. If the name is taken, leave it and return False."""
    with _partial(path, uuid4().hex) as partial, suppress(FileExistsError):
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _link_into_place(partial, path)
        return True
    return False


@contextmanager
def _partial(path: Path, key: str) -> Iterator[Path]:
    partial = path.with_name(f".tbsr-{key}.partial")
    try:
        yield partial
    finally:
        partial.unlink(missing_ok=True)


def _link_into_place(partial: Path, path: Path) -> None:
    """Unlike renaming, linking fails if the name is taken."""
    try:
        os.link(partial, path)
    except FileExistsError:
        raise
    except OSError:  # FAT and some network drives have no links: reserve the name, then fill it
        path.touch(exist_ok=False)
        try:
            partial.replace(path)
        except OSError:
            path.unlink()
            raise


@contextmanager
def emptied(scratch: Path) -> Iterator[Path]:
    """A folder that is tbsr's to wipe, before and after its use."""
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def discard(target: Path, scratch: Path) -> None:
    """Remove any file or folder, so that no part of it is ever found under its name."""
    if os.path.lexists(target):
        with emptied(scratch):
            target.rename(scratch / "old")


def swap(new: Path, target: Path) -> bool:
    """Put a file or folder at `target` in one step, if this system can.

    Only Linux can replace a folder so, and leaves the old one at `new`.
    """
    if not os.path.lexists(target) or (new.is_file() and target.is_file()):
        new.replace(target)
        return True
    here, exchange = -100, 2  # AT_FDCWD and RENAME_EXCHANGE
    rename = sys.platform == "linux" and getattr(ctypes.CDLL(None), "renameat2", None)
    return bool(rename and not rename(here, bytes(new), here, bytes(target), exchange))


def share(source: Path, target: Path, names: Iterable[str] | None = None) -> None:
    """Copy a file, a folder, or these files of a folder. Arrays get hard links, if possible."""
    for name in file_stats(source) if names is None else names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        copy = link_or_copy if (source / name).suffix in ARRAYS else shutil.copy2
        copy(source / name, target / name)


def link_or_copy(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
