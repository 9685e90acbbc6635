"""What the ledger of a folder of drafts says of its files."""

from pathlib import Path

from tbsr.corpus.audio.digests import source_digest
from tbsr.runtime.outputs import Ledger, is_unchanged


class Provenance:
    """Reads each folder's ledger once. Nothing is known of a draft that was moved out."""

    def __init__(self) -> None:
        self._ledgers: dict[Path, Ledger] = {}

    def is_draft(self, path: Path) -> bool:
        return bool(self._ledger(path).digests(path.name))

    def is_untouched(self, path: Path) -> bool:
        return is_unchanged(path, self._ledger(path).digests(path.name))

    def may_be_of(self, path: Path, media: list[Path]) -> bool:
        """False only for a draft that is known to have been made from other audio."""
        source = self._ledger(path).source(path.name)
        return not source or any(source_digest(str(audio)) == source for audio in media)

    def _ledger(self, path: Path) -> Ledger:
        if path.parent not in self._ledgers:
            self._ledgers[path.parent] = Ledger(path.parent, "drafts")
        return self._ledgers[path.parent]
