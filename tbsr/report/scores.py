"""The report on one system: an experiment's, or what applies of it to any transcripts."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from tbsr.pages.rendering import render
from tbsr.report import phrasing
from tbsr.report.scored import Scored, columns_of, utterance_data
from tbsr.scoring.columns import Column, kind_of
from tbsr.scoring.wer import Counts
from tbsr.text.words import fold

if TYPE_CHECKING:
    from tbsr.report.causes import Advice
    from tbsr.report.figures import Plot


class Unit(NamedTuple):
    rate: str
    plural: str
    separator: str


WORDS, CHARACTERS = Unit("WER", "words", " "), Unit("CER", "characters", "")


class Diagnosis(NamedTuple):
    """What an experiment knows of one set besides its words."""

    causes: Mapping[str, str]  # of the wrong utterances
    unknown: Mapping[str, str]  # why each folded word is out of vocabulary (OOV)
    graph_oracle_error: float | None
    speech_seconds: float
    tuned: bool
    overlap: str = ""  # with what the recogniser has learnt from, in words


class Section(NamedTuple):
    name: str
    scored: Scored
    interval: Sequence[float]
    diagnosis: Diagnosis | None = None
    cer_interval: Sequence[float] | None = None  # where CER stands beside WER


class Setting(NamedTuple):
    name: str
    value: Any
    default: Any


class Setup(NamedTuple):
    """How an experiment was made."""

    settings: Sequence[Setting]
    weights: Mapping[str, float]
    seconds: Mapping[str, Mapping[str, float]]  # wall and cpu, by stage
    advice: Mapping[str, "Advice"]
    plots: Sequence["Plot"]
    too_little_speech: str | None = None


def report_page(
    title: str, sections: Sequence[Section], setup: Setup | None = None, unit: Unit = WORDS
) -> str:
    sets = [_set_data(section) for section in sections]
    advice = [
        {"key": key, **entry._asdict(), "settings": list(entry.settings.items())}
        for key, entry in (setup.advice.items() if setup else ())
    ]
    return render(
        "report.html",
        phrasing=phrasing,
        title=title,
        unit=unit,
        setup=setup,
        summaries=[_summary(*pair) for pair in zip(sections, sets, strict=True)],
        data={"unit": unit._asdict(), "systems": ["hyp"], "sets": sets, "advice": advice},
    )


def _summary(section: Section, data: Mapping[str, Any]) -> dict[str, Any]:
    scored = section.scored
    each = scored.counts().values()
    return {
        **section._asdict(),
        "total": sum(each, Counts()),
        "characters": sum(_character_counts(section).values(), Counts()),
        "utterances": len(each),
        "wrong": sum(counts.errors > 0 for counts in each),
        "speakers": len({scored.speakers[name] for name in scored.refs.keys() & scored.speakers}),
        "unknown": sum(len(word["places"]) for word in data["unknown"]),
        "missing": len(scored.refs.keys() - scored.hyps.keys()),
        "silent": sum(bool(clip.problem) for clip in scored.clips.values()),
    }


def _character_counts(section: Section) -> dict[str, Counts]:
    return section.scored.by_characters().counts() if section.cer_interval else {}


def _set_data(section: Section) -> dict[str, Any]:
    systems, diagnosis = [section.scored], section.diagnosis
    aligned = {name: columns_of(name, systems) for name in sorted(section.scored.refs)}
    utterances = [utterance_data(name, systems, columns) for name, columns in aligned.items()]
    for utterance, counts in zip(utterances, _character_counts(section).values(), strict=False):
        utterance["characters"] = {"errors": counts.errors, "length": counts.words}
    if diagnosis:
        for utterance in utterances:
            utterance["cause"] = diagnosis.causes.get(utterance["id"])
            utterance["explain"] = _explain_options(utterance["id"], section.name)
    return {
        "name": section.name,
        "tuned": bool(diagnosis and diagnosis.tuned),
        "utterances": utterances,
        "confusions": _confusions(aligned.values()),
        "unknown": _oov_words(aligned.values(), diagnosis.unknown) if diagnosis else [],
    }


def _confusions(alignments: Iterable[Sequence[Column]]) -> list[dict[str, Any]]:
    """Each wrong pair as it was first spelt. A place is an utterance's number and a column."""
    found: dict[tuple[str, str], dict[str, Any]] = {}
    for number, columns in enumerate(alignments):
        for place, (ref, hyp) in enumerate(columns):
            if (kind := kind_of(ref, hyp)) != "correct":
                new: dict[str, Any] = {"kind": kind, "ref": ref, "hyp": hyp, "places": []}
                confusion = found.setdefault((fold(ref or ""), fold(hyp or "")), new)
                confusion["places"].append((number, place))
    return [found[key] for key in sorted(found)]


def _oov_words(
    alignments: Iterable[Sequence[Column]], reasons: Mapping[str, str]
) -> list[dict[str, Any]]:
    places, spellings = defaultdict(list), {}
    for number, columns in enumerate(alignments):
        for place, (ref, _) in enumerate(columns):
            if ref and (key := fold(ref)) in reasons:
                places[key].append((number, place))
                spellings[key] = ref
    return [
        {"word": spellings[key], "reason": reasons[key], "places": places[key]}
        for key in sorted(places)
    ]


def _explain_options(utterance: str, name: str) -> str:
    """The page puts its own folder before these, since an experiment may be moved or adopted."""
    file = "explain-" + re.sub(r"[^\w.-]", "_", utterance)[:50] + ".html"
    return shlex.join([f"--utterance={utterance}", f"--set-name={name}", "--out", file])
