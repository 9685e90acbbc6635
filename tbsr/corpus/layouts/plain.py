"""Plain folders: audio files, each with its transcript or annotation beside it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tbsr.corpus.layouts.kaldi import read_genders
from tbsr.corpus.layouts.naming import joined, numbered
from tbsr.corpus.layouts.pairing import (
    AUDIO,
    MBOSHI,
    Listing,
    RecordingFiles,
    list_folder,
    suffix_of,
)
from tbsr.corpus.layouts.unpaired import CURE, cause
from tbsr.corpus.transcripts.choosing import TranscriptReader
from tbsr.corpus.utterance import Utterance
from tbsr.errors import Complain, FileError, reporting, stop

log = logging.getLogger(__name__)


def read_plain_folder(
    folder: Path, need_text: bool, tiers: Sequence[str], complain: Complain
) -> list[Utterance]:
    """Each folder that holds recordings is a speaker, unless transcripts name theirs.

    With `need_text`, a recording with no transcript is left out, as is one with no recording.
    """
    listing, top = list_folder(folder), folder.resolve().name
    if not listing.recordings:
        raise FileError(folder, None, _no_audio(listing))
    wholes = {recording: _whole(folder, top, recording) for recording in listing.recordings}
    utterances: list[Utterance] = []
    names = {name for r, whole in wholes.items() for name in (whole.id, joined(r.audio.stem))}
    reader = TranscriptReader(tiers, names)
    for recording, whole in wholes.items():
        with reporting(complain):
            if not need_text:
                utterances += reader.segments(recording, whole)
            elif recording.transcripts:
                utterances += reader.transcribed(recording, whole)
    if need_text:
        _warn_once(reader.passed_over, "")
        _report_doubts(reader.doubts, sum(bool(r.transcripts) for r in wholes), complain)
        _report_unpaired(folder, listing, bool(utterances), complain)
    genders = read_genders(folder, complain)
    return [replace(u, gender=genders.get(u.speaker)) for u in numbered(utterances)]


def report(left_out: Sequence[FileError], complain: Complain) -> None:
    """These stop nothing, but are listed where all mistakes are."""
    if complain is stop:
        _warn_once(left_out, " that tbsr validate lists")
    else:
        for error in left_out:
            complain(error)


def _warn_once(errors: Sequence[FileError], where: str) -> None:
    if errors:
        log.warning(
            "%s%s", errors[0], f" (and {len(errors) - 1} more{where})" if errors[1:] else ""
        )


def _whole(root: Path, top: str, recording: RecordingFiles) -> Utterance:
    audio = recording.audio
    folders = audio.relative_to(root).parts[:-1]
    speaker = joined(*folders or [top])
    if any(suffix_of(path) == MBOSHI for path in recording.transcripts):
        speaker = joined(audio.stem.partition("_")[0])
    return Utterance(joined(*folders, audio.stem), str(audio.absolute()), speaker)


def _no_audio(listing: Listing) -> str:
    suffixes = sorted({suffix_of(path) for path in (*listing.orphans, *listing.others)} - {""})
    only = f", only {' '.join(suffixes[:12])}" if suffixes else ""
    cure = f"check the path, or unpack the recordings or convert them to {AUDIO[0]}"
    return f"found no wav.scp here, and no audio file at any depth{only}; {cure}"


def _report_doubts(doubts: Sequence[FileError], transcripts: int, complain: Complain) -> None:
    """A few transcripts may happen to begin with their names. If most do, they may be drafts."""
    if len(doubts) > max(1, transcripts / 2):
        for doubt in doubts:
            complain(doubt)
    else:
        _warn_once(doubts, "")


def _report_unpaired(folder: Path, listing: Listing, has_speech: bool, complain: Complain) -> None:
    lacking = [recording.audio for recording in listing.recordings if not recording.transcripts]
    why = cause(lacking[0], listing) if lacking else None
    if complain is stop and not has_speech:
        raise FileError(folder, None, f"found no transcribed speech; {why or CURE}")
    problem = "found no {} of this name beside it, so it is left out"
    errors = [FileError(path, None, problem.format("transcript")) for path in lacking]
    errors += [FileError(path, None, problem.format("recording")) for path in listing.orphans]
    if why:
        errors[0] = FileError(lacking[0], None, f"{problem.format('transcript')}: {why}")
    report(errors, complain)
