"""Errors by utterance, by speaker and by word, in the formats of Kaldi's ``wer_details``."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tbsr.scoring.columns import kind_of
from tbsr.scoring.wer import Counts, Transcripts, align, count_utterances, percent

#: What stands opposite an inserted or a deleted word.
GAP = "***"
SPACE = "<space>"

_SPEAKER_COLUMNS = ("#SENT", "#WORD", "Corr", "Sub", "Ins", "Del", "Err", "S.Err")


class _Column(NamedTuple):
    """One step of an alignment."""

    kind: str
    ref: str
    hyp: str


def write_details(
    folder: Path, refs: Transcripts, hyps: Transcripts, speakers: Mapping[str, str]
) -> None:
    """Write ``per_utt``, ``per_spk`` and ``ops``.

    `speakers` maps an utterance to its speaker. One that it lacks is its own speaker.
    """
    counts = count_utterances(refs, hyps)
    alignments = {
        name: [_column(*pair) for pair in align(refs[name], hyps.get(name, ()))] for name in counts
    }
    files = {
        "per_utt": _per_utterance(alignments, counts),
        "per_spk": _per_speaker(counts, speakers),
        "ops": _operations(alignments.values()),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for name, lines in files.items():
        text = "".join(f"{line.rstrip()}\n" for line in lines)
        (folder / name).write_text(text, encoding="utf-8")


def character_tokens(texts: Mapping[str, str]) -> Transcripts:
    """Characters as `write_details` can show them."""
    return {name: [SPACE if c == " " else c for c in text] for name, text in texts.items()}


def _column(ref: str | None, hyp: str | None) -> _Column:
    kind = kind_of(ref, hyp)
    # Kaldi's scripts tell a match by equal spelling.
    return _Column(kind, ref or GAP, (ref if kind == "correct" else hyp) or GAP)


def _per_utterance(
    alignments: Mapping[str, list[_Column]], counts: Mapping[str, Counts]
) -> Iterator[str]:
    for name, columns in alignments.items():
        widths = [max(len(column.ref), len(column.hyp)) for column in columns]
        rows = {
            "ref": [column.ref for column in columns],
            "hyp": [column.hyp for column in columns],
            "op": [column.kind[0].upper() for column in columns],
        }
        for label, cells in rows.items():
            padded = (f"{cell:^{width}}" for cell, width in zip(cells, widths, strict=True))
            yield f"{name} {label:<5}" + "  ".join(padded)
        yield f"{name} #csid " + " ".join(map(str, _csid(counts[name])))


def _per_speaker(counts: Mapping[str, Counts], speakers: Mapping[str, str]) -> Iterator[str]:
    """Two rows a speaker and two for all: ``raw`` has counts, and ``sys`` has percentages."""
    groups = defaultdict(list)
    for name, utterance in counts.items():
        groups[speakers.get(name, name)].append(utterance)
    width = max(map(len, groups), default=0)

    def row(speaker: str, label: str, cells: Iterable[object]) -> str:
        return f"{speaker:<{max(width, 15)}} {label:<3}" + "".join(f" {c:>10}" for c in cells)

    yield row("SPEAKER", "id", _SPEAKER_COLUMNS)
    for speaker, utterances in [*sorted(groups.items()), ("SUM", list(counts.values()))]:
        total = sum(utterances, Counts())
        sizes = [len(utterances), total.words]
        tallies = [*_csid(total), total.errors]
        wrong = sum(utterance.errors > 0 for utterance in utterances)
        yield row(speaker, "raw", [*sizes, *tallies, wrong])
        if total.words:
            shares = [*(percent(n, total.words) for n in tallies), percent(wrong, len(utterances))]
            yield row(speaker, "sys", [*sizes, *(f"{share:.2f}" for share in shares)])


def _operations(alignments: Iterable[list[_Column]]) -> Iterator[str]:
    """How often each pair of words was aligned: by kind, and the commonest first."""
    uses = Counter(column for columns in alignments for column in columns)
    width = max((len(word) for column in uses for word in (column.ref, column.hyp)), default=0)
    digits = len(str(max(uses.values(), default=0)))
    for column in sorted(uses, key=lambda column: (column.kind, -uses[column], column)):
        kind, ref, hyp = column
        yield f"{kind:<14}{ref:>{width}}    {hyp:>{width}}    {uses[column]:>{digits}}"


def _csid(counts: Counts) -> tuple[int, int, int, int]:
    return counts.correct, counts.substitutions, counts.insertions, counts.deletions
