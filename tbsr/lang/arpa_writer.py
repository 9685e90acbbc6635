"""Writing language models in ARPA format."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tbsr.lang.arpa import END, LOG_ZERO, MARKERS, Section


def write_arpa(path: Path, vocabulary: Sequence[str], sections: Sequence[Section]) -> Path:
    """In the plainest form, which kenlm wants: no header, all three markers, two orders or more."""
    spelt = [word.lower() if word.lower() in MARKERS else word for word in vocabulary]
    added = [
        f"{LOG_ZERO * (marker != END)}\t{marker}\n" for marker in MARKERS if marker not in spelt
    ]
    if len(sections) == 1:
        nothing = np.empty((0, 2), int), np.empty(0), np.empty(0)
        sections = [sections[0]._replace(backoff=0 * sections[0].backoff), Section(*nothing)]
    counts = [len(spelt) + len(added), *(len(section.words) for section in sections[1:])]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write("\\data\\\n")
        file.writelines(f"ngram {order}={count}\n" for order, count in enumerate(counts, start=1))
        for order, (words, logprob, backoff) in enumerate(sections, start=1):
            file.write(f"\n\\{order}-grams:\n")
            file.writelines(added if order == 1 else [])
            grams = map(" ".join, np.array(spelt, object)[words])
            for score, gram, weight in zip(logprob.clip(max=0), grams, backoff, strict=True):
                tail = f"\t{weight}" if weight and order < len(sections) else ""
                file.write(f"{score}\t{gram}{tail}\n")
        file.write("\n\\end\\\n")
    return path
