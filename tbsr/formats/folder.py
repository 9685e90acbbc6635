"""A folder of drafts: a file for each recording, which is never replaced or taken for another's."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path

from tbsr.corpus.audio.digests import source_digest
from tbsr.corpus.layouts.pairing import AUDIO
from tbsr.corpus.utterance import is_command
from tbsr.formats.recordings import Recording
from tbsr.runtime.outputs import Ledger
from tbsr.text.words import fold

#: What leaves the folder, hides a file or is refused by a common file system, like NUL; and the
#: tilde, so that no recording's own name can be one that was made for another.
UNSAFE = re.compile(r'^\.|[/\\:*?"<>|~\x00-\x1f]|(?i:^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)))')
#: With two digests and a suffix, a name stays within 255 bytes.
LONGEST_STEM = 200


class DraftFolder:
    """Its ledger says which audio each draft was made from, so either may be moved."""

    def __init__(self, folder: Path, recordings: Collection[Recording], suffix: str) -> None:
        self.folder, self._suffix, self._ledger = folder, suffix, Ledger(folder, "drafts")
        self._uses = Counter(fold(_stem(recording.name)) for recording in recordings)
        self._audio = {recording: source_digest(recording.source) for recording in recordings}
        self._neighbours: dict[str, list[Path]] = defaultdict(list)
        self._marked: dict[str, list[str]] = defaultdict(list)
        for path in sorted(folder.iterdir()) if folder.is_dir() else ():
            if path.suffix.lower() in AUDIO:
                self._neighbours[fold(path.stem)].append(path)
            elif path.suffix == suffix and "~" in path.stem:
                self._marked[path.stem.rpartition("~")[0]].append(path.name)

    def check(self) -> None:
        """Fail before the work, and not after it."""
        self._ledger.check([])
        self.folder.mkdir(parents=True, exist_ok=True)

    def find(self, recording: Recording) -> Path | None:
        """The file that this recording has already."""
        stem = _stem(recording.name)
        names = [stem + self._suffix, *self._marked[stem]]
        return next((self.folder / name for name in names if self._belongs(name, recording)), None)

    def add(self, recording: Recording, content: bytes) -> tuple[Path, bool]:
        """The recording's file, and whether it is new. Another process may have come first."""
        for name in self._names(recording):
            if self._ledger.create(name, content, self._audio[recording]):
                return self.folder / name, True
            self._ledger = Ledger(self.folder, "drafts")
            if self._belongs(name, recording):
                return self.folder / name, False
        raise AssertionError("the names never end")

    def _names(self, recording: Recording) -> Iterator[str]:
        """Namesakes all get a digest of their path, so that their order has no say."""
        stem = _stem(recording.name)
        if self._uses[fold(stem)] == 1 and (
            not self._neighbours[fold(stem)] or self._lies_here(recording)
        ):
            yield stem + self._suffix
        yield from (self._marked_name(recording, number) for number in count())

    def _marked_name(self, recording: Recording, number: int = 0) -> str:
        name, source = recording
        place = source if is_command(source) else os.path.realpath(source)
        return f"{_stem(name)}~{_digest(name, place, *[str(number)][:number])}{self._suffix}"

    def _belongs(self, name: str, recording: Recording) -> bool:
        """A file outside the ledger belongs to the recording that it names or lies beside."""
        if not os.path.lexists(self.folder / name):
            return False
        if source := self._ledger.source(name):
            return source == self._audio[recording]
        beside = name == recording.name + self._suffix and self._lies_here(recording)
        return beside or name == self._marked_name(recording)

    def _lies_here(self, recording: Recording) -> bool:
        source, beside = Path(recording.source), self._neighbours[fold(recording.name)]
        return os.path.realpath(source) in map(os.path.realpath, beside)


def _stem(name: str) -> str:
    safe = UNSAFE.sub("_", name)[:LONGEST_STEM]
    while len(os.fsencode(safe)) > LONGEST_STEM:
        safe = safe[:-1]
    return name if safe == name else f"{safe}~{_digest(name)}"


def _digest(*parts: str) -> str:
    return hashlib.sha256(os.fsencode("\0".join(parts))).hexdigest()[:12]
