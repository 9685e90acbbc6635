"""An experiment's folder."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tbsr.errors import FileError
from tbsr.files import (
    damaged_files,
    digest,
    file_sizes,
    file_stats,
    read_json,
    replacing,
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
        """A finished stage's fingerprint, times and files; empty if it is not all there."""
        try:
            record: dict[str, Any] = read_json(self.folder(stage) / RECORD)
        except (OSError, ValueError):
            return {}
        return {} if damaged_files(self.folder(stage), record["sizes"]) else record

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
        self.root.mkdir(parents=True, exist_ok=True)
        (self.root / MARKER).touch()
        for name in ("stages", "log"):
            (self.root / name).mkdir(exist_ok=True)
        with self._locked():
            yield

    def check_idle(self) -> None:
        """Refuse at once, before any input is read or written."""
        if self.exists() and (self.root / "stages").is_dir() and os.access(self.root, os.W_OK):
            with self._locked():
                pass

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with FileLock(self.root / "stages" / ".lock", blocking=False):
                yield
        except Timeout:
            problem = "another run is using this experiment; wait for it, or change --exp"
            raise FileError(self.root, None, problem) from None

    @contextmanager
    def journal(self, fingerprint: Fingerprint) -> Iterator[Path]:
        """A folder for a stage's finished steps, which only the same work ever finds again."""
        folder = self.root / "stages" / ".journal" / digest(fingerprint)
        folder.mkdir(parents=True, exist_ok=True)
        for other in set(folder.parent.iterdir()) - {folder}:
            shutil.rmtree(other, ignore_errors=True)
        yield folder
        shutil.rmtree(folder.parent, ignore_errors=True)

    def write_settings(self, text: str) -> None:
        with replacing(self.root / SETTINGS, self._scratch) as path:
            path.write_text(text, encoding="utf-8", errors="replace")

    @contextmanager
    def making(self, stage: Stage, record: dict[str, Any]) -> Iterator[Path]:
        """An empty folder that becomes the stage's, with `record`, if all goes well."""
        with replacing(self.folder(stage), self._scratch) as folder:
            folder.mkdir()
            yield folder
            write_json(folder / RECORD, {**record, "sizes": file_sizes(folder)})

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
        for path in (self.root / name for name in stage.publishes):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)

    @property
    def _scratch(self) -> Path:
        return self.root / "stages" / ".unfinished"


def _state(path: Path) -> dict[str, tuple[int, int]]:
    return {name: (stat.st_size, stat.st_mtime_ns) for name, stat in file_stats(path).items()}
