"""SubRip and WebVTT files, as the segments of a recording."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import webvtt

from tbsr.corpus.layouts.naming import segment
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.text.markup import decode_entities
from tbsr.text.reading import read_text

#: What a line of times looks like when a slip has made it a part of the cue before.
_TIMING = re.compile(r"^[\d:.,]*\d:\d\d[\d:.,]*\s*[-\u2013\u2014]+\s*>.*", re.MULTILINE)
_VOICE = re.compile(r"(?=<v[ .\t])")
#: Readings above the text, and the codes of SubStation that players take in SubRip too.
_RUBY = re.compile(r"<rt\b[^<>]*>[^<]*")
_CODES = re.compile(r"\{\\[^{}]*}")
_BREAKS = re.compile(r"\\[Nnh]")
#: It marks a change of speaker. A line that begins with ">>" does so too.
_DASH = re.compile(r"^\s*(?:[-\u2013\u2014]|>>)(?:\s+|$)", re.MULTILINE)
#: Undoes what tbsr writes in SubRip, which has no escapes.
_UNESCAPED = str.maketrans("\uff5b\uff5d", "{}", "\N{WORD JOINER}")


def read_subtitles(path: Path, whole: Utterance) -> list[Utterance]:
    """A segment for each voice of each cue."""
    kind, text = path.suffix.lower()[1:], read_text(path)
    rolls = "><c>" in text  # YouTube's automatic captions show each line again in the next cue
    utterances, shown = [], None
    for cue in _cues(path, text, kind) if text.strip() else ():
        start, end = cue.start_in_milliseconds / 1000, cue.end_in_milliseconds / 1000
        if slip := _TIMING.search(cue.text):
            cure = "write them as in the other cues, after an empty line"
            raise FileError(path, None, f"cannot read the times '{slip[0]}'; {cure}")
        lines = [line for line in cue.lines if _plain(line).strip()]
        if rolls and lines:
            repeats, shown = _plain(lines[0]) == shown, _plain(lines[-1])
            lines = lines[repeats:]
        for speaker, said in _voices(lines):
            if kind == "srt":
                said = decode_entities(_BREAKS.sub(" ", _CODES.sub("", said))).translate(_UNESCAPED)
            if (utterance := segment(whole, start, end, _DASH.sub("", said), speaker)).words:
                if end <= start:
                    problem = f"the cue at {cue.start} does not end after its start"
                    raise FileError(path, None, f"{problem}; mend its times")
                utterances.append(utterance)
    return utterances


def _cues(path: Path, text: str, kind: str) -> list[webvtt.Caption]:
    try:
        cues = webvtt.from_string(text, format=kind)
    except webvtt.WebVTTError as error:
        name = "SubRip" if kind == "srt" else "WebVTT"
        problem = f"this cannot be read as {name} ({error})"
        raise FileError(path, None, f"{problem}; mend it in a subtitle editor") from None
    for issue in cues.parse_issues:
        cure = "put a line of times directly above the words, or delete them"
        raise FileError(path, issue.line, f"this is no cue ({issue.message}); {cure}")
    return cues.captions


def _voices(lines: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each speaker's text, without tags."""
    said = defaultdict(list)
    for span in _VOICE.split(_RUBY.sub("", "\n".join(lines))):
        caption = _caption(span)
        said[caption.voice or ""].append(caption.text)
    return ((speaker, "\n".join(texts)) for speaker, texts in said.items())


def _plain(line: str) -> str:
    return _caption(line).text


def _caption(cue_text: str) -> webvtt.Caption:
    caption = webvtt.Caption()
    caption.raw_text = cue_text
    return caption
