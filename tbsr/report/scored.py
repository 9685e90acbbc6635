"""Scored utterances, and the form in which a page's script reads them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.corpus.table import format_table
from tbsr.report.clips import Clip, clip_name, link
from tbsr.scoring.columns import Column, kind_of, side_by_side
from tbsr.scoring.wer import Counts, Transcripts, count_utterances, spell_out
from tbsr.text.reading import read_lines

#: In an experiment's ``details/SET``.
REFERENCES, AUDIO = "ref.txt", "audio"


class Timing(NamedTuple):
    """Of a recognised word."""

    start: float  # seconds into its utterance
    end: float
    confidence: float


@dataclass(frozen=True)
class Scored:
    """One system's output on one set. All but the transcripts may be unknown."""

    refs: Transcripts
    hyps: Transcripts
    speakers: Mapping[str, str] = field(default_factory=dict)  # by utterance
    genders: Mapping[str, str] = field(default_factory=dict)  # by speaker
    timings: Mapping[str, Sequence[Timing]] = field(default_factory=dict)
    clips: Mapping[str, Clip] = field(default_factory=dict)

    def by_characters(self) -> "Scored":
        return replace(self, refs=spell_out(self.refs), hyps=spell_out(self.hyps), timings={})

    def counts(self) -> dict[str, Counts]:
        return count_utterances(self.refs, self.hyps)


def write_labels(folder: Path, scored: Scored) -> None:
    """What a set's details need, besides the hypotheses, to be read back without its data."""
    refs = {name: " ".join(words) for name, words in scored.refs.items()}
    tables = {REFERENCES: refs, "utt2spk": scored.speakers, "spk2gender": scored.genders}
    for name, table in tables.items():
        (folder / name).write_bytes(format_table(table))


def read_details(folder: Path) -> Scored:
    """A set of an experiment, without its clips."""
    refs, hyps, speakers, genders = (
        read_transcripts(folder / name) for name in (REFERENCES, "hyp.txt", "utt2spk", "spk2gender")
    )
    labels = (
        {key: " ".join(value) for key, value in table.items()} for table in (speakers, genders)
    )
    return Scored(refs, hyps, next(labels), next(labels), read_timings(folder / "hyp.ctm"))


def find_clips(folder: Path, refs: Transcripts, page: Path) -> dict[str, Clip]:
    """The clips that are among a set's details."""
    paths = {name: folder / AUDIO / clip_name(number) for number, name in enumerate(sorted(refs))}
    return {name: link(path, page) for name, path in paths.items() if path.is_file()}


def read_timings(ctm: Path) -> dict[str, list[Timing]]:
    timings = defaultdict(list)
    for _, line in read_lines(ctm):
        name, _, start, length, *_, confidence = line.split()
        end = round(float(start) + float(length), 2)
        timings[name].append(Timing(float(start), end, float(confidence)))
    return dict(timings)


def columns_of(name: str, systems: Sequence[Scored]) -> list[Column]:
    return side_by_side(systems[0].refs[name], [system.hyps.get(name, ()) for system in systems])


def utterance_data(
    name: str, systems: Sequence[Scored], columns: Sequence[Column]
) -> dict[str, Any]:
    """The first system gives the labels and the audio. `kinds` has a letter for each column."""
    first = systems[0]
    speaker, clip = first.speakers.get(name), first.clips.get(name, Clip())
    return {
        "id": name,
        "speaker": speaker,
        "gender": first.genders.get(speaker) if speaker else None,
        "clip": clip.url,
        "problem": clip.problem,
        "ref": [column[0] for column in columns],
        "outputs": [
            {
                "words": [column[row] for column in columns],
                "kinds": "".join(kind_of(column[0], column[row])[0] for column in columns).upper(),
                "timings": system.timings.get(name),
                "missing": name not in system.hyps,
            }
            for row, system in enumerate(systems, start=1)
        ],
    }
