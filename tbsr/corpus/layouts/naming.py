"""Ids and speakers for recordings that no table lists."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from tbsr.corpus.utterance import Utterance, as_id
from tbsr.text.words import split_words

#: Folders that are named for what they hold, and not for a person.
AUDIO_FOLDERS = ("wav", "wavs", "wav48", "flac", "mp3", "audio", "clips", "recordings", "media")


def joined(*parts: str) -> str:
    return as_id(unicodedata.normalize("NFC", "-".join(parts)))


def ids_of(audio: Path) -> list[str]:
    """A recording's id as seen from its own folder, and then from each folder above."""
    folders = audio.absolute().parts[1:-1]
    return [joined(*folders[n:], audio.stem) for n in range(len(folders), -1, -1)]


def segment(
    whole: Utterance, start: float, end: float | None, text: str, speaker: str = ""
) -> Utterance:
    return replace(
        whole,
        id=f"{whole.id}-{round(1000 * start):08}",
        speaker=joined(speaker) if speaker else whole.speaker,
        start=start,
        end=end,
        words=split_words(text),
        recording=whole.recording or whole.id,
    )


def numbered(utterances: Sequence[Utterance]) -> Iterator[Utterance]:
    """Ids that came out alike, as from two tiers at one time, get a number."""
    taken, uses = {u.id for u in utterances}, Counter[str]()
    for u in utterances:
        uses[u.id] += 1
        if uses[u.id] > 1:
            names = (f"{u.id}-{n}" for n in count(uses[u.id]))
            u = replace(u, id=next(name for name in names if name not in taken))
            taken.add(u.id)
        yield u


def names_speaker(u: Utterance) -> bool:
    """Whether the speaker is a person's name, and not an id or a folder that stands in for one."""
    if u.speaker == u.id or u.origin:
        return u.speaker != u.id
    if u.speaker.lower() in (*AUDIO_FOLDERS, "data", "train", "dev", "test"):
        return False
    return u.id.startswith(f"{u.speaker}-") or u.speaker != joined(
        Path(u.source).parent.resolve().name
    )
