"""An experiment's folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tbsr.errors import FileError
from tbsr.files import (
    digest,
    discard,
    file_stats,
    is_intact,
    read_json,
    replacing,
    seal,
    share,
    write_json,
)
from tbsr.pipeline.plan import REPORT, STAGES, Fingerprint, Stage
from tbsr.report import saving

MARKER = ".tbsr-experiment"
SETTINGS = "settings.toml"
RECORD = "stage.json"
#: The names that an experiment takes in its folder. It touches nothing else there.
OURS = ("stages", "log", SETTINGS, *(name for stage in STAGES for name in stage.publishes))


@dataclass(frozen=True)
class Experiment:
    root: Path

    def exists(self) -> bool:
        return (self.root / MARKER).is_file()

    def folder(self, stage: Stage) -> Path:
        return self.root / "stages" / stage.label

    def log(self, stage: Stage) -> Path:
        return self.root / "log" / f"{stage.label}.log"

    def record(self, stage: Stage) -> dict[str, Any]:
        """A finished stage's fingerprint, times and files; empty if it is missing or damaged."""
        try:
            record: dict[str, Any] = read_json(self.folder(stage) / RECORD)
            return record if is_intact(self.folder(stage), record["files"]) else {}
        except (OSError, ValueError, KeyError):
            return {}

    def fingerprint(self, stage: Stage) -> Fingerprint | None:
        return self.record(stage).get("fingerprint")

    @property
    def report(self) -> Path:
        return self.root / REPORT

    def results(self) -> Any:
        return read_json(self.root / "results.json")

    def check_free(self) -> None:
        """Refuse a folder in which the user has files under our names."""
        if not self.exists():
            for path in (self.root / name for name in OURS):
                if path.exists():
                    cure = "move it, or name another folder with --exp"
                    raise FileError(
                        path, None, f"tbsr did not make this, and needs the name; {cure}"
                    )
        saving.check_free(self.report)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Make the folder ours, and keep any other run out of it."""
        self.check_free()
        self.root.mkdir(parents=True, exist_ok=True)
        (self.root / MARKER).touch()
        for name in ("stages", "log"):
            (self.root / name).mkdir(exist_ok=True)
        with self._locked():
            yield

    def reserved(self) -> AbstractContextManager[None]:
        """Keep other runs out of an experiment that is there already, and make none that is not."""
        there = self.exists() and os.access(self.root / "stages", os.W_OK)
        return self._locked() if there else nullcontext()

    def check_idle(self) -> None:
        """Refuse at once, before any input is read or written."""
        with self.reserved():
            pass

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """A thread that has the lock may take it again."""
        try:
            with FileLock(self.root / "stages" / ".lock", blocking=False, is_singleton=True):
                yield
        except Timeout:
            problem = "another run is using this experiment; wait for it, or change --exp"
            raise FileError(self.root, None, problem) from None

    @contextmanager
    def journal(self, fingerprint: Fingerprint) -> Iterator[Path]:
        """A folder for a stage's finished steps, which only the same work ever finds again."""
        folder = self.root / "stages" / ".journal" / digest(fingerprint)
        if not folder.is_dir():
            discard(folder.parent, self._scratch)
            folder.mkdir(parents=True)
        yield folder
        discard(folder.parent, self._scratch)

    def write_settings(self, text: str) -> None:
        with replacing(self.root / SETTINGS, self._scratch) as path:
            path.write_text(text, encoding="utf-8", errors="replace")

    @contextmanager
    def making(self, stage: Stage, record: dict[str, Any]) -> Iterator[Path]:
        """An empty folder that becomes the stage's, with `record`, if all goes well."""
        with replacing(self.folder(stage), self._scratch) as folder:
            folder.mkdir()
            yield folder
            write_json(folder / RECORD, {**record, "files": seal(folder)})

    def adopt(self, stage: Stage, other: "Experiment") -> None:
        """Take over another experiment's output and log of a stage."""
        with replacing(self.folder(stage), self._scratch) as folder:
            share(other.folder(stage), folder)
        if other.log(stage).is_file():
            shutil.copyfile(other.log(stage), self.log(stage))

    def publish(self, stage: Stage) -> None:
        """Bring the stage's parts at the top of the experiment up to date."""
        for name in stage.publishes:
            source, target = self.folder(stage) / name, self.root / name
            if _state(source) != _state(target):
                with replacing(target, self._scratch) as path:
                    share(source, path) if source.is_dir() else shutil.copy2(source, path)

    def withdraw(self, stage: Stage) -> None:
        """Remove the stage's parts from the top of the experiment."""
        for name in reversed(stage.publishes):  # so no page outlasts what it links to
            discard(self.root / name, self._scratch)

    @property
    def _scratch(self) -> Path:
        return self.root / "stages" / ".unfinished"


def _state(path: Path) -> dict[str, tuple[int, int]]:
    return {name: (stat.st_size, stat.st_mtime_ns) for name, stat in file_stats(path).items()}
