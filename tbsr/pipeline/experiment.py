"""An experiment's folder."""

import filecmp
import logging
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from tbsr.errors import FileError
from tbsr.pipeline.layout import MODEL, RECORD, REPORT, RESULTS
from tbsr.pipeline.plan import STAGES, Fingerprint, Stage
from tbsr.runtime.files import (
    content_digest,
    digest,
    discard,
    emptied,
    file_digest,
    file_stats,
    is_intact,
    read_json,
    seal,
    share,
    write_json,
)
from tbsr.runtime.outputs import Ledger, Written, is_unchanged, replace

log = logging.getLogger(__name__)

MARKER = ".tbsr-experiment"
SETTINGS = "settings.toml"
#: Where they go when the file of that name is the run's own input, and says something else.
USED_SETTINGS = "settings-used.toml"
#: The generated lexicon's copy, which is meant to be edited.
LEXICON = "lang/lexicon.txt"
#: What an experiment may replace in its folder.
REPLACED = ("stages", SETTINGS, *(name for stage in STAGES for name in stage.publishes))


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
        record = self._stored_record(stage)
        return record if record and is_intact(self.folder(stage), record["files"]) else {}

    def fingerprint(self, stage: Stage) -> Fingerprint | None:
        return self.record(stage).get("fingerprint")

    @property
    def report(self) -> Path:
        return self.root / REPORT

    def results(self) -> Any:
        return read_json(self.folder(STAGES[-1]) / RESULTS)

    def check_free(self) -> None:
        """Refuse a folder in which the user has files under our names."""
        if not self.exists():
            for path in (self.root / name for name in ("log", *REPLACED)):
                if path.exists():
                    cure = "move it, or name another folder with --exp"
                    raise FileError(
                        path, None, f"tbsr did not make this, and needs the name; {cure}"
                    )

    def check_inputs(self, inputs: Iterable[Path]) -> None:
        """Refuse inputs that a run here could replace."""
        if not self.exists():
            return
        outputs = {*(self.root / name for name in self._ledger().names() if name != LEXICON)}
        for stage in STAGES:
            folder = self.folder(stage)
            for name in self._written(stage) or file_stats(folder):
                published = name.partition("/")[0] in stage.publishes
                outputs |= {folder / name, *[self.root / name] * published}
        identities = {*map(_identity, outputs)} - {None}
        for path in inputs:
            if _identity(path) in identities:
                problem = "this is an output of the experiment, so it cannot be an input"
                raise FileError(path, None, f"{problem}; give a copy of it, or change --exp")

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Make the folder ours, and keep any other run out of it."""
        self.check_free()
        self.root.mkdir(parents=True, exist_ok=True)
        (self.root / MARKER).touch()
        for name in ("stages", "log"):
            (self.root / name).mkdir(exist_ok=True)
        with self._locked():
            for stage in STAGES:  # what is still as its stage made it is tbsr's, whatever was noted
                self._ledger().record(self._published(stage))
            ledger = self._ledger()
            ledger.check(name for name in (RESULTS, REPORT) if not ledger.digests(name))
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

    def write_settings(self, text: str, name: str = SETTINGS) -> None:
        content, ledger = text.encode(errors="replace"), self._ledger()
        ledger.record({name: content_digest(content)})
        with self._replacing(self.root / name, {".": ledger.digests(name)}) as path:
            path.write_bytes(content)
        if name != USED_SETTINGS and ledger.is_free(USED_SETTINGS):
            discard(self.root / USED_SETTINGS, self._scratch)

    def offer_lexicon(self, generated: Path) -> bool:
        """Put a copy where it can be edited. If that has been done, leave it and return False."""
        if free := (ledger := self._ledger()).is_free(LEXICON):
            ledger.write(LEXICON, generated.read_bytes())
        return free

    @contextmanager
    def making(self, stage: Stage, record: dict[str, Any]) -> Iterator[Path]:
        """An empty folder that becomes the stage's, with `record`, if all goes well."""
        with self._replacing(self.folder(stage), self._written(stage)) as folder:
            folder.mkdir()
            yield folder
            write_json(folder / RECORD, {**record, "files": seal(folder)})

    def adopt(self, stage: Stage, other: "Experiment") -> None:
        """Take over another experiment's output and log of a stage."""
        with self._replacing(self.folder(stage), self._written(stage)) as folder:
            share(other.folder(stage), folder, other._written(stage))
        if other.log(stage).is_file():
            with self.log(stage).open("ab") as file:
                file.write(other.log(stage).read_bytes())

    def publish(self, stage: Stage) -> None:
        """Bring the stage's parts at the top of the experiment up to date."""
        ledger, published = self._ledger(), self._published(stage)
        ledger.record(published)
        for part in stage.publishes:
            source, target = self.folder(stage) / part, self.root / part
            names = _below(part, published)
            if any(self._is_outdated(stage, name, ledger) for name in names.values()):
                with self._replacing(target, _written_below(part, ledger)) as path:
                    share(source, path, names)

    def withdraw(self, stage: Stage) -> None:
        """Remove the stage's parts from the top of the experiment."""
        for part in reversed(stage.publishes):  # so no page outlasts what it links to
            with self._replacing(self.root / part, _written_below(part, self._ledger())):
                pass

    def _is_outdated(self, stage: Stage, name: str, ledger: Ledger) -> bool:
        """An edit is no reason to publish again, except in a model, which it makes useless."""
        source, target = self.folder(stage) / name, self.root / name
        if not target.is_file():
            return True
        if filecmp.cmp(source, target):
            return False
        return MODEL in stage.publishes or is_unchanged(target, ledger.digests(name))

    @contextmanager
    def _replacing(self, target: Path, written: Written | None) -> Iterator[Path]:
        with emptied(self._scratch) as scratch:
            yield scratch / "new"
            replace(target, scratch / "new", written, scratch / "discarded")

    def _ledger(self) -> Ledger:
        return Ledger(self.root, "run")

    def _stored_record(self, stage: Stage) -> dict[str, Any]:
        try:
            record: dict[str, Any] = read_json(self.folder(stage) / RECORD)
        except (OSError, ValueError):
            return {}
        return record if isinstance(record, dict) and "files" in record else {}

    def _written(self, stage: Stage) -> Written | None:
        """The files that a stage's record lists, and that record."""
        if not (record := self._stored_record(stage)):
            return None
        written = {name: [checksum] for name, (_, _, checksum) in record["files"].items()}
        return written | {RECORD: [file_digest(self.folder(stage) / RECORD)]}

    def _published(self, stage: Stage) -> dict[str, str]:
        """The digests of the stage's files that also appear at the top."""
        files = self._stored_record(stage).get("files", {}) if stage.publishes else {}
        return {n: files[n][2] for part in stage.publishes for n in _below(part, files).values()}

    @property
    def _scratch(self) -> Path:
        return self.root / "stages" / ".unfinished"


def _identity(path: Path) -> str | None:
    """The same however the path is spelt."""
    with suppress(OSError, ValueError):
        return os.path.normcase(path.resolve(strict=True))
    return None


def _below(part: str, names: Collection[str]) -> dict[str, str]:
    """Those of the names that are at or below a part, by their name within it."""
    return {name.partition("/")[2] or ".": name for name in names if name.partition("/")[0] == part}


def _written_below(part: str, ledger: Ledger) -> Written:
    return {inner: ledger.digests(name) for inner, name in _below(part, ledger.names()).items()}
