"""Data folders of isolated words."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tbsr.analysis.eset.tokens import Token, filters_for, read_features
from tbsr.corpus.holdout import hold_out
from tbsr.corpus.inputs import read_data_dirs
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.frontend.mfcc import MfccFilters
from tbsr.runtime.parallel import Workers
from tbsr.text.orthography import learn_orthography
from tbsr.text.words import fold

log = logging.getLogger(__name__)

HELD_OUT_SHARE = 0.2


class Folders(NamedTuple):
    train: list[Utterance]
    test: list[Utterance]
    #: Both come from one folder, so a speaker in both is one speaker with one cepstral mean.
    held_out: bool

    def tokens(self, workers: Workers) -> tuple[list[Token], list[Token]]:
        """Each utterance as a token, pauses and all."""
        filters = filters_for(self.train)
        groups = [self.train + self.test] if self.held_out else [self.train, self.test]
        tokens = [token for group in groups for token in _read(group, filters, workers)]
        return tokens[: len(self.train)], tokens[len(self.train) :]


def read_folders(
    corpus: Path, test: Path | None, allow_pipes: bool, tiers: Sequence[str] = ()
) -> Folders:
    """Test on `test`, or else on the test/ beside a train/, or else on held-out utterances."""
    folder = corpus
    if not (corpus / "wav.scp").exists() and (corpus / "train").is_dir():
        folder = corpus / "train"
        if test is None and (corpus / "test").exists():
            test = corpus / "test"
    folders = [folder, *filter(None, [test])]
    typed = read_data_dirs(folders, need_text=True, allow_pipes=allow_pipes, tiers=tiers)
    train, *tests = map(_single_words, folders, typed)
    return Folders(train, tests[0], held_out=False) if tests else _split(folder, train)


def _single_words(folder: Path, typed: Sequence[Utterance]) -> list[Utterance]:
    spoken = learn_orthography(u.words or () for u in typed).spoken
    utterances = [replace(u, words=spoken(u.words or ())) for u in typed]
    kaldi = (folder / "wav.scp").exists()
    if wrong := [u for u in utterances if len(u.words or ()) != 1]:
        more = f" (and {len(wrong) - 1} more do not have one)" if len(wrong) > 1 else ""
        problem = (
            f"{wrong[0].id} has {len(wrong[0].words or ())} words{more}; give each utterance "
            "exactly one, and join the words of a phrase with _"
        )
        raise FileError(folder / "text" if kaldi else folder, None, problem)
    if kaldi and not (folder / "utt2spk").exists():
        log.warning("%s has no utt2spk, so each utterance counts as a speaker of its own", folder)
    return utterances


def _split(folder: Path, utterances: list[Utterance]) -> Folders:
    """Hold some out, but never all that there is of a word."""
    by_word = sorted(utterances, key=_word)  # so that evenly spaced ones are of every word
    chosen = {u.id for u in hold_out(by_word, HELD_OUT_SHARE, fewest_speakers=3)}
    trained = {_word(u) for u in utterances if u.id not in chosen}
    test = [u for u in utterances if u.id in chosen and _word(u) in trained]
    if not test:
        problem = (
            "nothing can be held out for testing without losing a word; "
            "add recordings of each word, or pass --test"
        )
        raise FileError(folder, None, problem)
    chosen = {u.id for u in test}
    train = [u for u in utterances if u.id not in chosen]
    shared = {u.speaker for u in train} & {u.speaker for u in test}
    whose = "by speakers who are trained on too" if shared else "as whole speakers"
    log.info("holding out %d of %d utterances, %s", len(test), len(utterances), whose)
    return Folders(train, test, held_out=True)


def _word(utterance: Utterance) -> str:
    return fold("".join(utterance.words or ()))


def _read(utterances: Sequence[Utterance], filters: MfccFilters, workers: Workers) -> list[Token]:
    frames, problems = read_features(utterances, filters, workers)
    return [
        Token(u.id, "".join(u.words or ()), u.speaker, values, problem)
        for u, values, problem in zip(utterances, frames.each(), problems, strict=True)
    ]
