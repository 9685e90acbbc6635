"""Spoken words as features, and the training and test sets that they make."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbsr.corpus.audio.reading import read_blocks
from tbsr.corpus.utterance import Utterance
from tbsr.errors import TbsrError
from tbsr.frontend.extraction import FrontEnd, common_rate
from tbsr.frontend.frames import Frames, join, with_deltas
from tbsr.frontend.mfcc import MfccFilters, design_filters
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import FeatureSettings
from tbsr.text.words import fold

log = logging.getLogger(__name__)


class Token(NamedTuple):
    """One word, said once."""

    id: str
    word: str
    speaker: str
    values: Floats  # (frames, features)
    #: Why it cannot be used, if so.
    problem: str | None = None


class WordSet(NamedTuple):
    """Tokens laid end to end, none with fewer frames than a model has states."""

    frames: Frames
    labels: Ints  # (tokens,) each one's word
    speakers: int
    stretched: int  # how many were too short as spoken


class Data(NamedTuple):
    words: list[str]
    train: WordSet
    test: WordSet
    left_out: list[str]  # a line for each token, with the reason
    overlap: int = 0  # how many test tokens are training tokens too


def filters_for(train: Sequence[Utterance]) -> MfccFilters:
    return design_filters(common_rate(train), FeatureSettings())


def read_features(
    utterances: Sequence[Utterance], filters: MfccFilters, workers: Workers
) -> tuple[Frames, list[str | None]]:
    """MFCC with deltas and accelerations, and for each utterance without any, why."""
    features = FrontEnd(filters).extract(utterances, read_blocks, workers)
    mfcc = features.in_memory(filters.dct.shape[1])
    frames = join(map(with_deltas, mfcc.each()), mfcc.lengths, 3 * mfcc.width)
    return frames, [
        None if length else problem or f"{u.source}: this holds no speech"
        for u, length, problem in zip(utterances, frames.lengths, features.problems, strict=True)
    ]


def assemble(train: Sequence[Token], test: Sequence[Token], states: int) -> Data:
    """Number the words of the training tokens, and leave out the tokens that cannot be used."""
    spellings = {fold(token.word): token.word for token in reversed(_usable(train, "training"))}
    numbers = {word: number for number, word in enumerate(sorted(spellings))}
    words = [spellings[word] for word in numbers]
    if len(words) < 2:
        raise TbsrError(
            f"every usable training token is the word {words[0]}, and MCE needs a rival; "
            "add recordings of another word"
        )
    test = [
        token
        if token.problem or fold(token.word) in numbers
        else token._replace(problem=f"the word {token.word} has no usable training token")
        for token in test
    ]
    sets = _usable(train, "training"), _usable(test, "test")
    left_out = [
        f"{role} {token.id}: {' '.join(token.problem.splitlines())}"
        for role, tokens in (("training", train), ("test", test))
        for token in tokens
        if token.problem
    ]
    if left_out:
        log.warning("leaving out %d token(s); the first is %s", len(left_out), left_out[0])
    train_set, test_set = (_word_set(tokens, numbers, states) for tokens in sets)
    trained = {_sound(token) for token in sets[0]}
    overlap = sum(_sound(token) in trained for token in sets[1])
    return Data(words, train_set, test_set, left_out, overlap)


def _sound(token: Token) -> bytes:
    """The same for a copy under any name, since a speaker's mean has no bearing on the deltas."""
    deltas = token.values[:, token.values.shape[1] // 3 :]
    return np.packbits(deltas > 0.05).tobytes()  # at 0, rounding would decide in silence


def stretch(values: Floats, length: int) -> Floats:
    """Repeat frames evenly, if there are fewer than `length`."""
    if len(values) >= length:
        return values
    return values[(2 * np.arange(length) + 1) * len(values) // (2 * length)]


def _usable(tokens: Sequence[Token], role: str) -> list[Token]:
    if usable := [token for token in tokens if not token.problem]:
        return usable
    cause = f"the first is {tokens[0].id}: {tokens[0].problem}" if tokens else "add recordings"
    raise TbsrError(f"there is no {role} token that can be used; {cause}")


def _word_set(tokens: Sequence[Token], numbers: dict[str, int], states: int) -> WordSet:
    values = [stretch(token.values, states) for token in tokens]
    return WordSet(
        join(values, [len(token_frames) for token_frames in values], values[0].shape[1]),
        np.array([numbers[fold(token.word)] for token in tokens]),
        len({token.speaker for token in tokens}),
        sum(len(token.values) < states for token in tokens),
    )
