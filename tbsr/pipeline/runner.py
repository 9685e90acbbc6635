"""Deciding which stages to run, and running them."""

import importlib
import logging
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from tbsr.errors import FileError, TbsrError
from tbsr.frontend.encoders.source import local_digest
from tbsr.pipeline.digests import digests_of
from tbsr.pipeline.experiment import LEXICON, SETTINGS, USED_SETTINGS, Experiment
from tbsr.pipeline.job import Job
from tbsr.pipeline.plan import STAGES, Fingerprint, Stage, difference, find_stage, fingerprint
from tbsr.pipeline.task import Task
from tbsr.runtime.journal import Journal
from tbsr.runtime.parallel import Workers, local_workers
from tbsr.settings.config import load_settings, to_toml
from tbsr.settings.sections import Settings

log = logging.getLogger(__name__)


class Step(NamedTuple):
    stage: Stage
    action: Literal["keep", "adopt", "run"]
    reason: str
    donor: Experiment | None = None

    def __str__(self) -> str:
        return f"{self.stage}: {self.action} ({self.reason})"


@dataclass
class Run:
    """One call of ``tbsr run``."""

    task: Task
    settings: Settings
    experiment: Experiment
    first: Stage | None = None  # rerun from here
    last: Stage = STAGES[-1]
    donors: Sequence[Experiment] = ()  # whose matching stages may be adopted
    jobs: int | None = None
    scheduler: str | None = None  # of a Dask cluster
    configs: Sequence[Path] = ()  # that the settings came from

    def __post_init__(self) -> None:
        if self.first and self.first.number > self.last.number:
            raise TbsrError(f"{self.first} comes after {self.last}; lower --stage")
        if self.settings.project.kind == "network" and not self.settings.features.encoder:
            raise TbsrError("project.kind=network works on an encoder; use --preset multilingual")
        for donor in self.donors:
            if not donor.exists():
                raise FileError(donor.root, None, "this is no experiment; check --from")
        self.experiment.check_free()
        self.experiment.check_inputs(self.task.files)
        digests = {**digests_of(self.task), "encoder": local_digest(self.settings.features.encoder)}
        self._wanted: dict[Stage, Fingerprint] = {
            stage: fingerprint(stage, digests, self.settings) for stage in STAGES
        }

    def plan(self) -> list[Step]:
        return [self._step(stage) for stage in STAGES[: self.last.number + 1]]

    def execute(self, command: str) -> None:
        with self.experiment.in_use():
            steps = self.plan()
            if self._fault(self.experiment, STAGES[-1]):
                self.experiment.withdraw(STAGES[-1])  # no result stands beside other settings
            self._write_settings(command)
            for step in steps:
                if step.action == "run":
                    self._run(step)
                elif step.donor:
                    log.info("%s", step)
                    self.experiment.adopt(step.stage, step.donor)
                self.experiment.publish(step.stage)
                if step.stage == STAGES[0] and not self.task.lexicon_setup.path:
                    self._offer_lexicon()
            if all(step.action == "keep" for step in steps):
                log.info("%s is up to date", self.experiment.root)

    def too_little_speech(self) -> str | None:
        """A sentence on that, once the training speech has been read."""
        stage = find_stage("features")
        if self._fault(self.experiment, stage):
            return None
        from tbsr.pipeline.stages.features import too_little_speech

        return too_little_speech(self.experiment.folder(stage), self.settings)

    def _write_settings(self, command: str) -> None:
        """An input is never an output."""
        text, usual = to_toml(self.settings, command), self.experiment.root / SETTINGS
        if not (usual.exists() and any(map(usual.samefile, self.configs))):
            self.experiment.write_settings(text)
        elif load_settings(usual) != self.settings:
            self.experiment.write_settings(text, USED_SETTINGS)
            log.info("%s is an input, so these settings are in %s", usual, USED_SETTINGS)

    def _offer_lexicon(self) -> None:
        path = self.experiment.root / LEXICON
        option = shlex.join(["--lexicon", str(path)])
        if self.experiment.offer_lexicon(self.experiment.folder(STAGES[0]) / path.name):
            closes = "; that closes the vocabulary, which --rules does not" * self.task.may_be_open
            log.info("to correct the pronunciations, edit %s and add %s%s", path, option, closes)
        else:
            log.warning("your changes to %s are kept, but not used; add %s", path, option)

    def _fault(self, experiment: Experiment, stage: Stage) -> str | None:
        return difference(experiment.fingerprint(stage), self._wanted[stage])

    def _step(self, stage: Stage) -> Step:
        if self.first and stage.number >= self.first.number:
            return Step(stage, "run", f"--stage is {self.first.number}")
        if not (fault := self._fault(self.experiment, stage)):
            return Step(stage, "keep", "up to date")
        for donor in self.donors:
            if not (mismatch := self._fault(donor, stage)):
                return Step(stage, "adopt", f"matches in {donor.root}", donor)
            if self.experiment.fingerprint(stage) is None:
                fault = f"in {donor.root}, {mismatch}"
        if self.first:
            raise TbsrError(
                f"cannot start at {self.first}: {stage} is missing or stale ({fault}); "
                f"pass --stage {stage.number}, or leave --stage out"
            )
        return Step(stage, "run", fault)

    def _workers(self, experiment: Experiment) -> AbstractContextManager[Workers]:
        if not self.scheduler:
            return local_workers(self.jobs)
        from tbsr.runtime.cluster import cluster_workers

        return cluster_workers(self.scheduler, experiment.root / "stages" / ".cluster", self.jobs)

    def _run(self, step: Step) -> None:
        stage = step.stage
        record: dict[str, object] = {"fingerprint": self._wanted[stage]}
        # A cluster's workers have working directories of their own.
        experiment = Experiment(self.experiment.root.absolute())
        with (
            experiment.journal({"stage": stage.name, **self._wanted[stage]}) as steps,
            _logging_to(experiment.log(stage)),
            experiment.making(stage, record) as out,
            self._workers(experiment) as workers,
        ):
            log.info("%s", step)
            wall, cpu = time.perf_counter(), time.process_time()
            folders = {other.name: experiment.folder(other) for other in STAGES}
            job = Job(self.task, self.settings, workers, folders, stage.name, out, Journal(steps))
            importlib.import_module(stage.module).run(job)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            record["seconds"] = {"wall": round(wall, 2), "cpu": round(cpu, 2)}
            log.info("%s took %.1f s", stage, wall)


@contextmanager
def _logging_to(path: Path) -> Iterator[None]:
    handler = logging.FileHandler(path, "a", "utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    logger = logging.getLogger("tbsr")
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        handler.close()
