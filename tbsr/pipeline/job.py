"""What a running stage has to work with."""

from dataclasses import dataclass
from pathlib import Path

from tbsr.parallel import Workers
from tbsr.pipeline.experiment import Experiment
from tbsr.pipeline.plan import find_stage
from tbsr.pipeline.task import Task
from tbsr.settings import Settings


@dataclass(frozen=True)
class Job:
    task: Task
    settings: Settings
    workers: Workers
    experiment: Experiment
    out: Path  # an empty folder for the stage's output

    def folder(self, stage: str) -> Path:
        """The output of an earlier stage."""
        return self.experiment.folder(find_stage(stage))
