"""The formats that give each utterance its own lines: text, ctm, json and slf."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tbsr.corpus.checksums import checksum
from tbsr.corpus.transcripts.text_drafts import AFTER_ID
from tbsr.decode.hypothesis import Hypothesis
from tbsr.decode.lattices.alternatives import Alternatives, Span
from tbsr.decode.lattices.spelt_words import word_lattice
from tbsr.errors import TbsrError
from tbsr.formats.form import Form
from tbsr.formats.recordings import recording_of
from tbsr.formats.timeline import is_unspaced, moved, spans_of
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.lang.prefix_tree import PAUSE
from tbsr.text.unspaced import join_words


def of_utterance(hypothesis: Hypothesis, form: Form) -> str:
    """With times from the utterance's start."""
    match form.name:
        case "text":
            return _joined(_text(hypothesis, form, " "))
        case "ctm":
            return _joined(_ctm(hypothesis.id, spans_of(hypothesis, form.unit)))
        case "json":
            return _joined([json.dumps(_record(hypothesis, form, 0), ensure_ascii=False)])
        case _:
            return _joined(_slf(hypothesis, 0))


def of_recording(hypotheses: Sequence[Hypothesis], form: Form) -> str:
    """With times from the recording's start."""
    name, source = recording_of(hypotheses[0].utterance)
    match form.name:
        case "text":
            return _joined(line for part in hypotheses for line in _text(part, form, AFTER_ID))
        case "ctm":
            spans = (moved(spans_of(part, form.unit), part.utterance.start) for part in hypotheses)
            ordered = sorted(
                (span for part_spans in spans for span in part_spans), key=lambda span: span.start
            )
            return _joined(_ctm("_".join(name.split()) or "_", ordered))
        case "json":
            records = [
                _place(part) | _record(part, form, part.utterance.start) for part in hypotheses
            ]
            records = [record | {"checksum": checksum(record["text"])} for record in records]
            document = {"recording": name, "audio": source, "utterances": records}
            return _joined([json.dumps(document, ensure_ascii=False, indent=1)])
        case _:
            return _joined(line for part in hypotheses for line in _slf(part, part.utterance.start))


def _joined(lines: Iterable[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _text(hypothesis: Hypothesis, form: Form, gap: str) -> Iterator[str]:
    """N-best lists number their ids, as Kaldi's do.

    In a file, the `gap` after the id tells it from a spoken word.
    """
    lines = {hypothesis.id: [span.text for span in spans_of(hypothesis, form.unit)]}
    if form.n_best is not None:
        best = enumerate(_alternatives(hypothesis).n_best(form.n_best), start=1)
        lines = {f"{hypothesis.id}-{rank}": [*sentence.words] for rank, sentence in best}
    unspaced = is_unspaced(hypothesis, form.unit)
    return (f"{key}{gap}{join_words(words, unspaced)}".rstrip(" ") for key, words in lines.items())


def _ctm(name: str, spans: Iterable[Span]) -> Iterator[str]:
    for text, start, end, confidence in spans:
        line = f"{name} 1 {round(start, 2):.2f} {round(end, 2) - round(start, 2):.2f} {text}"
        yield line if confidence is None else f"{line} {confidence:.3f}"


def _place(hypothesis: Hypothesis) -> dict[str, Any]:
    start, speaker = hypothesis.utterance.start, hypothesis.utterance.speaker
    end = round(start + float(hypothesis.duration), 3)
    return {"id": hypothesis.id, "speaker": speaker, "start": round(start, 3), "end": end}


def _record(hypothesis: Hypothesis, form: Form, offset: float) -> dict[str, Any]:
    record: dict[str, Any] = {"id": hypothesis.id, "text": hypothesis.text}
    record["words"] = [_entry("word", span) for span in moved(hypothesis.words, offset)]
    if hypothesis.phones:
        record["phones"] = [_entry("phone", span) for span in moved(hypothesis.phones, offset)]
    if form.n_best is not None:
        record["nbest"] = [
            {"text": join_words(words, hypothesis.unspaced), "cost": round(cost, 2)}
            for words, cost in _alternatives(hypothesis).n_best(form.n_best)
        ]
    return record


def _entry(kind: str, span: Span) -> dict[str, Any]:
    entry = {kind: span.text, "start": span.start, "end": span.end}
    return entry if span.confidence is None else entry | {"confidence": round(span.confidence, 3)}


def _slf(hypothesis: Hypothesis, offset: float) -> Iterator[str]:
    """HTK's Standard Lattice Format. Its scores are natural logarithms: -1/2 of our costs."""
    lattice, spellings = word_lattice(*(kept := _alternatives(hypothesis)))
    lm_weight, word_penalty, hmm_weight = kept.weights
    yield "VERSION=1.0"
    yield f"UTTERANCE={_escaped(hypothesis.id)}"
    yield f"lmscale={lm_weight / 2:g} prscale={lm_weight / 2:g} wdpenalty={-word_penalty / 2:g}"
    yield f"N={len(lattice.times)} L={len(lattice.words)}"
    for node, time in enumerate(lattice.times.tolist()):
        yield f"I={node} t={offset + time / FRAMES_PER_SECOND:.2f}"
    arcs = zip(*(field.tolist() for field in lattice[1:]), strict=True)
    for arc, (source, target, word, hmm, templates, ngram, lexical) in enumerate(arcs):
        text = "!NULL" if word == PAUSE else _escaped(spellings[word])
        acoustic = -(hmm_weight * hmm + (1 - hmm_weight) * templates) / 2
        scores = f"a={acoustic:.3f} l={-ngram:.4f} r={-lexical:.4f}"
        yield f"J={arc} S={source} E={target} W={text} {scores}"
    yield "."


def _escaped(text: str) -> str:
    """To HTK, a leading quote opens a string, and a backslash escapes."""
    text = text.replace("\\", "\\\\")
    return "\\" + text if text.startswith(("'", '"')) else text


def _alternatives(hypothesis: Hypothesis) -> Alternatives:
    if hypothesis.alternatives is None:
        raise TbsrError(
            f"{hypothesis.id} has no lattice, which N-best lists and slf need; "
            "transcribe it with alternatives=True"
        )
    return hypothesis.alternatives
