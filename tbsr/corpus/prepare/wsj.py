"""WSJ0 (LDC93S6A/B): SI-84 for training, si_dt_05 for tuning and nov92 5k for testing."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

from tbsr.corpus.layouts.kaldi import GENDERS
from tbsr.corpus.prepare import wsj_text
from tbsr.corpus.prepare.common import write_corpus
from tbsr.corpus.prepare.wsj_discs import (
    BIGRAM,
    DEV_FOLDER,
    SPEAKER_INFO,
    TEST_INDEX,
    TRAIN_INDEX,
    TRIGRAM,
    Discs,
    dot_name,
)
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.lang.arpa import read_vocabulary
from tbsr.text.reading import read_lines
from tbsr.text.words import fold

log = logging.getLogger(__name__)

#: The training index lists this speaker, who is not one of SI-84.
EXCLUDED_SPEAKER = "401"

Normaliser = Callable[[Iterable[str]], tuple[str, ...]]


def prepare(root: Path, out: Path, *, bigram: bool = False, spk2gender: Path | None = None) -> None:
    """Write ``train``, ``dev`` (if the discs have it), ``test``, ``lexicon.txt`` and ``lm.arpa``.

    The language model is the 5k trigram or `bigram`, packed as it is on the disc. `spk2gender`
    adds to the genders that the discs give.
    """
    discs = Discs(root)
    genders = _genders(discs, spk2gender)
    train = [n for n in discs.indexed(TRAIN_INDEX) if _id(n)[:3] != EXCLUDED_SPEAKER]
    test = discs.indexed(TEST_INDEX)
    model = discs.require(BIGRAM if bigram else TRIGRAM)
    vocabulary = read_vocabulary(model)
    sets = {
        "train": _indexed_set(discs, TRAIN_INDEX, train, wsj_text.training_words),
        "dev": _dev_set(discs, vocabulary),
        "test": _indexed_set(discs, TEST_INDEX, test, wsj_text.reference_words),
    }
    sets = {
        name: [replace(u, gender=genders.get(u.speaker)) for u in s] for name, s in sets.items()
    }
    _log_differences(sets)
    spoken = [word for utterances in sets.values() for u in utterances for word in u.words or ()]
    lexicon = wsj_text.lexicon([*vocabulary, *spoken])
    write_corpus(out, sets, {"lexicon.txt": lexicon.encode(), "lm.arpa": model.read_bytes()})


def _id(recording: str) -> str:
    return PurePosixPath(recording).name


def _indexed_set(
    discs: Discs, index: str, recordings: Sequence[str], normalise: Normaliser
) -> list[Utterance]:
    utterances, missing = _find(discs, recordings, normalise)
    if not utterances:
        example = f", such as {missing[0]}," if missing else ""
        problem = f"found none of the utterances listed here{example} below {discs.root}"
        raise FileError(discs.require(index), None, f"{problem}; copy all the discs")
    _warn_of(missing, index)
    return utterances


def _dev_set(discs: Discs, vocabulary: Iterable[str]) -> list[Utterance]:
    """The utterances whose words are all in the language model, as those of the test set are."""
    known = set(map(fold, vocabulary))
    utterances, missing = _find(discs, discs.below(DEV_FOLDER), wsj_text.reference_words)
    _warn_of(missing, DEV_FOLDER)
    closed = [u for u in utterances if known.issuperset(map(fold, u.words or ()))]
    if not closed:
        log.info("there is no dev set: %s has no utterance within the vocabulary", DEV_FOLDER)
    return closed


def _find(
    discs: Discs, recordings: Sequence[str], normalise: Normaliser
) -> tuple[list[Utterance], list[str]]:
    """The utterances that have audio and a transcript, and what each of the others lacks."""
    utterances, missing = {}, []
    for recording in recordings:
        name = _id(recording)
        if (audio := discs.audio(recording)) is None:
            missing.append(f"wsj0/{recording}.wv1")
        elif (tokens := discs.transcript(recording)) is None:
            missing.append(f"the transcript of {name} in {dot_name(name)}")
        else:
            utterances[name] = Utterance(name, str(audio), name[:3], words=normalise(tokens))
    return list(utterances.values()), missing


def _warn_of(missing: Sequence[str], where: str) -> None:
    if missing:
        message = "%s: left out %d utterances for lack of audio or text, such as %s"
        log.warning(message, where, len(missing), missing[0])


def _genders(discs: Discs, spk2gender: Path | None) -> dict[str, str]:
    genders = _read_genders(discs.files[SPEAKER_INFO]) if SPEAKER_INFO in discs.files else {}
    if spk2gender:
        if not (given := _read_genders(spk2gender)):
            raise FileError(spk2gender, None, "found no gender here; write lines like: 01i m")
        genders |= given
    return genders


def _read_genders(path: Path) -> dict[str, str]:
    """From lines that start with a speaker and a gender, among comments and column titles."""
    rows = (line.lower().split() for _, line in read_lines(path) if not line.startswith(";"))
    return {row[0]: GENDERS[row[1]] for row in rows if len(row) > 1 and row[1] in GENDERS}


def _log_differences(sets: Mapping[str, Sequence[Utterance]]) -> None:
    """Say where this copy falls short of the published corpus."""
    for what, found, published in (
        ("training utterances", len(sets["train"]), 7138),
        ("test utterances", len(sets["test"]), 330),
        ("test words", sum(len(u.words or ()) for u in sets["test"]), 5353),
    ):
        if found != published:
            log.info("found %d %s; the published corpus has %d", found, what, published)
    if unknown := sorted({u.speaker for u in sets["train"] if u.gender is None}):
        log.warning(
            "%d training speakers, such as %s, have no known gender and will share one; "
            "--spk2gender FILE gives theirs",
            len(unknown),
            unknown[0],
        )
