"""Counting word errors. Imports here stay light, so that ``tbsr score`` starts at once."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rapidfuzz.distance import Editops, Levenshtein

from tbsr.errors import TbsrError
from tbsr.text.unspaced import join_words
from tbsr.text.words import fold

log = logging.getLogger(__name__)

#: The words of each utterance, by its id.
Transcripts = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Counts:
    """The reference's words and the errors made on them. ``sum(many, Counts())`` adds them up."""

    words: int = 0
    insertions: int = 0
    deletions: int = 0
    substitutions: int = 0

    @property
    def correct(self) -> int:
        return self.words - self.deletions - self.substitutions

    @property
    def errors(self) -> int:
        return self.insertions + self.deletions + self.substitutions

    @property
    def wer(self) -> float:
        """The word error rate in percent."""
        return percent(self.errors, self.words)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.words + other.words,
            self.insertions + other.insertions,
            self.deletions + other.deletions,
            self.substitutions + other.substitutions,
        )

    def __str__(self) -> str:
        return self.line("WER")

    def line(self, rate: str) -> str:
        """Kaldi's summary, under this name for the error rate."""
        return (
            f"%{rate} {self.wer:.2f} [ {self.errors} / {self.words},"
            f" {self.insertions} ins, {self.deletions} del, {self.substitutions} sub ]"
        )


def percent(count: int, total: int) -> float:
    """A share in percent. An empty total counts as one, so that the result is always finite."""
    return 100 * count / max(total, 1)


def spell_out(transcripts: Transcripts) -> dict[str, str]:
    """Each as a sequence of characters, for the character error rate."""
    return {name: characters_of(words) for name, words in transcripts.items()}


def characters_of(words: Sequence[str]) -> str:
    """A space counts between words, but not beside a script that does without it."""
    return fold(join_words(words, unspaced=True))


def count_errors(ref: Sequence[str], hyp: Sequence[str]) -> Counts:
    """The fewest edits that turn the reference into the hypothesis."""
    kinds = [edit.tag for edit in _edits(ref, hyp)]
    return Counts(len(ref), kinds.count("insert"), kinds.count("delete"), kinds.count("replace"))


def align(ref: Sequence[str], hyp: Sequence[str]) -> Iterator[tuple[str | None, str | None]]:
    """The pairs of words behind `count_errors`. None faces an inserted or a deleted word."""
    for _, ref_start, ref_end, hyp_start, hyp_end in _edits(ref, hyp).as_opcodes().as_list():
        yield from zip_longest(ref[ref_start:ref_end], hyp[hyp_start:hyp_end])


def score(refs: Transcripts, hyps: Transcripts) -> Counts:
    """The errors over all references. One with no hypothesis counts as deleted."""
    counts = count_utterances(refs, hyps)
    if missing := refs.keys() - hyps.keys():
        message = "no hypothesis for %d of %d utterances (%s); their words count as deleted"
        log.warning(message, len(missing), len(refs), _some(missing))
    return sum(counts.values(), Counts())


def count_utterances(refs: Transcripts, hyps: Transcripts) -> dict[str, Counts]:
    """The errors of each reference, in the order of their ids."""
    if strays := hyps.keys() - refs.keys():
        raise TbsrError(
            f"no reference for {len(strays)} of {len(hyps)} hypotheses ({_some(strays)});"
            " check that both files are for the same data, and that each line starts with its id"
        )
    return {name: count_errors(refs[name], hyps.get(name, ())) for name in sorted(refs)}


def _edits(ref: Sequence[str], hyp: Sequence[str]) -> Editops:
    return Levenshtein.editops([fold(word) for word in ref], [fold(word) for word in hyp])


def _some(names: set[str], limit: int = 5) -> str:
    return " ".join(sorted(names)[:limit]) + (" ..." if len(names) > limit else "")
