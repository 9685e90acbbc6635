"""What an experiment is given: data folders and, perhaps, a lexicon and a language model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from tbsr.corpus.audio.digests import source_digest
from tbsr.corpus.holdout import hold_out
from tbsr.corpus.inputs import read_data_dirs
from tbsr.corpus.pooling import pooled
from tbsr.corpus.utterance import Utterance, as_id, check_utterance
from tbsr.errors import FileError, TbsrError
from tbsr.lang.compression import check_size
from tbsr.lang.lexicon_setup import LexiconSetup, generate_lexicon, given_lexicon
from tbsr.settings.sections import Settings

TRAIN, DEV, HELD_OUT, HELD_OUT_TEST = "train", "dev", "held-out", "held-out-test"
#: With no test set, this share of the training utterances is scored, if that makes one.
TEST_SHARE = 0.1


class Inputs(NamedTuple):
    train: Sequence[Path]
    dev: Sequence[Path] = ()
    tests: Sequence[Path] = ()
    lexicon: Path | None = None
    lm: Path | None = None
    lm_texts: Sequence[Path] = ()
    rescore_lm: Path | None = None
    allow_pipes: bool = False
    tiers: Sequence[str] = ()


@dataclass(frozen=True)
class Task:
    """Its words are clean. Only those in `train` include noises."""

    train: list[Utterance]
    tuning_name: str  # DEV, or else HELD_OUT
    tuning: list[Utterance]
    tests: dict[str, list[Utterance]]
    lexicon_setup: LexiconSetup
    inputs: Inputs

    @property
    def evaluated(self) -> dict[str, list[Utterance]]:
        """The sets that are decoded and scored, by name."""
        return {self.tuning_name: self.tuning, **self.tests}

    @property
    def held_out(self) -> dict[str, list[Utterance]]:
        """Those of them whose utterances are in `train` too."""
        return {name: own for name, own in self.evaluated.items() if is_held_out(name)}

    @cached_property
    def audio_digests(self) -> dict[str, str]:
        """By source."""
        sources = {u.source for part in (self.train, *self.evaluated.values()) for u in part}
        return {source: source_digest(source) for source in sources}

    @property
    def files(self) -> set[Path]:
        """The lexicon, the language models and their text, and the recordings."""
        inputs = self.inputs
        named = inputs.lexicon, inputs.lm, *inputs.lm_texts, inputs.rescore_lm
        return {*filter(None, named), *map(Path, self.audio_digests)}

    @property
    def fit(self) -> list[bool]:
        """For each training utterance, whether the models that tuning uses may learn from it."""
        held_out = {u.id for own in self.held_out.values() for u in own}
        return [u.id not in held_out for u in self.train]


def is_held_out(name: str) -> bool:
    return name in (HELD_OUT, HELD_OUT_TEST)


def read_task(inputs: Inputs, settings: Settings) -> Task:
    def scored(utterances: Sequence[Utterance]) -> list[Utterance]:
        return [
            replace(u, words=lexicon_setup.orthography.spoken(u.words or ())) for u in utterances
        ]

    if inputs.lm and inputs.lm_texts:
        raise TbsrError("--lm-text is for the language model that tbsr makes; leave out it or --lm")
    for path in filter(None, (inputs.lexicon, inputs.lm, *inputs.lm_texts, inputs.rescore_lm)):
        if not path.is_file():
            raise FileError(path, None, "there is no such file; check the path")
    if inputs.lm:
        check_size(inputs.lm, inputs.lm.stat().st_size)
    folders, pipes = [*inputs.train, *inputs.dev, *inputs.tests], inputs.allow_pipes
    read = iter(read_data_dirs(folders, need_text=True, allow_pipes=pipes, tiers=inputs.tiers))
    train, dev = (pooled([*islice(read, len(named))]) for named in (inputs.train, inputs.dev))
    if len(train) < 2:
        problem = "one utterance is too little to train on; give at least 5 minutes of sentences"
        raise FileError(inputs.train[0], None, problem)
    for u in train:
        check_utterance(u, u.end - u.start if u.end else 0)
    tests = dict(zip(_names(inputs.tests), read, strict=True))
    if not tests and TEST_SHARE * len(train) >= 1:
        tests[HELD_OUT_TEST] = hold_out(train, TEST_SHARE)
    tested = {u.id for u in tests.get(HELD_OUT_TEST, ())}
    rest = [u for u in train if u.id not in tested]
    tuning = dev or hold_out(rest, settings.align.held_out)

    transcripts = [u.words or () for u in train]
    if inputs.lexicon:
        lexicon_setup = given_lexicon(inputs.lexicon, transcripts, settings.prepare)
    else:
        lexicon_setup = generate_lexicon(transcripts, inputs.lm_texts, inputs.lm, settings.prepare)
    train = [replace(u, words=lexicon_setup.orthography.clean(u.words or ())) for u in train]
    tests = {name: scored(own) for name, own in tests.items()}
    return Task(
        train, DEV if inputs.dev else HELD_OUT, scored(tuning), tests, lexicon_setup, inputs
    )


def _names(folders: Sequence[Path]) -> list[str]:
    """Each folder's own name, with a number where that is taken."""
    names: list[str] = []
    for own in (as_id(folder.resolve().name) for folder in folders):
        name, number = own, 1
        while name.casefold() in {TRAIN, DEV, HELD_OUT, HELD_OUT_TEST, *map(str.casefold, names)}:
            number += 1
            name = f"{own}-{number}"
        names.append(name)
    return names
