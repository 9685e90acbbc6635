"""The stages in order, and the fingerprint that says whether one's output is still good."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tbsr.errors import TbsrError
from tbsr.pipeline.layout import DETAILS, MODEL, REPORT, RESULTS
from tbsr.runtime.code_digest import code_digest, file_of
from tbsr.settings.config import to_table
from tbsr.settings.sections import Settings

#: A fingerprint has the values of the settings, so it needs no digest of their defaults.
DEFAULTS = file_of(Settings.__module__)

#: Everything that a stage's output depends on, by a name that a user knows.
Fingerprint = dict[str, Any]


class Stage(NamedTuple):
    """Its code is the `run` function of the module of its name in `tbsr.pipeline.stages`."""

    number: int
    name: str
    inputs: tuple[str, ...]  # the digests that it depends on, at any remove
    publishes: tuple[str, ...] = ()  # parts of its output that also appear at the top of EXP
    since: int = 0  # the first stage whose settings and code bear on it
    more_sections: tuple[str, ...] = ()  # of the settings, besides the one of its name

    @property
    def label(self) -> str:
        return f"{self.number}-{self.name}"

    @property
    def module(self) -> str:
        return f"tbsr.pipeline.stages.{self.name}"

    def __str__(self) -> str:
        return f"stage {self.number} ({self.name})"


_ALIGNED = ("training data", "held-out speakers", "lexicon", "encoder")
_TRAINED = (*_ALIGNED, "dev data", "language model")
_DECODED = (*_TRAINED, "test data")
_SEARCHED = (*_DECODED, "training paths", "scored paths", "rescoring model")

STAGES = (
    Stage(0, "prepare", ("training data", "held-out speakers", "lexicon", "language model")),
    Stage(1, "features", ("training data", "dev data", "test data", "encoder"), since=1),
    Stage(2, "align", _ALIGNED),
    Stage(3, "project", _ALIGNED, more_sections=("adapt",)),
    Stage(4, "segment", _ALIGNED),
    Stage(5, "metric", _TRAINED),
    Stage(6, "select", _DECODED),
    Stage(7, "graph", _DECODED),
    Stage(8, "search", _SEARCHED, publishes=(MODEL,)),
    Stage(9, "score", _SEARCHED, publishes=(DETAILS, RESULTS, REPORT)),
)


def find_stage(key: str) -> Stage:
    """A stage by its number or name."""
    for stage in STAGES:
        if key in (str(stage.number), stage.name):
            return stage
    known = ", ".join(f"{stage.number} {stage.name}" for stage in STAGES)
    raise TbsrError(f"there is no stage {key}; give a number or name from: {known}")


def fingerprint(stage: Stage, digests: Mapping[str, str], settings: Settings) -> Fingerprint:
    """Its inputs, and the settings and code of the stages that lead to it.

    Stages are deterministic, so equal fingerprints mean equal outputs.
    """
    table, earlier = to_table(settings), STAGES[stage.since : stage.number + 1]
    return {
        **{name: digests[name] for name in stage.inputs},
        **{
            f"{section}.{key}": value
            for other in earlier
            for section in (other.name, *other.more_sections)
            for key, value in table.get(section, {}).items()
        },
        "code": code_digest((file_of(other.module) for other in earlier), [DEFAULTS]),
    }


def difference(old: Fingerprint | None, new: Fingerprint) -> str | None:
    """Why an output with the old fingerprint will not do, or None if it will."""
    if old is None:
        return "no complete output"
    changes = [
        f"{name} changed" + (f" from {old.get(name)} to {value}" if "." in name else "")
        for name, value in new.items()
        if old.get(name) != value
    ]
    return "; ".join(changes) or None
