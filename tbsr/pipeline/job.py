"""What a running stage has to work with."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from tbsr.pipeline.experiment import Experiment
from tbsr.pipeline.plan import find_stage
from tbsr.pipeline.task import Task
from tbsr.runtime.arrays import Bools
from tbsr.runtime.journal import Journal
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import Settings

#: The final recogniser learns from all the training speech. The one that tunes is blind to the
#: held-out speakers, if there are any.
View = Literal["final", "blind"]


@dataclass(frozen=True)
class Job:
    task: Task
    settings: Settings
    workers: Workers
    experiment: Experiment
    stage: str
    out: Path  # an empty folder for the stage's output
    journal: Journal

    def folder(self, stage: str) -> Path:
        """The output of an earlier stage, or what this one has written so far."""
        return self.out if stage == self.stage else self.experiment.folder(find_stage(stage))

    @property
    def destination(self) -> Path:
        """Where `out` goes when the stage has finished."""
        return self.experiment.folder(find_stage(self.stage))

    @property
    def views(self) -> list[View]:
        """The one that tunes comes first."""
        return ["final"] if all(self.task.fit) else ["blind", "final"]

    def visible(self, view: View) -> Bools:
        """Which training utterances a view may learn from."""
        return np.array(self.task.fit) | (view == "final")
