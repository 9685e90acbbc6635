"""Cutting the E-set letters out of AN4's spelled words."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.transcript_graph import pronounce
from tbsr.analysis.eset.tokens import Token, filters_for, read_features
from tbsr.corpus.prepare import an4
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.frontend.frames import join
from tbsr.lang.lexicon import Lexicon, read_lexicon
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import AlignSettings
from tbsr.train.viterbi import Trainer

E_SET = tuple("BCDEGPTVZ")


class An4(NamedTuple):
    train: list[Utterance]
    test: list[Utterance]
    lexicon: Lexicon

    def tokens(self, workers: Workers) -> tuple[list[Token], list[Token]]:
        """The letters of both sets, cut by an aligner that learns from the training set alone."""
        filters, settings = filters_for(self.train), AlignSettings()
        utterances = self.train + self.test
        parts = [
            read_features(utterances, filters, workers) for utterances in (self.train, self.test)
        ]
        values = [token_frames for frames, _ in parts for token_frames in frames.each()]
        problems = [problem for _, part_problems in parts for problem in part_problems]
        frames = join(values, [len(token_frames) for token_frames in values], values[0].shape[1])
        fit = np.arange(len(utterances)) < len(self.train)
        transcripts = [pronounce(u.words or (), self.lexicon) for u in utterances]
        trainer = Trainer(frames, transcripts, fit, len(self.lexicon.phones), settings, workers)
        _, alignment = trainer.train_triphones(trainer.flat_start(), settings.iterations)
        train: list[Token] = []
        test: list[Token] = []
        for n, utterance in enumerate(utterances):
            letters = _cut(utterance, values[n], alignment.words[frames.rows(n)], problems[n])
            (train if fit[n] else test).extend(letters)
        return train, test


def read_an4(root: Path) -> An4:
    """AN4's lists and its dictionary. No audio is read yet."""
    lexicon = read_lexicon(root / "etc" / "an4.dic")
    sets = an4.read_sets(root)
    for name, utterances in sets.items():
        _check_letters(root / "etc" / f"an4_{name}.transcription", utterances)
    return An4(sets["train"], sets["test"], lexicon)


def _check_letters(transcription: Path, utterances: Sequence[Utterance]) -> None:
    if not any(word.upper() in E_SET for u in utterances for word in u.words or ()):
        problem = f"nobody says any of {' '.join(E_SET)} here; use the whole corpus"
        raise FileError(transcription, None, problem)


def _cut(
    utterance: Utterance, values: Floats, positions: Ints, problem: str | None
) -> Iterator[Token]:
    """An utterance's letters, given each frame's position in the transcript."""
    for position, word in enumerate(utterance.words or ()):
        if word.upper() in E_SET:
            letter_frames = values[positions == position]
            why = (
                None
                if len(letter_frames)
                else problem or "the utterance does not fit its transcript"
            )
            yield Token(
                f"{utterance.id}:{position + 1}",
                word.upper(),
                utterance.speaker,
                letter_frames,
                why,
            )
