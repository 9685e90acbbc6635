"""Letter-to-sound rules, as Elpis takes them: lines like ``ng N``."""

import re
import unicodedata
from itertools import islice
from pathlib import Path

from tbsr.errors import Complain, FileError, stop
from tbsr.limits import PRONUNCIATION, VOCABULARY
from tbsr.text.orthography import Rules
from tbsr.text.reading import read_lines
from tbsr.text.words import PLAIN, split_words

_COMMENT = re.compile(r"^#.*|\s#.*")
#: What people put between a spelling and its sound.
_ARROWS = ("->", "-->", "=>", ">", "=", ":", "\N{RIGHTWARDS ARROW}")


def read_rules(path: Path, complain: Complain = stop) -> Rules:
    """A spelling holds in any case, and one with no phones is silent."""
    rules: dict[str, str] = {}
    if len(lines := [*islice(read_lines(path, complain), VOCABULARY + 1)]) > VOCABULARY:
        raise FileError(path, None, f"this is over the limit of {VOCABULARY:,} lines; give fewer")
    for number, line in lines:
        if not (fields := split_words(_COMMENT.sub("", line))):
            continue
        spelling = unicodedata.normalize("NFC", fields[0].translate(PLAIN).strip().lower())
        sound = " ".join(fields[2:] if fields[2:] and fields[1] in _ARROWS else fields[1:])
        if not 0 < len(spelling) <= PRONUNCIATION or (not sound and re.search(".[,;]", spelling)):
            problem = "cannot read this rule; write its letters, a space, and their phones"
            complain(FileError(path, number, problem))
        elif (earlier := rules.setdefault(spelling, sound)) != sound:
            problem = f"an earlier line makes {spelling} {earlier or 'silent'}; keep one of them"
            complain(FileError(path, number, problem))
    if not any(rules.values()):
        raise FileError(path, None, "found no rule here; write lines like: ng \u014b")
    return tuple(sorted(rules.items()))
