"""Giving a lattice the costs of a larger language model, through kenlm."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from tbsr.decode.lattices.lattice import Lattice
from tbsr.errors import FileError, TbsrError
from tbsr.lang.arpa import END, UNKNOWN_WORD, read_arpa
from tbsr.lang.arpa_writer import write_arpa
from tbsr.lang.compression import is_binary
from tbsr.lang.prefix_tree import PAUSE
from tbsr.runtime.arrays import offsets_of

log = logging.getLogger(__name__)


def import_kenlm() -> Any:
    try:
        import kenlm
    except ImportError:
        cure = "run: pip install kenlm (it needs a C++ compiler, and Python 3.12 or older)"
        raise TbsrError(f"--rescore-lm needs kenlm; {cure}") from None
    return kenlm


class Rescorer:
    """A word that the model lacks keeps the cost that the search gave it."""

    def __init__(self, path: Path, words: Sequence[str]) -> None:
        self._kenlm = import_kenlm()
        self._model = self._load(path)
        forms = ((word, word.lower(), word.upper(), word.title()) for word in words)
        self._words = [next((form for form in cases if form in self._model), "") for cases in forms]
        missing = [word for word, form in zip(words, self._words, strict=True) if not form]
        if len(missing) == len(words):
            problem = f"this has none of the recogniser's words, such as {' '.join(words[:4])}"
            raise FileError(path, None, f"{problem}; give a model of the same language")
        if missing:
            message = "%s lacks %d of the recogniser's %d words, such as %s; they keep their costs"
            log.warning(message, path, len(missing), len(words), " ".join(missing[:8]))

    def rescore(self, lattice: Lattice) -> Lattice:
        """The same paths, with each node split by the histories that the model tells apart."""
        last, start, arcs = len(lattice.times) - 1, self._kenlm.State(), []
        self._model.BeginSentenceWrite(start)
        copies: list[dict[Any, int]] = [{start: 0}, *({} for _ in range(last))]
        links = np.column_stack([lattice.sources, lattice.targets, lattice.words]).tolist()
        for arc, (source, target, word) in enumerate(links):
            for state, copy in copies[source].items():
                if target == last:
                    cost, after = self._step(state, END)[0], None
                elif word == PAUSE:
                    cost, after = 0.0, state
                elif self._words[word]:
                    cost, after = self._step(state, self._words[word])
                else:
                    cost, after = lattice.ngram[arc], self._step(state, UNKNOWN_WORD)[1]
                reached = copies[target].setdefault(after, len(copies[target]))
                arcs.append((arc, copy, reached, cost))
        originals, sources, targets, costs = map(np.array, zip(*arcs, strict=True))
        counts = [len(states) for states in copies]
        firsts = offsets_of(counts)
        kept = Lattice(
            np.repeat(lattice.times, counts), *(column[originals] for column in lattice[1:])
        )
        return kept._replace(
            sources=(firsts[kept.sources] + sources).astype(np.int32),
            targets=(firsts[kept.targets] + targets).astype(np.int32),
            ngram=costs.astype(np.float32),
        )

    def _step(self, state: Any, word: str) -> tuple[float, Any]:
        after = self._kenlm.State()
        return -math.log(10) * self._model.BaseScore(state, word, after), after

    def _load(self, path: Path) -> Any:
        """kenlm refuses many an ARPA file that is in use, so it gets a plain copy."""
        config = self._kenlm.Config()
        config.show_progress, config.arpa_complain = False, self._kenlm.ARPALoadComplain.NONE
        with TemporaryDirectory() as folder:
            source = (
                path if is_binary(path) else write_arpa(Path(folder, "lm.arpa"), *read_arpa(path))
            )
            try:
                return self._kenlm.Model(str(source), config)
            except OSError as error:
                reason = str(error.__cause__ or error).strip().splitlines()[-1]
                raise FileError(path, None, f"kenlm cannot read this: {reason}") from None
