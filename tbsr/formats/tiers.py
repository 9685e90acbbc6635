"""A recording as the tiers of an annotation editor, within each of which nothing overlaps."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from tbsr.corpus.annotations.corrections import checksum_record
from tbsr.decode.hypothesis import Hypothesis
from tbsr.formats.phrases import Phrase, phrases
from tbsr.formats.timeline import Mark, marks, speakers_of
from tbsr.text.unspaced import join_words

#: Labels by kind of tier: phrases, words, confidence or phones.
Layers = dict[str, list[Mark]]


class OutputTier(NamedTuple):
    name: str
    kind: str
    speaker: str  # or "", if nobody is named
    marks: list[Mark]
    parent: str | None  # for confidences, the tier whose labels they rate


def tiers(hypotheses: Sequence[Hypothesis], unit: str) -> list[OutputTier]:
    """A set for each speaker, and further sets where a speaker's own utterances overlap."""
    recognised_phones = unit == "phone" and not any(hypothesis.phones for hypothesis in hypotheses)
    main = "phones" if recognised_phones else "words"
    by_speaker = defaultdict(list)
    for speaker, hypothesis in zip(speakers_of(hypotheses), hypotheses, strict=True):
        by_speaker[speaker].append(_layers(hypothesis, main))
    used = [kind for spoken in by_speaker.values() for one in spoken for kind in one if one[kind]]
    kinds = dict.fromkeys(["phrases", main, *used])
    found = []
    for speaker, utterances in sorted(by_speaker.items()):
        prefix = f"{speaker} - " if speaker and len(by_speaker) > 1 else ""
        for number, lane in enumerate(_lanes(utterances), start=1):
            names = {kind: prefix + kind + (f" {number}" if number > 1 else "") for kind in kinds}
            for kind, name in names.items():
                labels = [mark for layers in lane for mark in layers[kind]]
                parent = names[main] if kind == "confidence" else None
                found.append(OutputTier(name, kind, speaker, labels, parent))
    return found


def checksums(found: Sequence[OutputTier]) -> str:
    """What shows later whether the phrases or the words were corrected, or "" if there are none."""
    kind = "words" if any(tier.kind == "words" for tier in found) else "phones"
    texts = [[mark.text for mark in t.marks] for t in found if t.kind == kind and t.marks]
    return checksum_record(kind, texts) if texts else ""


def _layers(hypothesis: Hypothesis, main: str) -> Layers:
    words = marks(hypothesis.words, hypothesis.utterance.start)

    def label(phrase: Phrase) -> Mark:
        text = join_words((word.mark.text for word in phrase.words), hypothesis.unspaced)
        return Mark(text, phrase.start, phrase.end)

    return {
        "phrases": [*map(label, phrases([words]))],
        "confidence": [
            word._replace(text=f"{word.confidence:.3f}")
            for word in words
            if word.confidence is not None
        ],
        "phones": marks(hypothesis.phones, hypothesis.utterance.start),
    } | {main: words}


def _lanes(utterances: Sequence[Layers]) -> list[list[Layers]]:
    """The fewest sequences, and at least one, in which each utterance ends before the next."""
    lanes: list[list[Layers]] = [[]]
    for layers in sorted((layers for layers in utterances if any(layers.values())), key=_extent):
        start, _ = _extent(layers)
        free = (lane for lane in lanes if not lane or _extent(lane[-1])[1] <= start)
        if (lane := next(free, None)) is None:
            lanes.append(lane := [])
        lane.append(layers)
    return lanes


def _extent(layers: Layers) -> tuple[int, int]:
    filled = [layer for layer in layers.values() if layer]
    return min(layer[0].start for layer in filled), max(layer[-1].end for layer in filled)
