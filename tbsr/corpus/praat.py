"""The tiers of a Praat TextGrid.

praatio's reader of the long form drops minus signs and takes some labels for structure. So it is
given the short form, which is the long form's values alone. It also stops without a word where a
file is cut, so its result is held against the sizes that the file declares.
"""

import re
from pathlib import Path
from typing import Any

from tbsr.corpus.annotation_tiers import Label, Tier
from tbsr.errors import FileError
from tbsr.text import checked, decode

#: A string, a comment, or any other run of characters.
_TOKEN = re.compile(r'"(?:[^"]++|"")*+"|![^\r\n]*|[^\s=]+')
#: Only strings, numbers and flags count. Praat takes the rest for comment.
_VALUE = re.compile(r'["<\d]|[-+.]+\d')
#: How many values come before the first tier, and before a tier's first label.
_HEADER, _TIER_HEADER = 6, 5
_CURE = "save it from Praat with 'Save as text file'"


def read_textgrid(path: Path, content: bytes) -> list[Tier]:
    if content.startswith(b"ooBinaryFile"):
        raise FileError(path, None, f"this is in Praat's binary form; {_CURE}")
    text = checked(path, "".join(decode([content])))
    values = [token for token in _TOKEN.findall(text) if _VALUE.match(token)]
    if values[1:2] != ['"TextGrid"']:
        raise FileError(path, None, f"this is not a TextGrid in long or short form; {_CURE}")
    if values[4:] in (["<absent>"], ["<exists>", "0"]):
        return []

    from praatio.utilities.textgrid_io import parseTextgridStr

    short = "\n".join(['"ooTextFile short"', '"TextGrid"', "", *values[2:], ""])
    try:
        tiers = parseTextgridStr(short, includeEmptyIntervals=True)["tiers"]
        _check_sizes(tiers, values)
        return [_tier(own) for own in tiers]
    except (ValueError, IndexError):
        problem = "this TextGrid is cut short or damaged: it does not hold the labels it declares"
        raise FileError(path, None, f"{problem}; restore a whole copy, or {_CURE}") from None


def _check_sizes(tiers: list[dict[str, Any]], values: list[str]) -> None:
    declared, at = [int(values[_HEADER - 1])], _HEADER
    for tier in tiers:
        at += _TIER_HEADER
        declared.append(int(values[at - 1]))
        for entry in tier["entries"]:
            at += len(entry)
            if not re.fullmatch(r'".*"', values[at - 1], re.DOTALL):
                raise ValueError("a label is not a string")
    if at != len(values) or declared != [len(tiers), *(len(own["entries"]) for own in tiers)]:
        raise ValueError("the sizes differ")


def _tier(tier: dict[str, Any]) -> Tier:
    if tier["class"] != "IntervalTier":
        return Tier(tier["name"], [], points=True)
    labels = [Label(float(a), float(b), " ".join(text.split())) for a, b, text in tier["entries"]]
    return Tier(tier["name"], [label for label in labels if label.text])
