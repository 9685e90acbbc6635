"""The one way in for users' data: a Kaldi data folder, a plain folder, or audio files."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path

from tbsr.corpus.datadir import read_kaldi_folder
from tbsr.corpus.plain import has_annotations, names_speaker, read_plain_folder
from tbsr.corpus.utterance import Utterance, is_command, whole_file
from tbsr.errors import Complain, FileError, TbsrError, stop

log = logging.getLogger(__name__)


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        problem = "this is a file" if folder.exists() else "there is no such folder"
        raise FileError(folder, None, f"{problem}; name a folder of recordings")


def check_tiers(inputs: Sequence[Path], tiers: Sequence[str]) -> None:
    """Refuse a choice of tiers that applies to none of a command's inputs."""
    if tiers and not any(map(takes_tiers, inputs)):
        raise TbsrError(
            f"--tier {', '.join(tiers)} applies to nothing: no recording has a TextGrid or ELAN "
            "file that is read with it; put one of the same name beside it, or leave out --tier"
        )


def takes_tiers(path: Path) -> bool:
    return path.is_dir() and not (path / "wav.scp").is_file() and has_annotations(path)


def read_data_dirs(
    folders: Sequence[Path],
    *,
    need_text: bool,
    allow_pipes: bool = False,
    tiers: Sequence[str] = (),
    complain: Complain = stop,
) -> list[list[Utterance]]:
    """Each folder's utterances, sorted by id. `tiers` must apply to one of the folders at least."""
    for folder in folders:
        check_folder(folder)
    check_tiers(folders, tiers)
    return [_read(folder, need_text, allow_pipes, tiers, complain) for folder in folders]


def read_data_dir(
    folder: Path,
    *,
    need_text: bool,
    allow_pipes: bool = False,
    tiers: Sequence[str] = (),
    complain: Complain = stop,
) -> list[Utterance]:
    """A folder's utterances, sorted by id. With `need_text`, each has its words as typed."""
    return read_data_dirs(
        [folder], need_text=need_text, allow_pipes=allow_pipes, tiers=tiers, complain=complain
    )[0]


def _read(
    folder: Path, need_text: bool, allow_pipes: bool, tiers: Sequence[str], complain: Complain
) -> list[Utterance]:
    if (folder / "wav.scp").is_file():
        found = read_kaldi_folder(folder, need_text, allow_pipes, complain)
    else:
        found = read_plain_folder(folder, need_text, tiers, complain)
    return sorted(found, key=_id)


def pooled(groups: Sequence[Sequence[Utterance]]) -> list[Utterance]:
    """Several folders' utterances as one set, sorted by id.

    Speech that an earlier folder has counts once, and an id that one has used gets a number.
    So does a speaker's name, unless both folders give it to a person.
    """
    groups = [*_without_repeats(groups)] if groups[1:] else groups
    ids = _distinct([{u.id for u in group} for group in groups])
    people = {u.speaker for group in groups for u in group if names_speaker(u)}
    unnamed = [{u.speaker for u in group if not names_speaker(u)} for group in groups]
    _, *speakers = _distinct([people, *unnamed])
    utterances = [
        replace(u, id=id_of[u.id], speaker=u.speaker if names_speaker(u) else speaker_of[u.speaker])
        for group, id_of, speaker_of in zip(groups, ids, speakers, strict=True)
        for u in group
    ]
    genders = {u.speaker: u.gender for u in reversed(utterances) if u.gender}
    return sorted((replace(u, gender=genders.get(u.speaker)) for u in utterances), key=_id)


def _id(utterance: Utterance) -> str:
    return utterance.id


def _without_repeats(groups: Sequence[Sequence[Utterance]]) -> Iterator[list[Utterance]]:
    real = cache(lambda source: source if is_command(source) else os.path.realpath(source))
    earlier: dict[tuple[str, float, float | None], list[Utterance]] = {}
    for group in groups:
        fresh = defaultdict(list)
        for u in group:
            if (stretch := (real(u.source), u.start, u.end)) not in earlier:
                fresh[stretch].append(u)
            elif all(u.words != other.words for other in earlier[stretch]):
                first = earlier[stretch][0]
                problem = f"is the same speech as {first.id} of an earlier folder"
                raise u.error(f"{problem}, with other words; remove the one that is wrong")
        earlier |= fresh
        yield [u for same in fresh.values() for u in same]


def utterances_of(
    inputs: Sequence[Path], allow_pipes: bool = False, tiers: Sequence[str] = ()
) -> list[Utterance]:
    """The utterances of audio files and folders, in the order given, with their recordings named.

    A file is one utterance, named after it, by a speaker of its own. Inputs never share an id or
    a speaker: a name that an earlier one has used gets a number. A recording's name never does.
    """
    check_tiers(inputs, tiers)
    groups = [
        _read(path, False, allow_pipes, tiers, stop)
        if path.is_dir()
        else [replace(whole_file(path), recording=path.stem)]
        for path in inputs
    ]
    ids = _distinct([{u.id for u in group} for group in groups])
    speakers = _distinct([{u.speaker for u in group} for group in groups])
    utterances = []
    for path, group, id_of, speaker_of in zip(inputs, groups, ids, speakers, strict=True):
        for u in group:
            if id_of[u.id] != u.id:
                log.warning("%s: the id %s is taken, so this is %s", path, u.id, id_of[u.id])
            named = replace(u, recording=u.recording or u.id)
            utterances.append(replace(named, id=id_of[u.id], speaker=speaker_of[u.speaker]))
    return utterances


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
