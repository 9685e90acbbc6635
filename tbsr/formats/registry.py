"""The formats by name. Each writer is imported only when its format is asked for."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tbsr.errors import TbsrError

if TYPE_CHECKING:
    from tbsr.transcript import Transcript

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


def format_transcripts(
    transcripts: Sequence["Transcript"], name: str, n_best: int | None = None, unit: str = "word"
) -> str:
    """What standard output gets: each utterance's own lines, or the file of their recording."""
    from tbsr.formats import lines

    form = Form(name, n_best, unit)
    if name in WHOLE_FILE:
        return format_recording(transcripts, form)
    form.check()
    return "".join(lines.of_utterance(own, form) for own in transcripts)


def format_recording(
    transcripts: Sequence["Transcript"], form: Form, folder: Path | None = None
) -> str:
    """The file for one recording's utterances, on its time axis. It is to lie in `folder`."""
    form.check()
    transcripts = sorted(transcripts, key=lambda own: (own.utterance.start, own.id))
    match form.name:
        case "srt" | "vtt":
            from tbsr.formats import subtitles

            return (subtitles.srt if form.name == "srt" else subtitles.vtt)(transcripts, form.unit)
        case "textgrid":
            from tbsr.formats.textgrid import textgrid

            return textgrid(transcripts, form.unit)
        case "eaf":
            from tbsr.formats.eaf import eaf

            return eaf(transcripts, form.unit, folder)
        case _:
            from tbsr.formats import lines

            return lines.of_recording(transcripts, form)
