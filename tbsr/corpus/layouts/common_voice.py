"""Common Voice: clips/, beside tables whose columns are parted by tabs and never quoted."""

import csv
import logging
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tbsr.corpus.layouts.naming import joined
from tbsr.corpus.layouts.pairing import AUDIO, TRANSCRIPTS
from tbsr.corpus.layouts.plain import report
from tbsr.corpus.utterance import Utterance
from tbsr.errors import Complain, FileError
from tbsr.limits import CLIP_TABLE_BYTES
from tbsr.text.reading import head_of, read_text
from tbsr.text.words import split_words

log = logging.getLogger(__name__)

#: A folder stands for the first of these, or else for the others, which are parts of it.
VALIDATED, SPLITS = "validated.tsv", ("train.tsv", "dev.tsv", "test.tsv")
GENDERS = {"male": "m", "male_masculine": "m", "female": "f", "female_feminine": "f"}


def tables_of(path: Path) -> list[Path]:
    """The tables that a folder or a .tsv file stands for; none if it is not Common Voice's."""
    if path.is_file():
        return [path] if path.suffix.lower() == ".tsv" and (path.parent / "clips").is_dir() else []
    if not (path / "clips").is_dir() or (path / "wav.scp").is_file():
        return []
    found = [path / name for name in (VALIDATED, *SPLITS) if _is_table(path / name)]
    return found[:1] if path / VALIDATED in found else found


def _is_table(path: Path) -> bool:
    """Other corpora have a train.tsv too."""
    return path.is_file() and (path.name == VALIDATED or "sentence" in head_of(path, 1000))


def read_common_voice(path: Path, need_text: bool, complain: Complain) -> list[Utterance]:
    tables = tables_of(path)
    folder = tables[0].parent.absolute() / "clips"
    if need_text and path.name == "invalidated.tsv":
        problem = "listeners found that these clips do not say their sentences"
        raise FileError(path, None, f"{problem}; name {VALIDATED}")
    clips, beside = _list_clips(folder)
    utterances, missing = {}, []
    for table in tables:
        for number, row in _rows(table, complain):
            name = row["path"].rpartition("/")[2]
            stem, suffix = _split(name)
            if not (clip := clips.get(stem if suffix in AUDIO else name)):
                problem = f"{name} is not in {folder}, so it is left out"
                missing.append(FileError(table, number, problem))
            elif row["sentence"].strip() or not need_text:
                key = joined(_split(clip)[0])
                utterances[key] = Utterance(
                    key,
                    f"{folder}{os.sep}{clip}",
                    joined(row["client_id"]) if row.get("client_id") else key,
                    words=split_words(row["sentence"]),
                    gender=GENDERS.get(row.get("gender", "")),
                    origin=f"{table}:{number}",
                )
    if not utterances:
        cure = "check that the download is whole, or name another .tsv"
        raise FileError(tables[0], None, f"this lists no clip that is in {folder}; {cure}")
    report(missing, complain)
    if need_text and beside:
        cure = f"to use such files, name {folder} as the data"
        log.warning("%s is not used, since %s has the text; %s", beside, tables[0].name, cure)
    if path not in tables and len(utterances) < len(clips):
        names = ", ".join(table.name for table in tables)
        log.info("%s: using the %d of %d clips in %s", path, len(utterances), len(clips), names)
    genders = {u.speaker: u.gender for u in utterances.values() if u.gender}
    return [
        u if u.gender == genders.get(u.speaker) else replace(u, gender=genders[u.speaker])
        for u in utterances.values()
    ]


def _split(name: str) -> tuple[str, str]:
    """Much quicker than a Path, of which there would be millions."""
    stem, dot, suffix = name.rpartition(".")
    return stem, dot + suffix.lower()


def _list_clips(folder: Path) -> tuple[dict[str, str], str | None]:
    """Each clip's file by its stem, since clips are often converted; and any one transcript."""
    clips: dict[str, str] = {}
    transcript = None
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except OSError as error:
        raise FileError(folder, None, f"{error.strerror}; make this folder readable") from None
    for name in names:
        stem, suffix = _split(name)
        if suffix in TRANSCRIPTS:
            transcript = name
        elif suffix in AUDIO and not name.startswith("."):
            other = clips.setdefault(stem, name)
            if other != name and AUDIO.index(suffix) < AUDIO.index(_split(other)[1]):
                clips[stem] = name
    return clips, transcript


def _rows(table: Path, complain: Complain) -> Iterator[tuple[int, dict[str, str]]]:
    text = read_text(table, complain, CLIP_TABLE_BYTES)
    lines = (
        (number, [field.strip() for field in line[0].split("\t")])
        for number, line in enumerate(re.finditer(".*\n?", text), start=1)
        if line[0].strip()
    )
    number, header = next(lines, (1, []))
    quoted = all(name.startswith('"') for name in header)  # a spreadsheet has saved it
    header = [joined(name.strip('"').lower()) for name in header]
    if not {"path", "sentence"} <= {*header}:
        problem = "this is not one of Common Voice's tables of clips"
        cure = "its first line must name the columns path and sentence, parted by tabs"
        raise FileError(table, number, f"{problem}; {cure}")
    fewest = max(header.index("path"), header.index("sentence")) + 1
    for number, cells in lines:
        fields = next(csv.reader(["\t".join(cells)], delimiter="\t")) if quoted else cells
        if len(fields) < fewest or any(fields[len(header) :]):
            problem = f"this line has {len(fields)} columns, and the header {len(header)}"
            complain(FileError(table, number, f"{problem}; mend its tabs, or remove it"))
        elif fields != header:  # tables that were joined repeat it
            yield number, dict(zip(header, fields, strict=False))
