"""Why a recording has no transcript, as far as the other files show."""

import re
from pathlib import Path

from tbsr.corpus.layouts.pairing import Listing, loose, suffix_of
from tbsr.text.reading import head_of

CURE = "put a .txt, .lab, .TextGrid or .eaf of the same name beside each recording"

_CONVERSIONS = {
    (".doc", ".docx", ".odt", ".rtf", ".pdf", ".pages", ".html", ".md"): "save it as a plain .txt",
    (".trs", ".cha", ".flextext", ".exb", ".tbt"): "import it into ELAN, and save it as .eaf",
    (".ass", ".ssa", ".sbv", ".sub", ".ttml"): "convert it to .srt or .vtt",
    (".slf",): "it is a lattice, so make the draft again with another --format",
    (".json",): "tbsr reads only its own JSON, so export it as .srt, .vtt or .txt",
}
#: What ELAN, SayMore and audio editors keep beside a recording.
_SIDECARS = (".meta", ".session", ".person", ".pfsx", ".pk", ".pkf", ".sfk", ".xmp", ".md5")
_LISTS = ("", ".txt", ".csv", ".tsv", ".json", ".jsonl", ".yml", ".yaml", ".trn", ".stm", ".data")
_SPREADSHEETS = (".xls", ".xlsx", ".ods", ".numbers")
#: So many bytes of so many files are searched for a recording's name.
_LIST_BYTES, _MOST_LISTS = 20_000_000, 20


def cause(audio: Path, listing: Listing) -> str | None:
    """With its cure. This looks through the whole listing, so ask it of one recording only."""
    name = loose(audio.stem)
    strays = [p for p in (*listing.orphans, *listing.others) if suffix_of(p) not in _SIDECARS]
    for path in listing.orphans:
        if loose(path.stem) == name:
            if path.parent == audio.parent:
                return f"{path.name} may be that of another recording; give it this one's name"
            return f"{path} is in another folder; move each transcript beside its recording"
    for path in (path for path in listing.others if suffix_of(path) not in _SIDECARS):
        if loose(path.stem) == name or path.name.startswith(f"{audio.stem}."):
            cures = (cure for kinds, cure in _CONVERSIONS.items() if suffix_of(path) in kinds)
            cure = next(cures, "if it is the transcript, as plain text, rename it to .txt")
            return f"{path.name} is of a kind that is not read; {cure}"
    if listed := _list_of(audio, strays):
        return listed
    for path in listing.orphans:
        if path.parent == audio.parent and _extends(loose(path.stem), name):
            cure = f"if it is the transcript, rename it to {audio.stem}{path.suffix}"
            return f"the name of {path.name} differs; {cure}"
    return None


def _extends(one: str, other: str) -> bool:
    """Whether a name is another with a word before or after it."""
    short, long = sorted((one, other), key=len)
    return any(long.startswith(short + mark) or long.endswith(mark + short) for mark in "._-")


def _list_of(audio: Path, strays: list[Path]) -> str | None:
    """The nearest files that may list many recordings' transcripts are tried first."""
    lists = [path for path in strays if suffix_of(path) in (*_LISTS, *_SPREADSHEETS)]
    lists.sort(key=lambda path: -len(path.parts) * audio.is_relative_to(path.parent))
    for path in lists[:_MOST_LISTS]:
        if path.name == "validated.tsv":
            return f"{path.parent} is laid out as Common Voice; name that folder itself"
    for path in lists[:_MOST_LISTS]:
        if suffix_of(path) in _SPREADSHEETS or _mentions(path, audio.stem):
            if path.name.endswith(".trans.txt"):
                return f"{path} is a list, as LibriSpeech has; use tbsr prepare librispeech"
            if path.name == "text":
                return f"{path} is a Kaldi table; add a wav.scp beside it, and name that folder"
            cure = "give each recording a .txt, or write Kaldi's wav.scp and text"
            return f"{path} may list the transcripts, but such a list is not read; {cure}"
    return None


def _mentions(path: Path, stem: str) -> bool:
    """As a field, or as a part of a path."""
    field = rf"""(?m)(?:^|[/\\"'(,;|\t]|[(:] ){re.escape(stem)}\b"""
    return bool(re.search(field, head_of(path, _LIST_BYTES)))
