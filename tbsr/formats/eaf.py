"""ELAN's annotation format, version 3.0."""

import ntpath
import posixpath
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import count
from pathlib import Path, PurePath, PureWindowsPath
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tbsr.corpus.annotations.corrections import CHECKSUM
from tbsr.corpus.utterance import is_command
from tbsr.decode.hypothesis import Hypothesis
from tbsr.formats.tiers import OutputTier, checksums, tiers
from tbsr.formats.timeline import printable

SCHEMA = {
    "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
    "xsi:noNamespaceSchemaLocation": "http://www.mpi.nl/tools/elan/EAFv3.0.xsd",
}
#: ELAN takes any other sound as audio/*.
MIME_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime"}
#: How a confidence hangs on its word: it moves with the word, and goes when that is deleted.
ASSOCIATION = "Symbolic_Association"


def eaf(hypotheses: Sequence[Hypothesis], unit: str, folder: Path | None) -> str:
    found = tiers(hypotheses, unit)
    date = datetime.now(UTC).isoformat(timespec="seconds")
    root = Element("ANNOTATION_DOCUMENT", SCHEMA, AUTHOR="", DATE=date, FORMAT="3.0", VERSION="3.0")
    header = SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    source = hypotheses[0].utterance.source
    if Path(source).is_absolute() and not is_command(source):
        SubElement(header, "MEDIA_DESCRIPTOR", _media(Path(source), folder))
    last_id = sum(len(tier.marks) for tier in found)
    SubElement(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(last_id)
    if record := checksums(found):
        SubElement(header, "PROPERTY", NAME=f"tbsr:{CHECKSUM}").text = record
    _add_tiers(root, found, _add_time_slots(root, found))
    for kind, parent in {tier.kind: tier.parent for tier in found}.items():
        rules = {"TIME_ALIGNABLE": "false", "CONSTRAINTS": ASSOCIATION} if parent else {}
        SubElement(
            root, "LINGUISTIC_TYPE", {"LINGUISTIC_TYPE_ID": kind, "TIME_ALIGNABLE": "true"} | rules
        )
    SubElement(root, "CONSTRAINT", STEREOTYPE=ASSOCIATION, DESCRIPTION="one for each parent")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _media(audio: Path, folder: Path | None) -> dict[str, str]:
    mime_type = MIME_TYPES.get(audio.suffix.lower(), "audio/*")
    media = {"MEDIA_URL": printable(media_url(audio)), "MIME_TYPE": mime_type}
    if folder and (url := relative_url(audio.parent.resolve() / audio.name, folder.resolve())):
        media["RELATIVE_MEDIA_URL"] = printable(url)
    return media


def media_url(audio: PurePath) -> str:
    """ELAN reads a URL as a plain path after ``file://``, so nothing is percent-encoded."""
    path = _unprefixed(audio).as_posix()
    if audio.drive and path.startswith("//"):  # a network share
        return f"file:{path}"
    return f"file:///{path.lstrip('/')}"


def relative_url(audio: PurePath, folder: PurePath) -> str | None:
    """There is none from one of Windows' drives to another."""
    paths = ntpath if isinstance(audio, PureWindowsPath) else posixpath
    try:
        path = paths.relpath(_unprefixed(audio), _unprefixed(folder)).replace(paths.sep, "/")
    except ValueError:
        return None
    return path if path.startswith("../") else f"./{path}"


def _unprefixed(path: PurePath) -> PurePath:
    """Without the mark that Windows puts before a long path."""
    if not path.drive:
        return path
    return PureWindowsPath(path.as_posix().replace("//?/UNC/", "//").removeprefix("//?/"))


def _add_time_slots(root: Element, found: Sequence[OutputTier]) -> dict[tuple[str, int, int], str]:
    """Ids by tier, start and time. Each label has two of its own, so it can be moved alone."""
    order, ids = SubElement(root, "TIME_ORDER"), {}
    slots = [
        (tier.name, mark.start, time)
        for tier in found
        if not tier.parent
        for mark in tier.marks
        for time in (mark.start, mark.end)
    ]
    for number, slot in enumerate(sorted(slots, key=lambda slot: slot[2]), start=1):
        ids[slot] = f"ts{number}"
        SubElement(order, "TIME_SLOT", TIME_SLOT_ID=ids[slot], TIME_VALUE=str(slot[2]))
    return ids


def _add_tiers(
    root: Element, found: Sequence[OutputTier], slots: dict[tuple[str, int, int], str]
) -> None:
    numbers, ids = count(1), {}
    for tier in found:
        element = SubElement(root, "TIER", TIER_ID=tier.name, LINGUISTIC_TYPE_REF=tier.kind)
        if tier.speaker:
            element.set("PARTICIPANT", tier.speaker)
        if tier.parent:
            element.set("PARENT_REF", tier.parent)
        for text, start, end, _ in tier.marks:
            ids[tier.name, start] = f"a{next(numbers)}"
            if tier.parent:
                tag, links = "REF_ANNOTATION", {"ANNOTATION_REF": ids[tier.parent, start]}
            else:
                first, last = slots[tier.name, start, start], slots[tier.name, start, end]
                tag, links = (
                    "ALIGNABLE_ANNOTATION",
                    {"TIME_SLOT_REF1": first, "TIME_SLOT_REF2": last},
                )
            wrapper = SubElement(element, "ANNOTATION")
            annotation = SubElement(wrapper, tag, {"ANNOTATION_ID": ids[tier.name, start]} | links)
            SubElement(annotation, "ANNOTATION_VALUE").text = text
