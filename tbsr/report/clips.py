"""Utterances as files that any browser plays, whatever their recordings' form."""

import os
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import soundfile

from tbsr.corpus.audio.reading import read_audio, sample_rate
from tbsr.corpus.utterance import Utterance
from tbsr.errors import AudioError
from tbsr.runtime.files import write_file


class Clip(NamedTuple):
    """Where a page finds an utterance's audio, or why there is none."""

    url: str | None = None
    problem: str | None = None


def clip_name(number: int) -> str:
    """Clips are numbered from 0 in the order of their ids, which need not suit a file system."""
    return f"{number:05d}.flac"


def link(clip: Path, page: Path) -> Clip:
    clip = clip.resolve()
    try:
        relative = os.path.relpath(clip, page.parent.resolve())
    except ValueError:  # no relative path leads to another of Windows's drives
        return Clip(clip.as_uri())
    return Clip(quote(relative.replace(os.path.sep, "/"), errors="surrogateescape"))


def write_clip(
    utterance: Utterance,
    path: Path,
    page: Path,
    rate: int | None = None,
    write: Callable[[Path, bytes], None] = write_file,
) -> Clip:
    """At this sampling rate, or else at the recording's own."""
    try:
        rate = rate or sample_rate(utterance)
        samples = read_audio(utterance, rate)
    except AudioError as error:
        return Clip(problem=f"The audio cannot be read. {error}.")
    if not len(samples):
        return Clip(problem="The audio is empty.")
    content = BytesIO()
    soundfile.write(content, samples, rate, "PCM_16", format="FLAC")
    write(path, content.getvalue())
    return link(path, page)
