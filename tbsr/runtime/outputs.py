"""The one rule of writing: tbsr replaces or removes only what it wrote and nobody has changed.

What it wrote is known by digest, from a hidden ledger in the output folder or a stage's record.
"""

import json
import logging
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from tbsr.errors import FileError
from tbsr.runtime.files import (
    content_digest,
    create_file,
    discard,
    file_digest,
    link_or_copy,
    swap,
    write_file,
)

log = logging.getLogger(__name__)

#: By name, the digests of all that tbsr may have left in a file.
Written = Mapping[str, Collection[str]]


def is_unchanged(path: Path, digests: Collection[str]) -> bool:
    """Whether this is a plain file with one of these contents. Only then may it be deleted."""
    return (
        bool(digests) and path.is_file() and not path.is_symlink() and file_digest(path) in digests
    )


class _Entry(NamedTuple):
    name: str
    digest: str
    source: str = ""  # what the file was made from, if that matters


class Ledger:
    """The files that one command has written in a folder, which may also hold the user's.

    Entries are appended, so neither a kill nor a second process can spoil those that are there.
    """

    def __init__(self, folder: Path, command: str = "") -> None:
        self.folder, self._path = folder, folder / f".made-by-tbsr-{command}".rstrip("-")
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # a full disk may have cut it short
                    entry = _Entry(*json.loads(line))
                    self._entries[entry.name].append(entry)

    def names(self) -> list[str]:
        return [*self._entries]

    def digests(self, name: str) -> set[str]:
        return {entry.digest for entry in self._entries.get(name, ())}

    def source(self, name: str) -> str | None:
        return self._entries[name][-1].source if name in self._entries else None

    def is_free(self, name: str) -> bool:
        """Whether nothing of the user's has this name."""
        path = self.folder / name
        return not os.path.lexists(path) or is_unchanged(path, self.digests(name))

    def check(self, names: Iterable[str]) -> None:
        """Refuse names that are not free, or a folder that is not. Call it before any long work."""
        nearest = next(filter(os.path.lexists, [self.folder, *self.folder.absolute().parents]))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise FileError(nearest, None, "cannot write here; choose another output folder")
        for name in names:
            if not self.is_free(name):
                changed = "this has been changed since tbsr wrote it"
                problem = changed if name in self._entries else "tbsr did not write this file"
                raise FileError(self.folder / name, None, f"{problem}; move it, or write elsewhere")

    def record(self, digests: Mapping[str, str], source: str = "") -> None:
        """Note files that are about to be written, or that are known to be as tbsr wrote them."""
        entries = (_Entry(name, digest, source) for name, digest in digests.items())
        if new := [entry for entry in entries if [entry] != self._entries[entry.name][-1:]]:
            with _reporting(self.folder):
                self.folder.mkdir(parents=True, exist_ok=True)
                with self._path.open("ab") as file:
                    file.write(_lines(new))
            for entry in new:
                self._entries[entry.name].append(entry)

    def write(self, name: str, content: bytes) -> None:
        """Write a file, whole or not at all. One that is right already keeps its date."""
        digest, path = content_digest(content), self.folder / name
        if is_unchanged(path, [digest]):
            self.record({name: digest})
            return
        self.check([name])
        self.record({name: digest})
        with _reporting(path):
            write_file(path, content)

    def create(self, name: str, content: bytes, source: str) -> bool:
        """Write a file that is never replaced. If the name is taken, leave it and return False."""
        with _reporting(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            created = create_file(self.folder / name, content)
        if created:
            self.record({name: content_digest(content)}, source)
        return created

    def write_all(self, files: Mapping[str, bytes]) -> None:
        """Make these the command's only files. An edit stays, if tbsr has nothing new to write."""
        digests = {name: content_digest(content) for name, content in files.items()}
        differing = [n for n in files if not is_unchanged(self.folder / n, [digests[n]])]
        edited = [n for n in differing if digests[n] in self.digests(n) and not self.is_free(n)]
        self.check(name for name in differing if name not in edited)
        for name, content in files.items():
            if name in edited:
                log.info("keeping your changes to %s; delete it to undo them", self.folder / name)
            else:
                self.write(name, content)
        self.keep_only(files)

    def keep_only(self, names: Collection[str]) -> None:
        """Remove the command's other files, and forget all but the latest content of these."""
        with _reporting(self.folder):
            for name in self._entries.keys() - names:
                if is_unchanged(self.folder / name, self.digests(name)):
                    (self.folder / name).unlink()
                    with suppress(OSError):
                        for parent in Path(name).parents[:-1]:
                            (self.folder / parent).rmdir()
            latest = [self._entries[name][-1] for name in sorted(self._entries.keys() & names)]
            self._entries = defaultdict(list, {entry.name: [entry] for entry in latest})
            if self._path.is_file() and self._path.read_bytes() != _lines(latest):
                write_file(self._path, _lines(latest))


def check_output(path: Path) -> None:
    """Before any long work: refuse a path for a page, plot or graph that `save_output` would."""
    if path.is_dir():
        raise FileError(path, None, "this is a folder; name a file in it")
    Ledger(path.parent).check([path.name])


def save_output(path: Path, content: bytes) -> None:
    check_output(path)
    Ledger(path.parent).write(path.name, content)


def check_new_folder(path: Path) -> None:
    if os.path.lexists(path) and not (path.is_dir() and not any(path.iterdir())):
        raise FileError(path, None, "something is there already; move it, or change --out")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, which appears whole at a path that is free or an empty folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{path.name}-", dir=path.parent) as scratch:
        yield Path(scratch, "new")
        check_new_folder(path)
        with suppress(FileNotFoundError):
            path.rmdir()
        Path(scratch, "new").rename(path)


def replace(target: Path, new: Path, written: Written | None, scratch: Path) -> None:
    """Put a file or folder in the place of an older one, or remove that if `new` does not exist.

    Names in `written` are relative to `target`. What the user added to a folder stays in it. If
    they changed something, or it is in the way, or nothing is known, all of the old one is kept
    under another name. `scratch` is tbsr's to wipe, and on the same file system.
    """
    known = written or {}
    theirs = [n for n in _leaves(target) if not is_unchanged(target / n, known.get(n, ()))]
    added = [n for n in theirs if written is not None and n not in known and _has_room(new, n)]
    for name in added:
        _carry(target / name, new / name)
    changed, kept = sorted({*theirs} - {*added}), _kept_name(target)
    if not changed and not new.exists():
        discard(target, scratch)
    elif changed or not swap(new, target):
        with suppress(FileNotFoundError):
            target.rename(kept)
        with suppress(FileNotFoundError):
            new.rename(target)
    if changed:
        message = "%s is not as tbsr wrote it, and is now %s"
        log.warning(message, target / changed[0], kept / changed[0])
    else:
        discard(kept, scratch)


def _carry(source: Path, target: Path) -> None:
    """By a second name, so that it has one in the user's sight at every moment."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_symlink():
        target.symlink_to(source.readlink())
    elif source.is_dir():
        target.mkdir(exist_ok=True)
    else:
        link_or_copy(source, target)


def _leaves(path: Path, name: str = ".") -> Iterator[str]:
    """The files, links and empty folders at or below a path, hidden or not, by relative name."""
    if path.is_dir() and not path.is_symlink() and (children := sorted(path.iterdir())):
        for child in children:
            yield from _leaves(child, Path(name, child.name).as_posix())
    elif os.path.lexists(path) and (name != "." or path.is_symlink() or not path.is_dir()):
        yield name


def _has_room(folder: Path, name: str) -> bool:
    place = folder / name
    return name != "." and not place.is_file() and not any(map(Path.is_file, place.parents))


def _kept_name(path: Path) -> Path:
    names = (f"{path.stem}.kept{f'-{n}' * (n > 1)}{path.suffix}" for n in count(1))
    return next(free for name in names if not os.path.lexists(free := path.with_name(name)))


def _lines(entries: Iterable[_Entry]) -> bytes:
    """Each begins a line, so that one which was cut short spoils no other."""
    return "".join(f"\n{json.dumps(entry)}" for entry in entries).encode()


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"cannot write here ({error.strerror}); choose another output folder"
        raise FileError(path, None, problem) from None
