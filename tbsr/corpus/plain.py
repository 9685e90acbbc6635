"""Plain folders: audio files, each with its transcript or annotation beside it."""

import logging
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from tbsr.corpus.datadir import read_genders
from tbsr.corpus.utterance import Utterance, as_id
from tbsr.errors import Complain, FileError, reporting, stop
from tbsr.limits import LINE_BYTES
from tbsr.text import read_text, split_words

log = logging.getLogger(__name__)

#: Where a recording is there in several formats, the first of these is read.
AUDIO = (
    *(".wav", ".flac", ".aif", ".aiff", ".sph", ".wv1", ".au", ".caf"),
    *(".ogg", ".opus", ".m4a", ".mp3", ".aac", ".wma", ".amr", ".webm", ".mp4", ".mov"),
)
TEXTS, ANNOTATIONS = (".txt", ".lab"), (".eaf", ".textgrid")
#: A sub-folder with one of these holds tbsr's own clips of speech.
OUR_MARKERS = (".tbsr-experiment", ".made-by-tbsr-score")


def read_plain_folder(
    folder: Path, need_text: bool, tiers: Sequence[str], complain: Complain
) -> list[Utterance]:
    """Each folder that holds recordings is a speaker, unless annotations name theirs.

    With `need_text`, a recording with no transcript is left out, as is one with no recording.
    """
    utterances, unpaired, recordings = [], [], 0
    for files in _namesakes(folder):
        audio, texts, annotations = (
            [path for suffix in kind for path in files if path.suffix.lower() == suffix]
            for kind in (AUDIO, TEXTS, ANNOTATIONS)
        )
        transcripts = (annotations or texts) if tiers else (texts or annotations)
        recordings += bool(audio)
        if audio and (transcripts or not need_text):
            with reporting(complain):
                utterances += _read(_whole(folder, audio[0]), transcripts, need_text, tiers)
        elif need_text and (audio or transcripts):
            lacking = "transcript" if audio else "recording"
            problem = f"found no {lacking} of this name beside it, so it is left out"
            unpaired.append(FileError((audio or transcripts)[0], None, problem))
    if not recordings:
        problem = f"found no wav.scp here, and no audio file ({' '.join(AUDIO)}) at any depth"
        raise FileError(folder, None, f"{problem}; check the path")
    if complain is not stop:
        for error in unpaired:
            complain(error)
    elif not utterances:
        cure = "put a .txt, .lab, .TextGrid or .eaf of the same name beside each recording"
        raise FileError(folder, None, f"found no transcribed speech; {cure}")
    elif unpaired:
        more = f", like {len(unpaired) - 1} more that tbsr validate lists" if unpaired[1:] else ""
        log.warning("%s%s", unpaired[0], more)
    genders = read_genders(folder, complain)
    return [replace(u, gender=genders.get(u.speaker)) for u in _numbered(utterances)]


def has_annotations(folder: Path) -> bool:
    return any(path.suffix.lower() in ANNOTATIONS for files in _namesakes(folder) for path in files)


def names_speaker(u: Utterance) -> bool:
    """Whether the speaker is a person's name, and not the id or top folder that stands in."""
    if u.speaker == u.id or u.origin:
        return u.speaker != u.id
    top = as_id(unicodedata.normalize("NFC", Path(u.source).parent.resolve().name))
    return u.speaker != top or u.id.startswith(f"{top}-")


def _namesakes(root: Path) -> Iterator[list[Path]]:
    """The files of a folder that differ only in their suffix. Links are followed, once."""

    def refuse(error: OSError) -> None:
        raise FileError(error.filename, None, f"{error.strerror}; make this folder readable")

    seen = set()
    for place, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        real, ours = os.path.realpath(place), any(marker in names for marker in OUR_MARKERS)
        if real in seen or (ours and Path(place) != root):
            folders.clear()
            continue
        seen.add(real)
        if ours:  # --exp and --train are one folder
            folders[:] = set(folders) - {"details", "stages", "log", "model"}
        folders[:] = sorted(own for own in folders if not own.startswith((".", "__MACOSX")))
        by_stem = defaultdict(list)
        for path in (Path(place, name) for name in sorted(names) if not name.startswith(".")):
            by_stem[unicodedata.normalize("NFC", path.stem)].append(path)
        yield from by_stem.values()


def _whole(root: Path, audio: Path) -> Utterance:
    def name(*parts: str) -> str:
        return as_id(unicodedata.normalize("NFC", "-".join(parts)))

    folders = audio.relative_to(root).parts[:-1]
    speaker = name(*folders or [root.resolve().name])
    return Utterance(name(*folders, audio.stem), str(audio.absolute()), speaker)


def _read(
    whole: Utterance, transcripts: Sequence[Path], need_text: bool, tiers: Sequence[str]
) -> list[Utterance]:
    """A recording's utterances, on which all its transcripts must agree."""

    def read(path: Path) -> list[Utterance]:
        if path.suffix.lower() in ANNOTATIONS:
            return _segments(whole, path, need_text, tiers)
        words = split_words(read_text(path, most=LINE_BYTES)) if need_text else None
        return [replace(whole, words=words)]

    first, *others = [*map(read, transcripts)] or [[whole]]
    if any(own != first for own in others):
        problem = f"this and {transcripts[1].name} differ; move the one that is not to be used"
        raise FileError(transcripts[0], None, problem)
    return first


def _segments(
    whole: Utterance, path: Path, need_text: bool, tiers: Sequence[str]
) -> list[Utterance]:
    from tbsr.corpus.annotations import read_annotations

    segments = [
        Utterance(
            f"{whole.id}-{round(1000 * start):08}",
            whole.source,
            as_id(unicodedata.normalize("NFC", speaker)) if speaker else whole.speaker,
            start,
            end,
            split_words(text),
            recording=whole.id,
        )
        for start, end, text, speaker in read_annotations(path, tiers)
        if text.strip() or not need_text
    ]
    return segments if segments or need_text else [whole]


def _numbered(utterances: Sequence[Utterance]) -> Iterator[Utterance]:
    """Ids that came out alike, as from two tiers at one time, get a number."""
    taken, uses = {u.id for u in utterances}, Counter[str]()
    for u in utterances:
        uses[u.id] += 1
        if uses[u.id] > 1:
            u = replace(u, id=next(new for n in count(2) if (new := f"{u.id}-{n}") not in taken))
            taken.add(u.id)
        yield u
