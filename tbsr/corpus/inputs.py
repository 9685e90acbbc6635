"""The one way in for users' data: a Kaldi data folder, a plain folder, or audio files."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from tbsr.corpus.datadir import read_kaldi_folder
from tbsr.corpus.plain import read_plain_folder
from tbsr.corpus.utterance import Utterance, whole_file
from tbsr.errors import Complain, FileError, stop

log = logging.getLogger(__name__)


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        problem = "this is a file" if folder.exists() else "there is no such folder"
        raise FileError(folder, None, f"{problem}; name a folder of recordings")


def read_data_dir(
    folder: Path,
    *,
    need_text: bool,
    allow_pipes: bool = False,
    tiers: Sequence[str] = (),
    complain: Complain = stop,
) -> list[Utterance]:
    """A folder's utterances, sorted by id. With `need_text`, each has its words as typed."""
    check_folder(folder)
    if (folder / "wav.scp").is_file():
        found = read_kaldi_folder(folder, need_text, allow_pipes, complain)
    else:
        found = read_plain_folder(folder, need_text, tiers, complain)
    return sorted(found, key=lambda u: u.id)


def utterances_of(
    inputs: Sequence[Path], allow_pipes: bool = False, tiers: Sequence[str] = ()
) -> list[Utterance]:
    """The utterances of audio files and folders, in the order given, with their recordings named.

    A file is one utterance, named after it, by a speaker of its own. Inputs never share an id or
    a speaker: a name that an earlier one has used gets a number. A recording's name never does.
    """
    groups = [
        read_data_dir(path, need_text=False, allow_pipes=allow_pipes, tiers=tiers)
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
