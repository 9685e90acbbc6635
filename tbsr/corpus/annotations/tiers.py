"""The tiers of an annotation file, and whose speech each is."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tbsr.corpus.annotations.tier_names import parse_name

#: What ELAN's importers write for a participant whom they do not know.
NOBODY = ("", "unknown", "***")


class Label(NamedTuple):
    start: float  # seconds
    end: float
    text: str


@dataclass(eq=False)
class Tier:
    name: str
    labels: list[Label]
    participant: str = ""
    kind: str = ""  # ELAN's linguistic type
    parent: "Tier | None" = None
    points: bool = False
    #: The parent's segments for which this tier has no annotation yet.
    vacant: list[tuple[float, float]] = field(default_factory=list)
    #: Why some annotation is not among the labels, and the cure.
    problem: str | None = None

    @property
    def has_text(self) -> bool:
        return bool(self.problem) or any(label.text for label in self.labels)

    @property
    def lineage(self) -> list["Tier"]:
        """This tier, then its ancestors."""
        tiers = [self]
        while parent := tiers[-1].parent:
            tiers.append(parent)
        return tiers


def speaker_of(tier: Tier) -> str:
    """The participant, or else the person in the name, of this tier or the nearest ancestor."""
    lineage = tier.lineage
    names = [ancestor.participant for ancestor in lineage]
    names += [parse_name(ancestor.name).speaker for ancestor in lineage]
    if parse_name(lineage[-1].name).is_bare:
        names.append(lineage[-1].name.strip())
    return next((name for name in names if name.lower() not in NOBODY), "")
