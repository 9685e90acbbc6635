"""The templates' own audio, read from the training recordings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.audio.samples import Samples
from tbsr.corpus.utterance import Utterance, is_command
from tbsr.errors import AudioError
from tbsr.explain.analysis import Match

#: The seconds of its recording that are kept on either side of a template.
SURROUNDINGS = 0.3


class TemplateClip(NamedTuple):
    """A template in its surroundings."""

    samples: Samples
    start: int  # the template's first sample
    stop: int  # the one after its last

    @property
    def template(self) -> Samples:
        return self.samples[self.start : self.stop]

    def alone(self) -> "TemplateClip":
        return TemplateClip(self.template, 0, self.stop - self.start)


class Problem(NamedTuple):
    """Why a training recording cannot be played."""

    kind: Literal["moved", "unreadable", "command"]
    place: str  # its path or command and, if it is unreadable, what is wrong


def read_clips(
    matches: Iterable[Match], rate: int, allow_pipes: bool
) -> tuple[dict[int, TemplateClip], list[Problem]]:
    """The clips that can be read, by template, and a problem for each recording that cannot.

    A recording's clips are read one after another, so one that cannot be sought in is decoded,
    or its command run, only once.
    """
    wanted: dict[str, dict[int, Utterance]] = defaultdict(dict)
    for match in matches:
        wanted[match.clip.source][match.template] = match.clip
    clips: dict[int, TemplateClip] = {}
    problems = []
    for source, places in sorted(wanted.items()):
        if is_command(source) and not allow_pipes:
            problems.append(Problem("command", source))
            continue
        try:
            clips |= {template: _read(place, rate) for template, place in places.items()}
        except AudioError as error:
            moved = not is_command(source) and _is_gone(source)
            problems.append(
                Problem("moved", source) if moved else Problem("unreadable", str(error))
            )
    return clips, problems


def _read(place: Utterance, rate: int) -> TemplateClip:
    assert place.end is not None
    origin = max(place.start - SURROUNDINGS, 0.0)
    samples = read_audio(replace(place, start=origin, end=place.end + SURROUNDINGS), rate)
    start, stop = (round((time - origin) * rate) for time in (place.start, place.end))
    if stop > len(samples):
        raise AudioError(f"{place.source}: it is shorter than it was in training; restore it")
    return TemplateClip(samples, start, stop)


def _is_gone(path: str) -> bool:
    try:
        return not Path(path).exists()
    except OSError:  # as in a folder that may not be entered
        return False
