"""Writing into a folder that may also hold the user's own files.

A hidden list in the folder names the files that tbsr wrote. Only those are replaced or removed.
Any command but corpus preparation names itself as *owner*, and so keeps a list of its own.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from tbsr.errors import FileError
from tbsr.text import read_lines

LISTING = ".made-by-tbsr"


def write_files(folder: Path, files: Mapping[str, bytes], owner: str = "") -> None:
    """Make these, named by relative path, the owner's only files in the folder."""
    claim(folder, files, owner)
    for name, content in files.items():
        write_file(folder / name, content)


def claim(folder: Path, names: Collection[str], owner: str = "") -> None:
    """Reserve the names, unless one is a file of the user's, and remove our other files."""
    ours = claimed(folder, owner)
    with _reporting(folder):
        for name in names:
            if name not in ours and (folder / name).exists():
                problem = "tbsr did not write this file; move it, or choose another output folder"
                raise FileError(folder / name, None, problem)
        for name in ours.difference(names):
            _remove(folder, Path(name))
    listing = "".join(f"{name}\n" for name in sorted(names))
    write_file(_listing(folder, owner), listing.encode())


def claimed(folder: Path, owner: str = "") -> set[str]:
    """The names that were last reserved in the folder."""
    listing = _listing(folder, owner)
    return {name for _, name in read_lines(listing)} if listing.is_file() else set()


def write_file(path: Path, content: bytes) -> None:
    """Write a claimed file, whole or not at all. One that is already right keeps its date."""
    with _reporting(path):
        if path.is_file() and path.read_bytes() == content:
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.tbsr-partial")
        partial.write_bytes(content)
        partial.replace(path)


def _listing(folder: Path, owner: str) -> Path:
    return folder / (f"{LISTING}-{owner}" if owner else LISTING)


def _remove(folder: Path, name: Path) -> None:
    """Remove a file, and the subfolders that this leaves empty."""
    (folder / name).unlink(missing_ok=True)
    with suppress(OSError):
        for parent in name.parents[:-1]:
            (folder / parent).rmdir()


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"cannot write here ({error.strerror}); choose another output folder"
        raise FileError(error.filename or path, None, problem) from None
