"""The tiers of a Praat TextGrid, in long, short or chronological text form.

To Praat such a file is a series of strings, numbers and flags, and all else is comment. Tiers and
labels are found here by the order of those kinds, so the declared counts serve only to show
whether the file is whole.
"""

import re
from pathlib import Path
from typing import Any, NamedTuple

from tbsr.corpus.annotations.tiers import Label, Tier
from tbsr.corpus.annotations.trigraphs import from_praat
from tbsr.errors import FileError
from tbsr.text.reading import UNDECODED, checked, decode

_TOKEN = re.compile(
    r"""
    (?P<s> "(?:[^"]++|"")*+" (?=[^"\n=]*+(?:$|=) | \s+["!\d])  # a string
         | ".*" (?=[ \t]*$) )                       # or one whose inner quotes are not doubled
    | (?P<n> [-+]?\.?\d[\d.,]*+(?:[eE][-+]?\d+)? )  # a number
    | (?P<f> <exists> | <absent> )                  # a flag
    | (?P<x> " )                                    # a stray quote, past which nothing is sure
    | !.* | \[[ \d]*+] | [^\s="]+
    """,
    re.MULTILINE | re.VERBOSE,
)
_CHRONOLOGICAL = "Praat chronological TextGrid text file"
#: The kinds of a label's values, by its tier's class.
_LABELS = {"IntervalTier": "nns", "TextTier": "ns"}
#: A tier whose last interval ends this near its own end, in seconds, has lost none.
_SLACK = 0.05
_CURE = "save it from Praat with 'Save as text file'"


class _Values:
    """A file's values, which are taken from its start."""

    def __init__(self, text: str) -> None:
        self._text, self._taken = text, 0
        self._tokens: list[re.Match[str]] = []
        for token in _TOKEN.finditer(text):
            if token.lastgroup:
                self._tokens.append(token)
            if token.lastgroup == "x":
                break
        self._kinds = "".join(str(token.lastgroup) for token in self._tokens)

    @property
    def end(self) -> int:
        """Where in the text the last value that was taken ends."""
        return self._tokens[self._taken - 1].end() if self._taken else 0

    @property
    def rest(self) -> str:
        return self._text[self.end :]

    def ahead(self, kinds: str) -> bool:
        return self._kinds.startswith(kinds, self._taken)

    def take(self, kinds: str) -> list[Any]:
        if not self.ahead(kinds):
            raise ValueError("a value is missing")
        self._taken += len(kinds)
        return [*map(_value, self._tokens[self._taken - len(kinds) : self._taken])]


class _Parsed(NamedTuple):
    """A tier as the file has it, empty intervals and all."""

    kind: str
    name: str
    end: float
    labels: list[list[Any]]

    @property
    def reaches_end(self) -> bool:
        return self.kind == "TextTier" or any(
            end >= self.end - _SLACK for _, end, _ in self.labels[-1:]
        )


def read_textgrid(path: Path, content: bytes) -> list[Tier]:
    if content.startswith(b"ooBinaryFile"):
        raise FileError(path, None, f"this is in Praat's binary form; {_CURE}")
    text = "".join(decode([content])).rstrip("\0" + UNDECODED)
    values = _Values(text)
    chronological = values.ahead("s") and values.take("s") == [_CHRONOLOGICAL]
    if not (chronological or (values.ahead("s") and values.take("s") == ["TextGrid"])):
        checked(path, text)
        raise FileError(path, None, f"this is not a TextGrid in text form; {_CURE}")
    try:
        tiers = _by_time(values) if chronological else _by_tier(values, text)
    except ValueError as error:
        problem = f"this TextGrid is cut short or damaged ({error})"
        line = text.count("\n", 0, values.end) + 1
        raise FileError(path, line, f"{problem}; restore a whole copy, or {_CURE}") from None
    checked(path, text[: values.end])
    return [*map(_tier, tiers)]


def _by_tier(values: _Values, text: str) -> list[_Parsed]:
    if values.take("nnf")[-1] == "<absent>":
        return []
    (declared,), tiers, size = values.take("n"), [], 0
    while values.ahead("ssnnn"):
        tiers.append(tier := _heading(values))
        (size,) = values.take("n")
        while values.ahead(_LABELS[tier.kind]):
            tier.labels.append(values.take(_LABELS[tier.kind]))
    if tiers and not tier.reaches_end and (len(tier.labels) < size or values.ahead("n")):
        raise ValueError(f"the tier '{tier.name}' stops before its end")
    if "IntervalTier" in values.rest:
        raise ValueError("a tier after this line cannot be read")
    # The long form numbers its tiers, which shows that the last is there though another is not.
    if len(tiers) < declared and f"item [{declared:g}]" not in text[: values.end]:
        raise ValueError(f"it declares {declared:g} tiers and holds {len(tiers)}")
    return tiers


def _by_time(values: _Values) -> list[_Parsed]:
    """All the headings come first, and then each label after the number of its tier."""
    values.take("nnn")
    tiers: dict[float, _Parsed] = {}
    while values.ahead("ssnn"):
        tiers[len(tiers) + 1] = _heading(values)
    while values.ahead("n"):
        if not (tier := tiers.get(*values.take("n"))):
            raise ValueError("a label belongs to no tier")
        tier.labels.append(values.take(_LABELS[tier.kind]))
    if not (tiers and all(tier.reaches_end for tier in tiers.values())):
        raise ValueError("a tier stops before its end")
    return [*tiers.values()]


def _heading(values: _Values) -> _Parsed:
    kind, name, _, end = values.take("ssnn")
    if kind not in _LABELS:
        raise ValueError(f"'{kind:.40}' is no class of tier")
    return _Parsed(kind, name, end, [])


def _value(token: re.Match[str]) -> str | float:
    if token.lastgroup == "n":
        return float(token[0].replace(",", "."))  # as a script writes it in some locales
    return token[0][1:-1].replace('""', '"') if token.lastgroup == "s" else token[0]


def _tier(parsed: _Parsed) -> Tier:
    name = from_praat(parsed.name)
    if parsed.kind == "TextTier":
        return Tier(name, [], points=True)
    labels = (Label(a, b, " ".join(from_praat(text).split())) for a, b, text in parsed.labels)
    return Tier(name, [label for label in labels if label.text])
