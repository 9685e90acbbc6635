"""The finished steps of a stage, kept on disk so that an interrupted run goes on from them."""

import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tbsr.runtime import arrays
from tbsr.runtime.arrays import Record
from tbsr.runtime.files import share
from tbsr.runtime.parallel import progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Journal:
    """Steps give tuples of arrays. A folder must serve just one computation."""

    folder: Path | None

    def part(self, name: str) -> "Journal":
        """One whose steps may have the same names."""
        return Journal(self.folder and self.folder / name)

    def iterate(
        self,
        name: str,
        state: Record,
        step: Callable[[Record, int], Record],
        count: int,
        shown: bool = False,
    ) -> Record:
        """``state = step(state, n)`` for each n below `count`, from the last that was finished."""
        done = next((n for n in range(count, 0, -1) if self.find(name, n)), 0)
        if kept := self.find(name, done):
            log.info("resuming %s after iteration %d of %d", name, done, count)
            state = arrays.load(kept, type(state), mapped=False)
        with progress(name if shown else None, count - done) as bar:
            for number in range(done, count):
                state = step(state, number)
                self.keep(name, state, number + 1)
                if earlier := self.find(name, number):
                    shutil.rmtree(earlier, ignore_errors=True)
                bar.update()
        return state

    def once(self, name: str, kind: type[Record], make: Callable[[], Record]) -> Record:
        if kept := self.find(name):
            return arrays.load(kept, kind, mapped=False)
        self.keep(name, record := make())
        return record

    def find(self, name: str, number: int = 0) -> Path | None:
        path = self.folder and self.folder / f"{name}.{number}"
        return path if path and path.is_dir() else None

    def share(self, name: str, target: Path) -> None:
        """Give what was kept another name too, which outlasts the journal."""
        kept = self.find(name)
        assert kept
        share(kept, target)

    def keep(self, name: str, record: Record, number: int = 0) -> None:
        if self.folder:
            shutil.rmtree(partial := self.folder / "partial", ignore_errors=True)
            arrays.save(partial, record)
            partial.rename(self.folder / f"{name}.{number}")


#: It keeps nothing.
NO_JOURNAL = Journal(None)
