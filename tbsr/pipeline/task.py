"""What an experiment is given: data folders and, perhaps, a lexicon and a language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from tbsr.corpus.audio.digests import source_digest
from tbsr.corpus.utterance import Utterance

if TYPE_CHECKING:
    from tbsr.lang.lexicon_setup import LexiconSetup

TRAIN, DEV, HELD_OUT, HELD_OUT_TEST = "train", "dev", "held-out", "held-out-test"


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
    rules: Path | None = None

    @property
    def language_files(self) -> list[Path]:
        return [*filter(None, (self.lexicon, self.rules, self.lm, *self.lm_texts, self.rescore_lm))]


@dataclass(frozen=True)
class Task:
    """Its words are clean. Only those in `train` include noises."""

    train: list[Utterance]
    tuning_name: str  # DEV, or else HELD_OUT
    tuning: list[Utterance]
    tests: dict[str, list[Utterance]]
    lexicon_setup: "LexiconSetup"
    inputs: Inputs

    @property
    def evaluated(self) -> dict[str, list[Utterance]]:
        """The sets that are decoded and scored, by name."""
        return {self.tuning_name: self.tuning, **self.tests}

    @property
    def held_out(self) -> dict[str, list[Utterance]]:
        """Those of them whose utterances are in `train` too."""
        return {
            name: utterances for name, utterances in self.evaluated.items() if is_held_out(name)
        }

    @cached_property
    def audio_digests(self) -> dict[str, str]:
        """By source."""
        sources = {u.source for part in (self.train, *self.evaluated.values()) for u in part}
        return {source: source_digest(source) for source in sources}

    @property
    def files(self) -> set[Path]:
        """The lexicon, the language models and their text, and the recordings."""
        return {*self.inputs.language_files, *map(Path, self.audio_digests)}

    @property
    def is_spelt(self) -> bool:
        """Whether pronunciations come from the letters. Tuning then counts characters."""
        return self.lexicon_setup.orthography.spelt

    @property
    def may_be_open(self) -> bool:
        """Whether the vocabulary may be. A user's language model is of whole words."""
        return self.is_spelt and not (self.inputs.lm or self.inputs.rescore_lm)

    @property
    def fit(self) -> list[bool]:
        """For each training utterance, whether the models that tuning uses may learn from it."""
        held_out = {u.id for utterances in self.held_out.values() for u in utterances}
        return [u.id not in held_out for u in self.train]


def is_blind(name: str) -> bool:
    """Whether a set is decoded by the recogniser that tunes."""
    return name == DEV or is_held_out(name)


def is_held_out(name: str) -> bool:
    return name in (HELD_OUT, HELD_OUT_TEST)
