"""A folder with a file for each recording, in which nothing is ever replaced."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from uuid import uuid4

from tbsr.corpus.utterance import is_command
from tbsr.formats.recordings import Recording
from tbsr.text import fold

#: What leaves the folder, hides a file or is refused by a common file system; and the tilde,
#: so that no recording's own name can be one that was made for another.
UNSAFE = re.compile(r'^\.|[/\\:*?"<>|~\x00-\x1f]')
#: With two digests and a suffix, a name stays within 255 bytes.
LONGEST_STEM = 200


def paths_in(folder: Path, recordings: Collection[Recording], suffix: str) -> dict[Recording, Path]:
    """Each recording's own file, whatever their order, even if the file system ignores case.

    Namesakes all get a digest of their source. One that has such a file keeps it when alone.
    """
    stems = {own: _stem(own.name) for own in recordings}
    uses = Counter(map(fold, stems.values()))
    paths, taken = {}, set()
    for own, stem in sorted(stems.items()):
        source = own.source if is_command(own.source) else os.path.realpath(own.source)
        marked = folder / f"{stem}~{_digest(own.name, source)}{suffix}"
        if marked in taken:  # the same audio, by way of a link
            marked = folder / f"{stem}~{_digest(own.name, source, own.source)}{suffix}"
        taken.add(marked)
        alone = uses[fold(stem)] == 1 and not os.path.lexists(marked)
        paths[own] = folder / f"{stem}{suffix}" if alone else marked
    return paths


def create(path: Path, content: bytes) -> bool:
    """Write a new file, whole or not at all. If the name is taken, leave it and return False."""
    partial = path.with_name(f".tbsr-{uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _publish(partial, path)
    except FileExistsError:
        return False
    finally:
        partial.unlink(missing_ok=True)
    return True


def _publish(partial: Path, path: Path) -> None:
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


def _stem(name: str) -> str:
    safe = UNSAFE.sub("_", name)[:LONGEST_STEM]
    while len(os.fsencode(safe)) > LONGEST_STEM:
        safe = safe[:-1]
    return name if safe == name else f"{safe}~{_digest(name)}"


def _digest(*parts: str) -> str:
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()[:12]
