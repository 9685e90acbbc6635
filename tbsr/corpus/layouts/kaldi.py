"""Kaldi data folders: wav.scp, and the tables of segments, words, speakers and channels."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from tbsr.corpus.table import Row, format_table, read_table
from tbsr.corpus.utterance import Utterance, is_command
from tbsr.errors import Complain, FileError, reporting
from tbsr.runtime.outputs import Ledger
from tbsr.text.reading import split_fields

GENDERS = {"f": "f", "female": "f", "m": "m", "male": "m"}


def read_kaldi_folder(
    folder: Path, need_text: bool, allow_pipes: bool, complain: Complain
) -> list[Utterance]:
    """With `need_text`, utterances and transcripts must match one to one."""

    def table(name: str) -> dict[str, Row]:
        return read_table(folder / name, complain) if (folder / name).exists() else {}

    recordings, segmented = table("wav.scp"), (folder / "segments").exists()
    listing, rows = ("segments", table("segments")) if segmented else ("wav.scp", recordings)
    if not rows:
        raise FileError(folder, None, "found no utterance; list some in wav.scp (and segments)")
    sources, utterances = {}, []
    channels = _recording_channels(table("reco2file_and_channel"), complain)
    for key, row in recordings.items():
        with reporting(complain):
            sources[key] = _source(row, allow_pipes)
    for key, row in rows.items():
        with reporting(complain):
            u = _segment(row, recordings) if segmented else Utterance(key, "", key)
            channel = channels.get(u.recording or key) if u.channel is None else u.channel
            if source := sources.get(u.recording or key):
                origin = f"{row.path}:{row.line}"
                utterances.append(replace(u, source=source, origin=origin, channel=channel))

    speakers, speaker_rows = {}, table("utt2spk")
    if (folder / "utt2spk").exists():
        _check_listed(rows, speaker_rows, folder / "utt2spk", complain)
    for key, row in speaker_rows.items():
        with reporting(complain):
            (speakers[key],) = row.fields("SPEAKER")
    genders, texts = read_genders(folder, complain), table("text")
    if need_text and (folder / "text").exists():
        _check_listed(rows, texts, folder / "text", complain)
        _check_listed(texts, rows, folder / listing, complain)
    elif need_text:
        problem = "this file is missing; write a line 'ID WORDS' an utterance"
        complain(FileError(folder / "text", None, problem))

    def complete(u: Utterance) -> Utterance:
        speaker, words = speakers.get(u.id, u.id), texts[u.id].words if u.id in texts else None
        return replace(u, speaker=speaker, words=words, gender=genders.get(speaker))

    return [*map(complete, utterances)]


def read_genders(folder: Path, complain: Complain) -> dict[str, str]:
    """By speaker, as far as the folder has a spk2gender."""
    path, genders = folder / "spk2gender", {}
    for key, row in (read_table(path, complain) if path.exists() else {}).items():
        if gender := GENDERS.get(row.value.lower()):
            genders[key] = gender
        else:
            cure = "write f or m, or remove the line"
            complain(row.error(f"'{row.value}' is not a known gender; {cure}"))
    return genders


def read_transcripts(path: Path) -> dict[str, tuple[str, ...]]:
    """A Kaldi ``text`` file: each utterance's words. An id alone has none."""
    return {key: row.words for key, row in read_table(path).items()}


def write_data_dir(folder: Path, utterances: Sequence[Utterance]) -> None:
    """Write a data folder, replacing only what an earlier call wrote there."""
    Ledger(folder, "prepare").write_all(format_data_dir(utterances))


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
    if any(u.is_segment or u.channel is not None for u in utterances):
        recordings = {u.source: u.id for u in reversed(utterances)}
        tables["wav.scp"] = {key: source for source, key in recordings.items()}
        tables["segments"] = {
            u.id: f"{recordings[u.source]} {u.start} {u.end or -1}"
            + ("" if u.channel is None else f" {u.channel}")
            for u in utterances
        }
    return {name: format_table(values) for name, values in tables.items() if values}


def _source(row: Row, allow_pipes: bool) -> str:
    if not row.value:
        raise row.error(f"{row.key} has no audio; write the line as: {row.key} PATH")
    if "\0" in row.value:
        raise row.error("this line holds a NUL character; type it again")
    if is_command(row.value) and not allow_pipes:
        raise row.error("this is a command; if you trust it, pass --allow-pipes to run it")
    return row.value if is_command(row.value) else str(Path(row.value).absolute())


def _segment(row: Row, recordings: Mapping[str, Row]) -> Utterance:
    """All but its source."""
    has_channel = len(split_fields(row.value)) > 3
    recording, *times = row.fields("RECORDING", "START", "END", *["CHANNEL"] * has_channel)
    channel = _channel(row, times.pop(), first=0) if has_channel else None
    if recording not in recordings:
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
    return Utterance(row.key, "", row.key, start, stop, recording=recording, channel=channel)


def _recording_channels(rows: Mapping[str, Row], complain: Complain) -> dict[str, int]:
    """From reco2file_and_channel, whose numbers start at 1, as NIST's do, unless it has a 0."""
    channels, first = {}, int(all(row.words[-1:] != ("0",) for row in rows.values()))
    for key, row in rows.items():
        with reporting(complain):
            channels[key] = _channel(row, row.fields("FILE", "CHANNEL")[1], first)
    return channels


def _channel(row: Row, name: str, first: int) -> int:
    if re.fullmatch("[A-Ha-h]", name):
        return ord(name.upper()) - ord("A")
    if re.fullmatch("[0-9]{1,2}", name) and int(name) >= first:
        return int(name) - first
    cure = f"write A or {first} for the left one, and B or {first + 1} for the right"
    raise row.error(f"'{name}' is not a channel; {cure}")


def _check_listed(
    rows: Mapping[str, Row], other: Mapping[str, Row], other_path: Path, complain: Complain
) -> None:
    """Every key of one table must be in the other."""
    missing = [row for key, row in rows.items() if key not in other]
    for number, row in enumerate(missing):
        more = f" (nor are {len(missing) - 1} more)" if missing[1:] and not number else ""
        cure = "add it there, or remove this line"
        complain(row.error(f"{row.key} is not in {other_path}{more}; {cure}"))
