"""Which files of a plain folder are recordings, and which transcripts are theirs."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tbsr.corpus.layouts.naming import AUDIO_FOLDERS, ids_of
from tbsr.corpus.transcripts.provenance import Provenance
from tbsr.corpus.transcripts.timed_drafts import is_json_draft
from tbsr.errors import FileError

#: Where a recording is there in several formats, the first of these is read.
AUDIO = (
    *(".wav", ".wave", ".bwf", ".w64", ".rf64", ".flac", ".aif", ".aiff", ".aifc", ".sph"),
    *(".nist", ".wv1", ".au", ".snd", ".caf", ".wv", ".ape", ".ogg", ".oga", ".opus", ".spx"),
    *(".m4a", ".m4b", ".mp3", ".mp2", ".aac", ".ac3", ".wma", ".amr", ".3ga", ".mka", ".weba"),
    *(".webm", ".mp4", ".mov", ".m4v", ".mkv", ".avi", ".mts", ".m2ts", ".ts", ".mpg", ".mpeg"),
    *(".vob", ".3gp", ".3g2", ".wmv", ".asf", ".flv", ".ogv", ".mxf", ".dv"),
)
#: The Mboshi corpus names its transcripts for their language, as it does their translations.
MBOSHI = ".mb"
TEXTS, ANNOTATIONS = (".txt", ".lab", MBOSHI), (".eaf", ".textgrid")
TRANSCRIPTS = (*TEXTS, *ANNOTATIONS, ".json", ".vtt", ".srt", ".ctm")
#: A sub-folder with one of these holds tbsr's own clips of speech.
OUR_MARKERS = (".tbsr-experiment", ".made-by-tbsr-score")
OUR_FOLDERS = ("details", "lang", "log", "model", "stages")
#: These mirror a folder of audio.
TEXT_FOLDERS = ("txt", "text", "texts", "lab", "transcripts", "transcriptions", "annotations")

_ANY_AUDIO = "|".join(map(re.escape, AUDIO))
#: SayMore's copy of a recording's sound, and its recordings of respeaking and translation.
_STANDARD_AUDIO = "_StandardAudio"
_ORAL_ANNOTATIONS = re.compile(rf"(?:{_ANY_AUDIO})(?:_Annotations|\.oralAnnotations\.wav)$", re.I)
#: What SayMore, an editor that hides suffixes, or `--out` puts after a recording's name.
_ADDED = re.compile(
    rf"(?:{_STANDARD_AUDIO}|{_ANY_AUDIO}|\.annotations|\.txt|\.lab|~[0-9a-f]{{12}}|\s)+$", re.I
)
#: What an id, or a draft's name, has an underscore for.
_REPLACED = re.compile(r'[\s_\\:*?"<>|~\x00-\x1f]+')


@dataclass(eq=False)
class RecordingFiles:
    media: list[Path]  # the one that is read comes first
    transcripts: list[Path] = field(default_factory=list)

    @property
    def audio(self) -> Path:
        return self.media[0]

    @property
    def annotations(self) -> list[Path]:
        return [path for path in self.transcripts if suffix_of(path) in ANNOTATIONS]


class Listing(NamedTuple):
    recordings: list[RecordingFiles]
    orphans: list[Path]  # transcripts with no recording
    others: list[Path]


def suffix_of(path: Path) -> str:
    return path.suffix.lower()


def loose(stem: str) -> str:
    """The form in which a transcript's name equals its recording's, despite slips and additions."""
    bare = _ADDED.sub("", unicodedata.normalize("NFC", stem)).strip()
    return _REPLACED.sub("_", bare).casefold()


def list_folder(root: Path, deep: bool = True) -> Listing:
    """The files at any depth, or without `deep` only those in the folder itself."""
    recordings, others = [], []
    orphans: list[Path] = []
    for files in _walk(root, deep):
        media, transcripts = defaultdict(list), defaultdict(list)
        for path in files:
            stem, suffix = unicodedata.normalize("NFC", path.stem), suffix_of(path)
            if suffix in AUDIO:
                media[stem.removesuffix(_STANDARD_AUDIO)].append(path)
            elif suffix in TRANSCRIPTS and (suffix != ".json" or is_json_draft(path)):
                transcripts[stem].append(path)
            else:
                others.append(path)
        for stem, paths in media.items():
            paths.sort(key=lambda p: (_STANDARD_AUDIO not in p.stem, AUDIO.index(suffix_of(p))))
            recordings.append(RecordingFiles(paths, transcripts.pop(stem, [])))
        orphans += (path for paths in transcripts.values() for path in paths)
    orphans = _pair_mirrored(root, recordings, _pair_loosely(recordings, orphans))
    for recording in recordings:
        recording.transcripts.sort(key=lambda path: TRANSCRIPTS.index(suffix_of(path)))
    return Listing(recordings, orphans, others)


def _walk(root: Path, deep: bool) -> Iterator[list[Path]]:
    """Each folder's files. Links are followed, once."""

    def refuse(error: OSError) -> None:
        raise FileError(error.filename, None, f"{error.strerror}; make this folder readable")

    def wanted(names: Iterable[str]) -> list[str]:
        visible = (name for name in names if not name.startswith((".", "__MACOSX")))
        return sorted(name for name in visible if not _ORAL_ANNOTATIONS.search(name))

    seen = set()
    for place, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        real, ours = os.path.realpath(place), any(marker in names for marker in OUR_MARKERS)
        if real in seen or (ours and Path(place) != root):
            folders.clear()
            continue
        seen.add(real)
        if ours:  # --exp and --train are one folder
            folders[:] = [name for name in folders if name.partition(".kept")[0] not in OUR_FOLDERS]
        folders[:] = wanted(folders) if deep else []
        yield [Path(place, name) for name in wanted(names)]


def _pair_loosely(recordings: Sequence[RecordingFiles], orphans: Sequence[Path]) -> list[Path]:
    """By a recording's name or id, from its folder or one above. Returns those that are left."""
    places, claims = {path.parent for path in orphans}, defaultdict(list)
    for recording in recordings if orphans else ():
        folders = [*recording.audio.parents]
        if near := [(n, folder) for n, folder in enumerate(folders) if folder in places]:
            ids = [*map(loose, ids_of(recording.audio))]
            for key in {(folder, name) for n, folder in near for name in ids[n:]}:
                claims[key].append(recording)
    provenance = Provenance()

    def claimants(path: Path) -> list[RecordingFiles]:
        """A draft with a digest in its name had a namesake."""
        found = claims[path.parent, loose(path.stem)]
        return [r for r in found if "~" not in path.stem or provenance.may_be_of(path, r.media)]

    return [path for path in orphans if not _pair(path, claimants(path))]


def _pair_mirrored(
    root: Path, recordings: Sequence[RecordingFiles], orphans: Sequence[Path]
) -> list[Path]:
    """As txt/ann/1.txt goes with wav/ann/1.wav, if that has no transcript beside it."""

    def key(path: Path, kinds: Sequence[str]) -> tuple[str, ...]:
        folders = path.relative_to(root).parts[:-1]
        return (*("" if name.lower() in kinds else name for name in folders), loose(path.stem))

    claims = defaultdict(list)
    for recording in recordings if orphans else ():
        if not recording.transcripts:
            claims[key(recording.audio, AUDIO_FOLDERS)].append(recording)
    keys = {path: key(path, TEXT_FOLDERS) for path in orphans}
    return [path for path in orphans if not ("" in keys[path] and _pair(path, claims[keys[path]]))]


def _pair(transcript: Path, recordings: Sequence[RecordingFiles]) -> bool:
    """Only if there is no doubt which recording it is."""
    if len(recordings) == 1:
        recordings[0].transcripts.append(transcript)
    return len(recordings) == 1
