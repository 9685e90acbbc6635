"""What an experiment is given: data folders, a lexicon and a language model."""

import hashlib
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tbsr.corpus.holdout import hold_out
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.utterance import Utterance, is_command
from tbsr.errors import FileError

TRAIN, DEV, HELD_OUT = "train", "dev", "held-out"


@dataclass(frozen=True)
class Task:
    train: list[Utterance]
    tuning_name: str  # DEV, or else HELD_OUT
    tuning: list[Utterance]  # if held out, these are in `train` too
    tests: dict[str, list[Utterance]]
    lexicon: Path
    lm: Path
    rescore_lm: Path | None

    @property
    def evaluated(self) -> dict[str, list[Utterance]]:
        """The sets that are decoded and scored, by name."""
        return {self.tuning_name: self.tuning, **self.tests}

    @property
    def fit(self) -> list[bool]:
        """For each training utterance, whether the models that tuning uses may learn from it."""
        held_out = {u.id for u in self.tuning} if self.tuning_name == HELD_OUT else set()
        return [u.id not in held_out for u in self.train]

    def digests(self) -> dict[str, str]:
        """A digest of each input's content, which is the same wherever the files lie."""
        audio = _AudioDigests()
        return {
            "lexicon": _file_digest(self.lexicon),
            "language model": _file_digest(self.lm),
            "rescoring model": _file_digest(self.rescore_lm) if self.rescore_lm else "none",
            "training data": audio.of(self.train),
            "training paths": _digest([u.source for u in self.train]),
            "held-out speakers": _digest(self.fit),
            "dev data": audio.of(self.tuning if self.tuning_name == DEV else []),
            "test data": _digest({name: audio.of(own) for name, own in self.tests.items()}),
        }


def read_task(
    train: Path,
    dev: Path | None,
    tests: Sequence[Path],
    lexicon: Path,
    lm: Path,
    rescore_lm: Path | None,
    held_out: float,
    allow_pipes: bool,
) -> Task:
    def read(folder: Path) -> list[Utterance]:
        return read_data_dir(folder, need_text=True, allow_pipes=allow_pipes)

    for path in filter(None, (lexicon, lm, rescore_lm)):
        if not path.is_file():
            raise FileError(path, None, "there is no such file; check the path")
    training = read(train)
    if len(training) < 2:
        raise FileError(train, None, "training needs more than one utterance; add some")
    tuning = (DEV, read(dev)) if dev else (HELD_OUT, hold_out(training, held_out))
    named: dict[str, list[Utterance]] = {}
    for folder in tests:
        name, number = folder.resolve().name, 1
        while name.casefold() in {TRAIN, tuning[0], *map(str.casefold, named)}:
            number += 1
            name = f"{folder.resolve().name}-{number}"
        named[name] = read(folder)
    return Task(training, *tuning, named, lexicon, lm, rescore_lm)


class _AudioDigests:
    """Digests of utterances, for which each recording is read once."""

    def __init__(self) -> None:
        self._sources: dict[str, str] = {}

    def of(self, utterances: Sequence[Utterance]) -> str:
        for source in {u.source for u in utterances} - self._sources.keys():
            self._sources[source] = _source_digest(source)
        return _digest([replace(u, source=self._sources[u.source]) for u in utterances])


def _source_digest(source: str) -> str:
    """A command is not run for this: it stands for its text, and for any files that it names."""
    if not is_command(source):
        return _file_digest(Path(source))
    words = source.split()
    with suppress(ValueError):
        words = shlex.split(source[:-1])
    return _digest([source, *(_file_digest(Path(word)) for word in words)])


def _file_digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return "unreadable"


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
