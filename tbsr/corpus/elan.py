"""The tiers of an ELAN file, with times for the annotations that have none of their own."""

from collections import Counter, defaultdict
from graphlib import TopologicalSorter
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ElementTree, ParseError, fromstring

from tbsr.corpus.annotation_tiers import Label, Tier
from tbsr.errors import FileError
from tbsr.text import fold

_SCHEMA = "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation"
#: A tier with one of these relations to its parent has the same segments.
_SHARING_TIMES = ("Symbolic_Association", "Symbolic_Subdivision", "Time_Subdivision")
_CURE = "restore a whole copy, or open it in ELAN and save it again"


class _Place(NamedTuple):
    """Where an annotation belongs. Those of a tier with one anchor are parts of one segment."""

    start: int  # milliseconds
    end: int
    anchor: str  # the annotation at which the segment starts
    order: tuple[int, ...]


def read_eaf(path: Path, content: bytes) -> list[Tier]:
    try:
        root = fromstring(content)
    except (ParseError, ValueError, LookupError) as error:
        problem = f"this is cut short, damaged or not XML ({error})"
        raise FileError(path, None, f"{problem}; {_CURE}") from None
    if root.tag != "ANNOTATION_DOCUMENT":
        raise FileError(path, None, "this XML is not ELAN's; give an .eaf that ELAN has saved")
    try:
        _check_ids(path, root)
        return _tiers(_parse(root), _origin(path, root))
    except (ValueError, LookupError, OverflowError, RecursionError) as error:
        problem = f"a part of this ELAN file is missing or wrong ({error})"
        raise FileError(path, None, f"{problem}; {_CURE}") from None
    except OSError as error:
        problem = f"cannot make a temporary copy ({error.strerror})"
        raise FileError(path, None, f"{problem}; free some space, or set TMPDIR") from None


def _check_ids(path: Path, root: Element) -> None:
    """Of two things with one id, pympi would keep the last."""
    keys = ("TIER_ID", "TIME_SLOT_ID", "ANNOTATION_ID")
    uses = Counter((key, own.get(key)) for own in root.iter() for key in keys if key in own.attrib)
    for (key, name), times in uses.items():
        if times > 1:
            raise FileError(path, None, f"the {key} '{name}' is used twice; rename one of them")


def _parse(root: Element) -> Any:
    """pympi reads only files, and demands attributes that are optional. It gets a bare copy."""
    from pympi.Elan import Eaf

    bare = Element(root.tag, {_SCHEMA: ""})
    bare.extend(own for own in root if own.tag in ("TIME_ORDER", "TIER", "LINGUISTIC_TYPE"))
    with TemporaryDirectory() as folder:
        ElementTree(bare).write(copy := Path(folder, "bare.eaf"), encoding="utf-8")
        eaf = Eaf(copy, suppress_version_warning=True)
    if len(eaf.annotations) != len(root.findall(".//ANNOTATION")):
        raise ValueError("an annotation is of no known kind")
    return eaf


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


def _tiers(eaf: Any, origin: int) -> list[Tier]:
    parents = {name: own[2].get("PARENT_REF") for name, own in eaf.tiers.items()}
    graph = {name: [parent] if parent else [] for name, parent in parents.items()}
    places: dict[str, _Place] = {}
    tiers: dict[str, Tier] = {}
    for name in TopologicalSorter(graph).static_order():
        aligned, referring, attributes, _ = eaf.tiers[name]
        parent, kind = tiers.get(parents[name]), attributes.get("LINGUISTIC_TYPE_REF", "")
        relation = eaf.linguistic_types.get(kind, {}).get("CONSTRAINTS")
        wholes = eaf.tiers[parent.name][0] if parent and relation == "Time_Subdivision" else {}
        _place_aligned(aligned, wholes, eaf.timeslots, places)
        _place_referring(referring, places)
        texts = {key: own[2] for key, own in aligned.items()}
        texts |= {key: own[1] for key, own in referring.items()}
        participant = attributes.get("PARTICIPANT", "").strip()
        tier = tiers[name] = Tier(name, _labels(texts, places, origin), participant, kind, parent)
        if lost := next((key for key in texts if key not in places), None):
            what = f"the annotation {lost} ('{texts[lost][:40]}') has no place in time"
            tier.problem = f"{what}; align it in ELAN, or delete it"
        if parent and relation in _SHARING_TIMES:
            spans = {*parent.vacant, *(own[:2] for own in parent.labels)}
            free = spans - {own[:2] for own in tier.labels}
            tier.vacant = [(start, end) for start, end in free if 0 <= start < end]
    return [tiers[name] for name in parents]


def _place_aligned(
    aligned: dict[str, Any],
    wholes: dict[str, Any],
    times: dict[str, int | None],
    places: dict[str, _Place],
) -> None:
    """The parts of a whole get its times. So do neighbours that meet at a slot with no time."""

    def point(slot: str) -> int | str:
        return slot if (time := times.get(slot)) is None else time

    spans = {key: (point(own[0]), point(own[1])) for key, own in aligned.items()}
    starting = {start: key for key, (start, _) in spans.items()}
    for whole, (first, last, *_) in wholes.items():
        at, number = point(first), 0
        while whole in places and at != point(last) and at in starting:
            key, number = starting.pop(at), number + 1
            places[key] = places[whole]._replace(order=(*places[whole].order, number))
            at = spans[key][1]
    for key, (start, end) in spans.items():
        if isinstance(start, int) and key not in places:
            run = [key]
            while isinstance(end, str) and end in starting:
                run.append(starting.pop(end))
                end = spans[run[-1]][1]
            if isinstance(end, int):
                places |= {own: _Place(start, end, key, (n,)) for n, own in enumerate(run)}


def _place_referring(referring: dict[str, Any], places: dict[str, _Place]) -> None:
    """Each gets its parent's times. Siblings are ordered by their links, not as in the file."""
    children = defaultdict(list)
    for key, (parent, _, previous, _) in referring.items():
        children[parent, previous or None].append(key)
    for parent in [parent for parent, previous in children if not previous and parent in places]:
        pending, number = children[parent, None][::-1], 0
        while pending:
            key, number = pending.pop(), number + 1
            places[key] = places[parent]._replace(order=(*places[parent].order, number))
            pending += children.get((parent, key), [])[::-1]


def _labels(texts: dict[str, str], places: dict[str, _Place], origin: int) -> list[Label]:
    words: dict[tuple[int, int, str], list[str]] = defaultdict(list)
    for key in sorted(filter(places.__contains__, texts), key=places.__getitem__):
        words[places[key][:3]] += texts[key].split()
    return [
        Label((origin + start) / 1000, (origin + end) / 1000, " ".join(own))
        for (start, end, _), own in words.items()
    ]
