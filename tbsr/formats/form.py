"""The formats by name, and what is to be written in one."""

from typing import NamedTuple

from tbsr.errors import TbsrError

SUFFIXES = {
    "text": ".txt",
    "json": ".json",
    "ctm": ".ctm",
    "srt": ".srt",
    "vtt": ".vtt",
    "textgrid": ".TextGrid",
    "eaf": ".eaf",
    "slf": ".slf",
}
#: These hold one recording each, so they cannot follow one another in a stream.
WHOLE_FILE = ("srt", "vtt", "textgrid", "eaf")


class Form(NamedTuple):
    """What to write."""

    name: str
    n_best: int | None = None
    #: "phone" puts an alignment's phones into the formats that have only one tier.
    unit: str = "word"

    @property
    def needs_lattice(self) -> bool:
        return self.name == "slf" or self.n_best is not None

    def check(self) -> None:
        if self.name not in SUFFIXES:
            raise TbsrError(f"there is no format '{self.name}'; use one of {', '.join(SUFFIXES)}")
        if self.n_best is not None and self.name not in ("text", "json"):
            raise TbsrError(f"{self.name} cannot hold N-best lists; use --format text or json")
