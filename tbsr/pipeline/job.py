"""What a running stage has to work with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np

from tbsr.model.parts import Locator, Part
from tbsr.pipeline.task import Task, is_blind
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
    folders: Mapping[str, Path]  # of each stage, by its name
    stage: str
    out: Path  # an empty folder, which becomes the stage's when it has finished
    journal: Journal

    def folder(self, stage: str) -> Path:
        """The output of an earlier stage, or what this one has written so far."""
        return self.out if stage == self.stage else self.folders[stage]

    def part(self, part: Part, view: View = "final") -> Path:
        return locate(self.folder, view, part)

    def locator(self, view: View) -> Locator:
        return partial(self.part, view=view)

    def view_for(self, name: str) -> View:
        """The one that decodes a set of `Task.evaluated`."""
        return self.views[0] if is_blind(name) else "final"

    @property
    def destination(self) -> Path:
        """Where `out` goes when the stage has finished."""
        return self.folders[self.stage]

    @property
    def views(self) -> list[View]:
        """The one that tunes comes first."""
        return ["final"] if all(self.task.fit) else ["blind", "final"]

    def visible(self, view: View) -> Bools:
        """Which training utterances a view may learn from."""
        return np.array(self.task.fit) | (view == "final")


def locate(folder: Callable[[str], Path], view: View, part: Part) -> Path:
    """`folder` gives the output of a stage."""
    return folder(part.stage) / (view if part.has_blind_copy else "") / part.file
