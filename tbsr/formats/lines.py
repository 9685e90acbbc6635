"""The formats that give each utterance its own lines."""

import json
from collections.abc import Callable, Iterator

from tbsr.features.frames import FRAMES_PER_SECOND
from tbsr.lang.prefix_tree import PAUSE
from tbsr.transcript import Transcript


def _text(transcript: Transcript, n_best: int | None) -> Iterator[str]:
    """N-best lists number their ids, as Kaldi's do."""
    if n_best is None:
        yield f"{transcript.id} {transcript.text}".rstrip()
    else:
        for rank, sentence in enumerate(transcript.alternatives.n_best(n_best), start=1):
            yield " ".join([f"{transcript.id}-{rank}", *sentence.words])


def _ctm(transcript: Transcript, _: int | None) -> Iterator[str]:
    for text, start, end, confidence in transcript.words:
        yield f"{transcript.id} 1 {start:.2f} {end - start:.2f} {text} {confidence:.3f}"


def _json(transcript: Transcript, n_best: int | None) -> Iterator[str]:
    words = [
        {"word": text, "start": start, "end": end, "confidence": round(confidence, 3)}
        for text, start, end, confidence in transcript.words
    ]
    record = {"id": transcript.id, "text": transcript.text, "words": words}
    if n_best:
        record["nbest"] = [
            {"text": " ".join(own), "cost": round(cost, 2)}
            for own, cost in transcript.alternatives.n_best(n_best)
        ]
    yield json.dumps(record, ensure_ascii=False)


def _slf(transcript: Transcript, _: int | None) -> Iterator[str]:
    """HTK's Standard Lattice Format. Its scores are natural logarithms: -1/2 of our costs."""
    lattice, (lm_weight, word_penalty, hmm_weight), spellings = transcript.alternatives
    yield "VERSION=1.0"
    yield f"UTTERANCE={_escaped(transcript.id)}"
    yield f"lmscale={lm_weight / 2:g} prscale={lm_weight / 2:g} wdpenalty={-word_penalty / 2:g}"
    yield f"N={len(lattice.times)} L={len(lattice.words)}"
    for node, time in enumerate(lattice.times.tolist()):
        yield f"I={node} t={time / FRAMES_PER_SECOND:.2f}"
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


FORMATS: dict[str, Callable[[Transcript, int | None], Iterator[str]]] = {
    "text": _text,
    "ctm": _ctm,
    "json": _json,
    "slf": _slf,
}
