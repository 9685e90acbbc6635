"""The unit of speech that every reader of data gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tbsr.errors import FileError
from tbsr.limits import UTTERANCE_SECONDS, UTTERANCE_WORDS
from tbsr.runtime.files import read_json, write_json


@dataclass(frozen=True)
class Utterance:
    """A stretch of a recording, by one speaker."""

    id: str
    #: An audio file's absolute path, or a shell command that writes audio and ends in ``|``.
    source: str
    speaker: str
    #: Seconds into the recording. No end means the recording's own.
    start: float = 0.0
    end: float | None = None
    words: tuple[str, ...] | None = None
    #: "f" or "m", where it is known.
    gender: str | None = None
    #: For a segment, its recording's name.
    recording: str | None = field(default=None, compare=False, repr=False)
    #: The file and line that list it, if there are any.
    origin: str = field(default="", compare=False, repr=False)
    #: The channel that holds this speech, from 0. None means all of them, mixed down.
    channel: int | None = None
    #: The TextGrid or ELAN file that it is a segment of, if any.
    annotation: Path | None = field(default=None, compare=False, repr=False)

    @property
    def is_segment(self) -> bool:
        """Whether this is a part of its recording, and not simply all of it."""
        return self.start > 0 or self.end is not None

    def error(self, predicate: str) -> FileError:
        return FileError(self.origin or self.source, None, f"{self.id} {predicate}")


def check_utterance(utterance: Utterance, seconds: float) -> None:
    """Refuse one that is too long to train on."""
    if seconds > UTTERANCE_SECONDS or len(utterance.words or ()) > UTTERANCE_WORDS:
        raise utterance.error(
            f"is over the limit for training, of {UTTERANCE_SECONDS // 60} minutes and "
            f"{UTTERANCE_WORDS} words; divide it with a TextGrid, an ELAN file or segments"
        )


def is_command(source: str) -> bool:
    """Whether a source is a shell command, and not a path."""
    return source.endswith("|")


def as_id(name: str) -> str:
    """A name as one field of a UTF-8 table."""
    return "_".join(name.encode(errors="replace").decode().split()) or "_"


def whole_file(path: Path) -> Utterance:
    if is_command(path.name):
        raise FileError(path, None, "a name that ends in | looks like a command; rename the file")
    return Utterance(as_id(path.stem), str(path.absolute()), speaker=as_id(path.stem))


def save_utterances(path: Path, utterances: Sequence[Utterance]) -> None:
    """As a model or an experiment keeps them."""
    records = [{**vars(utterance), "origin": ""} for utterance in utterances]
    for record in records:
        del record["annotation"]
        if record["channel"] is None:
            del record["channel"]
    write_json(path, records)


def load_utterances(path: Path) -> list[Utterance]:
    return [Utterance(**row | {"words": tuple(row["words"] or ())}) for row in read_json(path)]
