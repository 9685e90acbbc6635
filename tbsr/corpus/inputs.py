"""The one way in for users' data: a Kaldi, Common Voice or plain folder, or audio files."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tbsr.corpus.layouts.common_voice import read_common_voice, tables_of
from tbsr.corpus.layouts.kaldi import read_kaldi_folder
from tbsr.corpus.layouts.naming import numbered
from tbsr.corpus.layouts.pairing import ANNOTATIONS, RecordingFiles, list_folder, suffix_of
from tbsr.corpus.layouts.plain import read_plain_folder
from tbsr.corpus.pooling import distinct
from tbsr.corpus.transcripts.choosing import TranscriptReader
from tbsr.corpus.utterance import Utterance, whole_file
from tbsr.errors import Complain, FileError, TbsrError, stop

log = logging.getLogger(__name__)


def is_data(path: Path) -> bool:
    """Whether this is a data folder, or one of Common Voice's tables, which stands for one."""
    return path.is_dir() or bool(tables_of(path))


def check_folder(folder: Path) -> None:
    if not is_data(folder):
        problem = "this is a file" if folder.exists() else "there is no such folder"
        raise FileError(folder, None, f"{problem}; name a folder of recordings")


def check_tiers(folders: Sequence[Path], tiers: Sequence[str]) -> None:
    """Refuse a choice of tiers that applies to none of a command's folders."""
    if tiers and not any(map(takes_tiers, folders)):
        raise TbsrError(
            f"--tier {', '.join(tiers)} applies to nothing: no recording has a TextGrid or ELAN "
            "file that is read with it; put one of the same name beside it, or leave out --tier"
        )


def takes_tiers(path: Path) -> bool:
    """Whether this is a plain folder with an annotated recording."""
    is_plain = path.is_dir() and not (path / "wav.scp").is_file() and not tables_of(path)
    return is_plain and any(recording.annotations for recording in list_folder(path).recordings)


def read_data_dirs(
    folders: Sequence[Path],
    *,
    need_text: bool,
    allow_pipes: bool = False,
    tiers: Sequence[str] = (),
    complain: Complain = stop,
    need_audio: bool = True,
) -> list[list[Utterance]]:
    """Each folder's utterances, sorted by id. `tiers` must apply to one of the folders at least."""
    for folder in folders:
        check_folder(folder)
    check_tiers(folders, tiers)
    groups = [_read(folder, need_text, allow_pipes, tiers, complain) for folder in folders]
    return [*map(_with_channels, groups)] if need_audio else groups


def read_data_dir(
    folder: Path,
    *,
    need_text: bool,
    allow_pipes: bool = False,
    tiers: Sequence[str] = (),
    complain: Complain = stop,
    need_audio: bool = True,
) -> list[Utterance]:
    """A folder's utterances, sorted by id. With `need_text`, each has its words as typed."""
    return read_data_dirs(
        [folder],
        need_text=need_text,
        allow_pipes=allow_pipes,
        tiers=tiers,
        complain=complain,
        need_audio=need_audio,
    )[0]


def _read(
    folder: Path, need_text: bool, allow_pipes: bool, tiers: Sequence[str], complain: Complain
) -> list[Utterance]:
    if (folder / "wav.scp").is_file():
        found = read_kaldi_folder(folder, need_text, allow_pipes, complain)
    elif tables_of(folder):
        found = read_common_voice(folder, need_text, complain)
    else:
        found = read_plain_folder(folder, need_text, tiers, complain)
    return sorted(found, key=lambda u: u.id)


def _with_channels(utterances: list[Utterance]) -> list[Utterance]:
    from tbsr.corpus.audio.channels import with_channels

    return with_channels(utterances)


def utterances_of(
    inputs: Sequence[Path], allow_pipes: bool = False, tiers: Sequence[str] = ()
) -> list[Utterance]:
    """The utterances of audio files and folders, in the order given, with their recordings named.

    A file is one utterance, named after it, by a speaker of its own; with `tiers`, it has the
    segments and speakers of an annotation file beside it. Inputs never share an id, or any other
    speaker: a name that an earlier one has used gets a number. A recording's name never does.
    """
    annotated = _annotated([path for path in inputs if not is_data(path)]) if tiers else {}
    if not annotated:
        check_tiers(inputs, tiers)
    groups = [
        _read(path, False, allow_pipes, tiers, stop)
        if is_data(path)
        else _read_file(path, annotated.get(path), tiers)
        for path in inputs
    ]
    groups = [*map(_with_channels, groups)]
    people = [
        {u.speaker for u in group} - {whole_file(path).speaker} if path in annotated else set()
        for path, group in zip(inputs, groups, strict=True)
    ]
    ids = distinct([{u.id for u in group} for group in groups])
    others = [
        {u.speaker for u in group} - named for group, named in zip(groups, people, strict=True)
    ]
    _, *speakers = distinct([set().union(*people), *others])
    utterances = []
    for path, group, id_of, speaker_of in zip(inputs, groups, ids, speakers, strict=True):
        for u in group:
            if id_of[u.id] != u.id:
                log.warning("%s: the id %s is taken, so this is %s", path, u.id, id_of[u.id])
            speaker, recording = speaker_of.get(u.speaker, u.speaker), u.recording or u.id
            utterances.append(replace(u, id=id_of[u.id], speaker=speaker, recording=recording))
    return utterances


def _annotated(files: Sequence[Path]) -> dict[Path, RecordingFiles]:
    """Those that have an annotation file beside them."""
    folders = {path.parent for path in files if path.is_file()}
    recordings = (found for folder in folders for found in list_folder(folder, False).recordings)
    by_media = {path: found for found in recordings if found.annotations for path in found.media}
    return {path: by_media[path] for path in files if path in by_media}


def _read_file(
    path: Path, annotated: RecordingFiles | None, tiers: Sequence[str]
) -> list[Utterance]:
    if suffix_of(path) in ANNOTATIONS:
        cure = "name its recording and add --tier NAME, or name its folder"
        raise FileError(
            path, None, f"this is an annotation file; to transcribe its segments, {cure}"
        )
    whole = replace(whole_file(path), recording=path.stem)
    return [*numbered(TranscriptReader(tiers).segments(annotated, whole))] if annotated else [whole]
