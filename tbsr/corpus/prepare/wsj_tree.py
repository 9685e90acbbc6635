"""Laying any speech out as WSJ0 discs, so that the WSJ recipe runs without the licensed corpus."""

import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import ncompress
import numpy as np
import soundfile

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.prepare.wsj_discs import (
    DEV_FOLDER,
    SPEAKER_INFO,
    TEST_INDEX,
    TRAIN_INDEX,
    dot_name,
)
from tbsr.corpus.utterance import Utterance
from tbsr.runtime.outputs import Ledger
from tbsr.runtime.parallel import local_workers

#: The name of the discs' ledger.
COMMAND = "discs"
RATE = 16000
SESSION_SIZE = 40
DOCUMENTS = "11-13.1/wsj0"
#: Each set's disc, its folder, and the first character of its speakers' names.
PLACES = {
    "train": ("11-1.1", "si_tr_s", "0"),
    "dev": ("11-6.1", DEV_FOLDER, "2"),
    "test": ("11-14.1", "si_et_05", "4"),
}


def write_tree(
    root: Path,
    sets: Mapping[str, Sequence[Utterance]],
    models: Mapping[str, bytes],
    notes: Mapping[str, bytes] | None = None,
) -> None:
    """Write the sets "train", "dev" and "test" as discs, under names in WSJ0's style.

    An utterance's words go into its .dot file as they are. `models` are ARPA texts, by their path
    below wsj0. `notes` are further files, by their path below the root; they are written last.
    """
    recordings = {
        "{}/wsj0/{}/".format(*PLACES[name]) + f"{u.speaker}/{u.id}.wv1": u
        for name, utterances in sets.items()
        for u in _renamed(utterances, PLACES[name][2])
    }
    documents = {
        TRAIN_INDEX: _index(recordings, "train", ".wv1"),
        TEST_INDEX: _index(recordings, "test", ""),
        SPEAKER_INFO: _speaker_info(recordings),
        **{name: _packed(model) for name, model in models.items()},
    }
    files = {f"{DOCUMENTS}/{name}": content for name, content in documents.items()}
    files |= {**_dot_files(recordings), **(notes or {})}
    ledger = Ledger(root, COMMAND)
    with local_workers() as workers:
        sounds = workers.map(_sphere, list(recordings.values()), "writing the discs")
        for name, sound in zip(recordings, sounds, strict=True):
            ledger.write(name, sound)
    for name, content in files.items():
        ledger.write(name, content)
    ledger.keep_only({*recordings, *files})


def _renamed(utterances: Sequence[Utterance], prefix: str) -> Iterator[Utterance]:
    """Ids like 01ic0201: the speaker, a letter, the session and the utterance."""
    by_speaker = defaultdict(list)
    for utterance in utterances:
        by_speaker[utterance.speaker].append(utterance)
    for number, spoken in enumerate(by_speaker.values(), start=int("11", 36)):
        speaker = prefix + _base36(number)
        for index, utterance in enumerate(spoken):
            session, place = divmod(index, SESSION_SIZE)
            name = f"{speaker}c{_base36(session + 1)}{_base36(place + 1)}"
            yield replace(utterance, id=name, speaker=speaker)


def _base36(number: int) -> str:
    return np.base_repr(number, 36).lower().zfill(2)


def _index(recordings: Mapping[str, Utterance], name: str, suffix: str) -> bytes:
    disc = PLACES[name][0]
    label = disc.replace("-", "_").replace(".", "_")
    paths = [path.removeprefix(f"{disc}/") for path in recordings if path.startswith(f"{disc}/")]
    lines = [f"{label}:{path.removesuffix('.wv1')}{suffix}\n" for path in paths]
    return f";; Index of the {name} set\n;;\n{''.join(lines)}".encode()


def _speaker_info(recordings: Mapping[str, Utterance]) -> bytes:
    genders = {u.speaker: u.gender for u in recordings.values() if u.gender}
    lines = [f"{speaker}\t{gender.upper()}\n" for speaker, gender in genders.items()]
    return f";; Speaker\tGender\n{''.join(lines)}".encode()


def _dot_files(recordings: Mapping[str, Utterance]) -> dict[str, bytes]:
    files: dict[str, bytes] = defaultdict(bytes)
    for path, u in recordings.items():
        line = f"{' '.join(u.words or ())} ({u.id})\n"
        files[f"{path.rpartition('/')[0]}/{dot_name(u.id)}"] += line.encode()
    return files


def _packed(model: bytes) -> bytes:
    header = b"A back-off language model. It starts at the line that reads \\data\\ alone.\n\n"
    return ncompress.compress(header + model)


def _sphere(utterance: Utterance) -> bytes:
    file = io.BytesIO()
    soundfile.write(file, read_audio(utterance, RATE), RATE, "PCM_16", format="NIST")
    return file.getvalue()
