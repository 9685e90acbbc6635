"""A recording's utterances, from the one of its transcripts that counts."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tbsr.corpus.layouts.naming import segment
from tbsr.corpus.layouts.pairing import TEXTS, RecordingFiles, suffix_of
from tbsr.corpus.transcripts.provenance import Provenance
from tbsr.corpus.transcripts.text_drafts import read_plain_text
from tbsr.corpus.transcripts.timed_drafts import read_ctm, read_json_draft
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.text.orthography import Orthography
from tbsr.text.words import fold

#: ARPAbet's phones, and those of them that are no English word or letter.
_ARPABET = re.compile(r"(A[AEHOWXY]|AXR|E[HRY]|I[HXY]|O[WY]|U[HW])\d?|[CDHJSTZ]H|NG|DX|[B-Z]|SIL")
_ONLY_PHONES = re.compile(r"(A[AEOY]|E[HY]|I[HXY]|OW|UW|AH|ER)\d?|[CDHJSTZ]H|NG")
#: A draft of this many lone small letters, and little else, is of a model that spells.
FEWEST_LETTERS = 8
#: It parts compounds, as a model's own rules may have done.
_PLAIN = Orthography(joiners=Orthography.joiners.replace("-", ""))


class Kind(IntEnum):
    """Of transcripts that agree, the first of these gives the utterances."""

    TYPED = auto()
    ANNOTATION = auto()
    TIMED = auto()
    DRAFT = auto()  # in plain text


class TranscriptFile(NamedTuple):
    path: Path
    kind: Kind
    utterances: list[Utterance]

    @property
    def words(self) -> list[str]:
        """In the order of time."""
        ordered = sorted(self.utterances, key=lambda u: u.start)
        return [word for u in ordered for word in u.words or ()]


@dataclass
class TranscriptReader:
    """Reads a folder's recordings, and notes what its user should know."""

    tiers: Sequence[str]
    neighbours: Container[str] = ()  # the names and ids of its recordings
    passed_over: list[FileError] = field(default_factory=list)  # annotation files
    doubts: list[FileError] = field(default_factory=list)  # first words that may be ids
    provenance: Provenance = field(default_factory=Provenance)

    def segments(self, recording: RecordingFiles, whole: Utterance) -> list[Utterance]:
        """What is to be transcribed. Only an annotation file divides it, and a text comes first."""
        if not recording.annotations or (not self.tiers and self._has_whole_text(recording, whole)):
            return [whole]
        found = [self.annotation(path, whole) for path in recording.annotations]
        return _agreed(found, lambda transcript: transcript.utterances).utterances or [whole]

    def transcribed(self, recording: RecordingFiles, whole: Utterance) -> list[Utterance]:
        """Those utterances that have a transcript."""
        others = [path for path in recording.transcripts if path not in recording.annotations]
        read = self._by_tiers if self.tiers and recording.annotations else self._by_default
        found = read(recording.annotations, others, whole)
        chosen = _choose(found, self.provenance)
        if chosen.kind is Kind.DRAFT:
            chosen = _placed(chosen, found)
        utterances = [u for u in chosen.utterances if u.words or not u.is_segment]
        if not utterances:
            problem = "this has no words, so its recording is left out"
            self.passed_over.append(FileError(chosen.path, None, problem))
        return utterances

    def _by_default(
        self, annotations: Sequence[Path], others: Sequence[Path], whole: Utterance
    ) -> list[TranscriptFile]:
        """Typed text comes before an annotation file that tbsr did not make."""
        found = [self._other(path, whole) for path in others]
        typed = next((text for text in found if text.kind is Kind.TYPED and text.words), None)
        for path in annotations:
            if not typed or _is_ours(path):
                found.append(self.annotation(path, whole))
                continue
            with suppress(FileError):
                if _key(self.annotation(path, whole)) in ([], _key(typed)):
                    continue
            self._pass_over(path, typed, "give --tier or move that file")
        return found

    def _by_tiers(
        self, annotations: Sequence[Path], others: Sequence[Path], whole: Utterance
    ) -> list[TranscriptFile]:
        """The chosen tiers come first. If they are still empty, a draft may fill them."""
        found = [self.annotation(path, whole) for path in annotations]
        chosen = _choose(found, self.provenance)
        for path in others:
            try:
                draft = self._other(path, whole)
            except FileError as error:
                self.passed_over.append(error)
                continue
            if draft.kind is not Kind.TYPED and not chosen.words:
                found.append(draft)
            elif draft.kind is not Kind.TYPED and _key(draft) != _key(chosen):
                self._pass_over(path, chosen, "copy its words into that file")
        return found

    def annotation(self, path: Path, whole: Utterance) -> TranscriptFile:
        from tbsr.corpus.annotations.segments import read_annotations

        def read(at_once: bool) -> list[Utterance]:
            parts, marked = (
                read_annotations(path, self.tiers, at_once),
                replace(whole, annotation=path),
            )
            return [segment(marked, s.start, s.end, s.text, s.speaker) for s in parts]

        try:
            segments = read(at_once=False)
        except FileError:  # a tier that lies under another is no translation if it has a channel
            from tbsr.corpus.audio.channels import have_a_channel_each

            if not have_a_channel_each(segments := read(at_once=True)):
                raise
        return TranscriptFile(path, Kind.ANNOTATION, segments)

    def _other(self, path: Path, whole: Utterance) -> TranscriptFile:
        if suffix_of(path) in TEXTS:
            utterances, is_draft, doubt = read_plain_text(path, whole, self.neighbours)
            if doubt and self.provenance.is_draft(path):
                raise doubt
            self.doubts += filter(None, [doubt])
            return TranscriptFile(path, Kind.DRAFT if is_draft else Kind.TYPED, utterances)
        if suffix_of(path) in (".srt", ".vtt"):
            from tbsr.corpus.transcripts.subtitles import read_subtitles

            return TranscriptFile(path, Kind.TIMED, read_subtitles(path, whole))
        read = read_ctm if suffix_of(path) == ".ctm" else read_json_draft
        return TranscriptFile(path, Kind.TIMED, read(path, whole))

    def _has_whole_text(self, recording: RecordingFiles, whole: Utterance) -> bool:
        texts = (path for path in recording.transcripts if suffix_of(path) in TEXTS)
        try:
            return any(not u.is_segment for p in texts for u in self._other(p, whole).utterances)
        except FileError:  # no words are needed, so no mistake in them matters
            return False

    def _pass_over(self, path: Path, chosen: TranscriptFile, cure: str) -> None:
        if not self.provenance.is_untouched(path):
            problem = f"this is not used, since {chosen.path.name} comes first"
            self.passed_over.append(FileError(path, None, f"{problem}; to use it, {cure}"))


def _is_ours(annotation: Path) -> bool:
    from tbsr.corpus.annotations.segments import read_annotations

    with suppress(FileError):
        return bool(read_annotations(annotation, ["phrases", "* - phrases"]))
    return False


def _choose(found: Sequence[TranscriptFile], provenance: Provenance) -> TranscriptFile:
    """One without words, and a draft that nobody has touched, give way. The rest must agree."""
    words = [transcript for transcript in found if not _holds_phones(transcript)]
    if not words:
        problem = "this draft holds phones, and a transcript needs words"
        cure = "make it again without --unit phone, or put the words alone in a .lab file"
        raise FileError(found[0].path, None, f"{problem}; {cure}")
    if not words[1:]:
        return words[0]
    said = [transcript for transcript in words if transcript.words] or words
    edited = [transcript for transcript in said if not provenance.is_untouched(transcript.path)]
    suffixes = {suffix_of(transcript.path) for transcript in edited}
    rivals = [t for t in said if suffix_of(t.path) in suffixes or not edited]
    overlap = any(map(_overlaps, rivals))
    rivals.sort(key=lambda transcript: transcript.kind)
    return _agreed(rivals, lambda t: sorted(_key(t)) if overlap else _key(t))


def _agreed(
    found: Sequence[TranscriptFile], key: Callable[[TranscriptFile], object]
) -> TranscriptFile:
    first, *others = found
    for other in others:
        if key(other) != key(first):
            problem = f"this and {other.path.name} differ; move the one that is not to be used"
            raise FileError(first.path, None, problem)
    return first


def _key(transcript: TranscriptFile) -> list[str]:
    """Its words without capitals, punctuation and tags, which an alignment does not keep."""
    return [*map(fold, _PLAIN.spoken(transcript.words))]


def _overlaps(transcript: TranscriptFile) -> bool:
    """If so, formats differ in the order of the words."""
    ordered = sorted(transcript.utterances, key=lambda u: u.start)
    return any(later.start < (u.end or 0) for u, later in pairwise(ordered))


def _holds_phones(transcript: TranscriptFile) -> bool:
    if transcript.kind not in (Kind.DRAFT, Kind.TIMED):
        return False
    words = transcript.words
    if all(map(_ARPABET.fullmatch, words)):
        return len(words) > 1 and any(map(_ONLY_PHONES.fullmatch, words))
    letters = sum(word.islower() and _letter_count(word) == 1 for word in words)
    return letters >= max(FEWEST_LETTERS, 0.8 * len(words))


def _letter_count(word: str) -> int:
    return sum(unicodedata.category(character) == "Ll" for character in word)


def _placed(draft: TranscriptFile, found: Sequence[TranscriptFile]) -> TranscriptFile:
    """With the ends and speakers of the annotation file from whose segments it was made."""
    places = defaultdict(list)
    for transcript in found:
        for u in reversed(transcript.utterances if transcript.kind is Kind.ANNOTATION else []):
            places[u.id].append(u)
    placed = [
        replace(places[u.id].pop(), words=u.words) if places[u.id] else u for u in draft.utterances
    ]
    return draft._replace(utterances=placed)
