"""A long recording with a TextGrid or an ELAN file beside it."""

from itertools import accumulate, pairwise

import numpy as np
import soundfile
from pympi import Eaf

RATE = 16000


def write_recording(path, parts, texts):
    """Lay the samples end to end, and return each text with its start and end."""
    path.parent.mkdir(parents=True, exist_ok=True)
    parts = [part[: len(part) - len(part) % (RATE // 100)] for part in parts]
    soundfile.write(path, np.concatenate(parts), RATE)
    times = (count / RATE for count in accumulate(map(len, parts), initial=0))
    return [(*span, text) for span, text in zip(pairwise(times), texts, strict=True)]


def write_textgrid(path, tier, labels):
    """In short form and UTF-16, with a translation that only --tier can tell apart."""
    end = labels[-1][1]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", 0, end, "<exists>", 2]
    for name, intervals in ((tier, labels), ("Suomi", [(0, end, "jotakin muuta")])):
        lines += ['"IntervalTier"', f'"{name}"', 0, end, len(intervals)]
        lines += [f'{start}\n{stop}\n"{text}"' for start, stop, text in intervals]
    path.write_text("".join(f"{line}\n" for line in lines), "utf-16")


def write_eaf(path, tier, labels):
    """The text is on a tier that depends on one of reference numbers."""
    eaf = Eaf()
    eaf.add_linguistic_type("text", "Symbolic_Association", timealignable=False)
    eaf.add_tier("ref")
    eaf.add_tier(tier, "text", "ref")
    for number, (start, end, text) in enumerate(labels):
        eaf.add_annotation("ref", round(1000 * start), round(1000 * end), f"{number:03}")
        eaf.add_ref_annotation(tier, "ref", round(500 * (start + end)), text)
    eaf.to_file(str(path))
