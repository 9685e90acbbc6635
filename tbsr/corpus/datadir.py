"""Kaldi data folders: wav.scp and, optionally, segments, text, utt2spk and spk2gender."""

import logging
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import count
from pathlib import Path

from tbsr.corpus.output import write_files
from tbsr.corpus.table import Row, format_table, read_table
from tbsr.errors import FileError
from tbsr.files import read_json, write_json

logger = logging.getLogger(__name__)

GENDERS = {"f": "f", "female": "f", "m": "m", "male": "m"}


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
    #: For a segment, its recording's key in wav.scp.
    recording: str | None = field(default=None, compare=False, repr=False)

    @property
    def is_segment(self) -> bool:
        """Whether this is a part of its recording, and not simply all of it."""
        return self.start > 0 or self.end is not None


def is_command(source: str) -> bool:
    """Whether a source is a shell command, and not a path."""
    return source.endswith("|")


def read_data_dir(folder: Path, *, need_text: bool, allow_pipes: bool = False) -> list[Utterance]:
    """A folder's utterances, sorted by id.

    With `need_text`, utterances and transcripts must match one to one. Without, an utterance has
    words if the folder gives it any.
    """
    if not (folder / "wav.scp").is_file():
        raise FileError(folder, None, "found no wav.scp here; name a Kaldi data folder")
    rows = read_table(folder / "wav.scp")
    sources = _sources(rows, allow_pipes)
    if (folder / "segments").exists():
        rows = read_table(folder / "segments")
        utterances = [_segment(row, sources) for row in rows.values()]
    else:
        utterances = [Utterance(key, source, speaker=key) for key, source in sources.items()]
    if not utterances:
        raise FileError(folder, None, "found no utterance; list some in wav.scp (and segments)")

    speakers = _speakers(folder / "utt2spk", rows)
    genders = _genders(folder / "spk2gender")
    words = _words(folder / "text", rows, need_text)
    return [
        replace(
            u, speaker=speakers[u.id], words=words.get(u.id), gender=genders.get(speakers[u.id])
        )
        for u in sorted(utterances, key=lambda u: u.id)
    ]


def read_transcripts(path: Path) -> dict[str, tuple[str, ...]]:
    """A Kaldi ``text`` file: each utterance's words. An id alone has none."""
    return {key: row.words for key, row in read_table(path).items()}


def write_data_dir(folder: Path, utterances: Sequence[Utterance]) -> None:
    """Write a data folder, replacing only what an earlier call wrote there."""
    write_files(folder, format_data_dir(utterances))


def format_data_dir(utterances: Sequence[Utterance]) -> dict[str, bytes]:
    """The files of a data folder, by name."""
    utterances = sorted(utterances, key=lambda u: u.id)
    by_speaker = defaultdict(list)
    for utterance in utterances:
        by_speaker[utterance.speaker].append(utterance.id)
    tables = {
        "wav.scp": {u.id: u.source for u in utterances},
        "text": {u.id: " ".join(u.words) for u in utterances if u.words is not None},
        "utt2spk": {u.id: u.speaker for u in utterances},
        "spk2utt": {speaker: " ".join(ids) for speaker, ids in by_speaker.items()},
        "spk2gender": {u.speaker: u.gender for u in utterances if u.gender},
    }
    if any(u.is_segment for u in utterances):
        recordings = {u.source: u.id for u in reversed(utterances)}
        tables["wav.scp"] = {key: source for source, key in recordings.items()}
        tables["segments"] = {
            u.id: f"{recordings[u.source]} {u.start} {u.end or -1}" for u in utterances
        }
    return {name: format_table(values) for name, values in tables.items() if values}


def save_utterances(path: Path, utterances: Sequence[Utterance]) -> None:
    """As a model or an experiment keeps them."""
    write_json(path, [asdict(utterance) for utterance in utterances])


def load_utterances(path: Path) -> list[Utterance]:
    return [Utterance(**own | {"words": tuple(own["words"] or ())}) for own in read_json(path)]


def utterances_of(inputs: Sequence[Path], allow_pipes: bool = False) -> list[Utterance]:
    """The utterances of audio files and data folders, in the order given.

    A file is one utterance, named after it, by a speaker of its own. Inputs never share an id or
    a speaker: a name that an earlier one has used gets a number.
    """
    groups = [
        read_data_dir(path, need_text=False, allow_pipes=allow_pipes)
        if path.is_dir()
        else [whole_file(path)]
        for path in inputs
    ]
    ids = _distinct([{u.id for u in group} for group in groups])
    speakers = _distinct([{u.speaker for u in group} for group in groups])
    utterances = []
    for path, group, id_of, speaker_of in zip(inputs, groups, ids, speakers, strict=True):
        for u in group:
            if id_of[u.id] != u.id:
                logger.warning("%s: the id %s is taken, so this is %s", path, u.id, id_of[u.id])
            utterances.append(replace(u, id=id_of[u.id], speaker=speaker_of[u.speaker]))
    return utterances


def _sources(rows: Mapping[str, Row], allow_pipes: bool) -> dict[str, str]:
    sources = {}
    for key, row in rows.items():
        if not row.value:
            raise row.error(f"{key} has no audio; write the line as: {key} PATH")
        if is_command(row.value) and not allow_pipes:
            raise row.error("this is a command; if you trust it, pass --allow-pipes to run it")
        sources[key] = row.value if is_command(row.value) else str(Path(row.value).absolute())
    return sources


def _segment(row: Row, sources: Mapping[str, str]) -> Utterance:
    recording, *times = row.fields("RECORDING", "START", "END")
    if recording not in sources:
        raise row.error(f"the recording {recording} is not in wav.scp; add it, or remove this line")
    try:
        start, end = map(float, times)
    except ValueError:
        raise row.error("cannot read the times; write them in seconds, like 1.25") from None
    if not (0 <= start < math.inf and (end == -1 or start < end < math.inf)):
        raise row.error(
            f"{times[0]} to {times[1]} is not a stretch of time; "
            "give a start of 0 or more, and a later end or -1 for the recording's end"
        )
    stop = None if end == -1 else end
    return Utterance(row.key, sources[recording], row.key, start, stop, recording=recording)


def _speakers(path: Path, utterances: Mapping[str, Row]) -> dict[str, str]:
    if not path.exists():
        return {key: key for key in utterances}
    rows = read_table(path)
    _check_listed(utterances, rows, path)
    return {key: row.fields("SPEAKER")[0] for key, row in rows.items()}


def _genders(path: Path) -> dict[str, str]:
    rows = read_table(path) if path.exists() else {}
    for row in rows.values():
        if row.value.lower() not in GENDERS:
            raise row.error(
                f"'{row.value}' is not a known gender; write f or m, or remove the line"
            )
    return {key: GENDERS[row.value.lower()] for key, row in rows.items()}


def _words(path: Path, utterances: Mapping[str, Row], needed: bool) -> dict[str, tuple[str, ...]]:
    if needed and not path.exists():
        raise FileError(path, None, "this file is missing; write a line 'ID WORDS' an utterance")
    rows = read_table(path) if path.exists() else {}
    if needed:
        _check_listed(utterances, rows, path)
        _check_listed(rows, utterances, next(iter(utterances.values())).path)
    return {key: row.words for key, row in rows.items()}


def _check_listed(rows: Mapping[str, Row], other: Mapping[str, Row], other_path: Path) -> None:
    """Every key of one table must be in the other."""
    if missing := [row for key, row in rows.items() if key not in other]:
        more = f" (nor are {len(missing) - 1} more)" if len(missing) > 1 else ""
        raise missing[0].error(
            f"{missing[0].key} is not in {other_path}{more}; add it there, or remove this line"
        )


def whole_file(path: Path) -> Utterance:
    if is_command(path.name):
        raise FileError(path, None, "a name that ends in | looks like a command; rename the file")
    name = "_".join(path.stem.split()) or "_"
    return Utterance(name, str(path.absolute()), speaker=name)


def _distinct(groups: Sequence[set[str]]) -> Iterable[dict[str, str]]:
    """For each group, new names for its members that no other group has."""
    taken = set().union(*groups)
    seen: set[str] = set()
    for group in groups:
        names = {name: name for name in group}
        for name in sorted(group & seen):
            names[name] = next(new for n in count(2) if (new := f"{name}-{n}") not in taken)
            taken.add(names[name])
        seen |= group
        yield names
