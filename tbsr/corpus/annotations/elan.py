"""The tiers of an ELAN file, with times for the annotations that have none of their own."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from graphlib import TopologicalSorter
from pathlib import Path, PureWindowsPath
from typing import NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring

from tbsr.corpus.annotations.corrections import CHECKSUM
from tbsr.corpus.annotations.tiers import Label, Tier
from tbsr.errors import FileError
from tbsr.text.reading import UNDECODED, decode
from tbsr.text.words import fold

#: A tier with one of these relations to its parent has the same segments.
_SHARING_TIMES = ("Symbolic_Association", "Symbolic_Subdivision", "Time_Subdivision")
_CURE = "restore a whole copy, or open it in ELAN and save it again"

#: Control characters, which come with pasted text and which XML forbids, even as references.
_CONTROL = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f]|&#(?:x0*1?[\da-fA-F]|0*(?:[12]?\d|3[01]));")
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")
_LAST_TAG = "</ANNOTATION_DOCUMENT>"

#: Milliseconds, or the id of a time slot that has no value.
_Point = int | str


class _Place(NamedTuple):
    """Where an annotation belongs. Those of a tier with one anchor are parts of one segment."""

    start: int  # milliseconds
    end: int
    anchor: Element  # the annotation at which the segment starts
    order: tuple[int, ...]


def read_eaf(path: Path, content: bytes) -> list[Tier]:
    try:
        root = fromstring(_mended(content))
    except (ParseError, ValueError, LookupError) as error:
        problem = f"this is cut short, damaged or not XML ({error})"
        raise FileError(path, None, f"{problem}; {_CURE}") from None
    if root.tag != "ANNOTATION_DOCUMENT":
        raise FileError(path, None, "this XML is not ELAN's; give an .eaf that ELAN has saved")
    try:
        _check_ids(path, root)
        return [*_tiers(root, _origin(path, root)), *_checksums(root)]
    except (ValueError, LookupError, OverflowError, RecursionError) as error:
        problem = f"a part of this ELAN file is missing or wrong ({error})"
        raise FileError(path, None, f"{problem}; {_CURE}") from None


def _mended(content: bytes) -> str | bytes:
    """Without the harmless faults of scripts and editors, at which an XML parser would stop."""
    document = "".join("".join(decode([content])).partition(_LAST_TAG)[:2])
    if UNDECODED in document:
        return content  # XML may declare an encoding of its own
    return _BARE_AMPERSAND.sub("&amp;", _CONTROL.sub(" ", document)).lstrip()


def _check_ids(path: Path, root: Element) -> None:
    """An id may be repeated only where that leaves no doubt of what it refers to."""
    links = ("ANNOTATION_REF", "PREVIOUS_ANNOTATION")
    annotations = _annotations(root)
    linked = {annotation.get(link) for annotation in annotations for link in links}
    slots = {(slot.get("TIME_SLOT_ID"), slot.get("TIME_VALUE")) for slot in root.iter("TIME_SLOT")}
    ids = {
        "TIER_ID": [tier.get("TIER_ID") for tier in root.iterfind("TIER")],
        "TIME_SLOT_ID": [name for name, _ in slots],
        "ANNOTATION_ID": [n for one in annotations if (n := one.get("ANNOTATION_ID")) in linked],
    }
    for key, names in ids.items():
        for name, uses in Counter(filter(None, names)).most_common(1):
            if uses > 1:
                raise FileError(path, None, f"the {key} '{name}' is used twice; rename one of them")


def _checksums(root: Element) -> list[Tier]:
    """A draft's record, which a TextGrid can keep only as a tier."""
    records = root.findall(f"HEADER/PROPERTY[@NAME='tbsr:{CHECKSUM}']")
    return [Tier(CHECKSUM, [Label(0, 0, _text(record))]) for record in records]


def _origin(path: Path, root: Element) -> int:
    """How far into the recording the annotations' time starts, in milliseconds."""

    def rank(media: Element) -> tuple[bool, bool]:
        stem = PureWindowsPath(unquote(media.get("MEDIA_URL", ""))).stem
        return fold(stem) == fold(path.stem), media.get("MIME_TYPE", "").startswith("audio")

    origins = defaultdict(set)
    for media in root.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        origins[rank(media)].add(int(media.get("TIME_ORIGIN") or 0))
    first, *others = origins[max(origins)] if origins else [0]
    if others:
        cure = f"in ELAN, link the one recording that is named {path.stem}"
        raise FileError(path, None, f"its linked recordings have different offsets; {cure}")
    return first


def _tiers(root: Element, origin: int) -> list[Tier]:
    elements = {element.attrib["TIER_ID"]: element for element in root.iterfind("TIER")}
    parents = {name: element.get("PARENT_REF", "") for name, element in elements.items()}
    graph = {name: {parent} & elements.keys() for name, parent in parents.items()}
    relations = {
        kind.get("LINGUISTIC_TYPE_ID"): kind.get("CONSTRAINTS")
        for kind in root.iterfind("LINGUISTIC_TYPE")
    }
    spans = _spans(root)
    by_id = {key: one for one in _annotations(root) if (key := one.get("ANNOTATION_ID"))}
    places: dict[Element, _Place] = {}
    tiers: dict[str, Tier] = {}
    for name in TopologicalSorter(graph).static_order():
        element, parent = elements[name], tiers.get(parents[name])
        kind, annotations = element.get("LINGUISTIC_TYPE_REF", ""), _annotations(element)
        divides = parent and relations.get(kind) == "Time_Subdivision"
        wholes = _annotations(elements[parents[name]]) if divides else []
        _place_aligned(annotations, wholes, spans, places)
        _place_referring(annotations, by_id, places)
        labels, participant = _labels(annotations, places, origin), element.get("PARTICIPANT", "")
        tier = tiers[name] = Tier(name, labels, participant.strip(), kind, parent)
        if lost := [one for one in annotations if one not in places and _text(one)]:
            what = f"the annotation {lost[0].get('ANNOTATION_ID')} ('{_text(lost[0])[:40]}')"
            tier.problem = f"{what} has no place in time; align it in ELAN, or delete it"
            if parents[name] and not parent:
                tier.problem = f"{what} depends on the missing tier '{parents[name]}'; {_CURE}"
        if parent and relations.get(kind) in _SHARING_TIMES:
            free = {*parent.vacant, *(label[:2] for label in parent.labels)}
            free -= {label[:2] for label in labels}
            tier.vacant = [(start, end) for start, end in free if 0 <= start < end]
    return [tiers[name] for name in elements]


def _annotations(within: Element) -> list[Element]:
    return within.findall(".//ANNOTATION/*")


def _text(annotation: Element) -> str:
    return " ".join("".join(annotation.itertext()).split())


def _spans(root: Element) -> dict[Element, tuple[_Point, _Point]]:
    """The start and end of each annotation that is aligned."""
    times = {
        slot.get("TIME_SLOT_ID"): round(float(time))
        for slot in root.iter("TIME_SLOT")
        if (time := slot.get("TIME_VALUE"))
    }

    def point(slot: str) -> _Point:
        return times.get(slot, slot)

    return {
        aligned: (point(aligned.attrib["TIME_SLOT_REF1"]), point(aligned.attrib["TIME_SLOT_REF2"]))
        for aligned in root.iter("ALIGNABLE_ANNOTATION")
    }


def _place_aligned(
    annotations: Sequence[Element],
    wholes: Sequence[Element],
    spans: Mapping[Element, tuple[_Point, _Point]],
    places: dict[Element, _Place],
) -> None:
    """The parts of a whole get its times. So do neighbours that meet at a slot with no time."""
    aligned = [*filter(spans.__contains__, annotations)]
    starting = {spans[annotation][0]: annotation for annotation in aligned}
    for whole in filter(spans.__contains__, wholes):
        (at, last), number = spans[whole], 0
        while whole in places and at != last and at in starting:
            part, number = starting.pop(at), number + 1
            places[part] = places[whole]._replace(order=(*places[whole].order, number))
            at = spans[part][1]
    for first in aligned:
        start, end = spans[first]
        if isinstance(start, int) and first not in places:
            run = [first]
            while isinstance(end, str) and end in starting:
                run.append(starting.pop(end))
                end = spans[run[-1]][1]
            if isinstance(end, int):
                places |= {part: _Place(start, end, first, (n,)) for n, part in enumerate(run)}


def _place_referring(
    annotations: Sequence[Element], by_id: Mapping[str, Element], places: dict[Element, _Place]
) -> None:
    """Each gets its parent's times. Siblings are ordered by their links, not as in the file."""
    children = defaultdict(list)
    for child in annotations:
        if (parent := by_id.get(child.get("ANNOTATION_REF", ""))) in places:
            children[parent, child.get("PREVIOUS_ANNOTATION", "")].append(child)
    for parent in [parent for parent, previous in children if not previous]:
        pending, number = children.pop((parent, ""))[::-1], 0
        while pending:
            child, number = pending.pop(), number + 1
            places[child] = places[parent]._replace(order=(*places[parent].order, number))
            pending += children.pop((parent, child.get("ANNOTATION_ID", "")), [])[::-1]


def _labels(
    annotations: Sequence[Element], places: Mapping[Element, _Place], origin: int
) -> list[Label]:
    words: dict[tuple[int, int, Element], list[str]] = defaultdict(list)
    placed = filter(places.__contains__, annotations)
    for annotation in sorted(placed, key=lambda one: (*places[one][:2], places[one].order)):
        words[places[annotation][:3]] += _text(annotation).split()
    return [
        Label((origin + start) / 1000, (origin + end) / 1000, " ".join(said))
        for (start, end, _), said in words.items()
    ]
