"""How two experiments, A and B, differ: in what they were given, and in what they found."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tbsr.errors import FileError, TbsrError
from tbsr.report.phrasing import overlap
from tbsr.report.scored import Scored, read_details
from tbsr.runtime.files import read_json
from tbsr.scoring.paired import Paired, paired_test
from tbsr.scoring.wer import Counts, count_errors

SYSTEMS = ("A", "B")


class Difference(NamedTuple):
    name: str
    kind: str  # a setting, a tuned weight, or the digest of an input
    first: Any
    second: Any


@dataclass(frozen=True)
class SetPair:
    """A set of the same name in both, compared on the utterances whose references agree."""

    name: str
    systems: tuple[Scored, Scored]
    tuned: bool
    overlaps: Sequence[str] = ()  # a sentence for each system that has met the set before
    is_spelt: bool = False  # whether either's phones are letters, so that CER is compared too
    rate: str = "WER"

    @cached_property
    def by_rate(self) -> list["SetPair"]:
        """This one and, if it is spelt, the same by characters."""
        if not self.is_spelt:
            return [self]
        a, b = (system.by_characters() for system in self.systems)
        return [self, SetPair(self.name, (a, b), self.tuned, rate="CER")]

    @cached_property
    def counts(self) -> dict[str, tuple[Counts, Counts]]:
        a, b = self.systems
        return {
            name: (
                count_errors(a.refs[name], a.hyps.get(name, ())),
                count_errors(b.refs[name], b.hyps.get(name, ())),
            )
            for name in sorted(a.refs.keys() & b.refs.keys())
            if not count_errors(a.refs[name], b.refs[name]).errors
        }

    @property
    def restriction(self) -> str | None:
        """What was left out, if anything was."""
        a, b = (system.refs.keys() for system in self.systems)
        left_out = {
            "only in A": len(a - b),
            "only in B": len(b - a),
            "with different references": len(a & b) - len(self.counts),
        }
        parts = ", ".join(f"{count} {why}" for why, count in left_out.items() if count)
        return f"Utterances of {self.name} that are left out: {parts}." if parts else None

    @cached_property
    def totals(self) -> list[Counts]:
        return [sum(counts, Counts()) for counts in zip(*self.counts.values(), strict=True)]

    @property
    def difference(self) -> float:
        """B's error rate less A's, in points."""
        return self.totals[1].wer - self.totals[0].wer

    @cached_property
    def changes(self) -> dict[str, int]:
        """B's errors less A's, for each utterance whose words differ. The largest come first."""
        a, b = (system.hyps for system in self.systems)
        changes = {
            name: second.errors - first.errors
            for name, (first, second) in self.counts.items()
            if count_errors(a.get(name, ()), b.get(name, ())).errors
        }
        return dict(sorted(changes.items(), key=lambda change: -abs(change[1])))

    @property
    def tally(self) -> str:
        signs = Counter((more > 0) - (more < 0) for more in self.changes.values())
        return (
            f"{len(self.changes)} of {len(self.counts)} utterances changed: {signs[-1]} better"
            f" in B, {signs[1]} worse, {signs[0]} with as many errors."
        )

    @cached_property
    def tests(self) -> dict[str, Paired | None]:
        """By the unit that is taken as independent. None where there are too few of them."""
        speakers = defaultdict(list)
        for name, pair in self.counts.items():
            speakers[self.systems[0].speakers[name]].append(pair)
        groups = {"utterance": [[pair] for pair in self.counts.values()]}
        if len(speakers) < len(self.counts):
            groups["speaker"] = list(speakers.values())
        return {
            unit: paired_test(
                [sum((a for a, _ in group), Counts()) for group in unit_groups],
                [sum((b for _, b in group), Counts()) for group in unit_groups],
            )
            for unit, unit_groups in groups.items()
        }

    @property
    def verdict(self) -> str:
        by_utterance = self.tests["utterance"]
        by_speaker = self.tests.get("speaker", by_utterance)
        if not self.changes:
            return "A and B found the same words."
        if not self.difference:
            return "A and B make as many errors."
        if not (by_utterance and by_utterance.significant):
            return "The difference could be chance."
        better = f"{SYSTEMS[self.difference < 0]} is better"
        if not by_speaker:
            return f"{better} on these speakers, who are too few to speak for others."
        if not by_speaker.significant:
            return f"{better} on these speakers, but that may not hold for others."
        return f"{better}, by more than chance."


class Comparison(NamedTuple):
    roots: tuple[Path, Path]
    differences: list[Difference]
    sets: list[SetPair]
    skipped: list[str]  # a sentence for each set that cannot be compared


def compare(first: Path, second: Path) -> Comparison:
    a, b = _read_results(first), _read_results(second)
    sets, skipped = [], []
    for name in a["sets"] | b["sets"]:
        if name not in a["sets"] or name not in b["sets"]:
            skipped.append(f"The set {name} is only in {SYSTEMS[name in b['sets']]}.")
            continue
        systems = read_details(first / "details" / name), read_details(second / "details" / name)
        shared = zip(SYSTEMS, (overlap(a["sets"][name]), overlap(b["sets"][name])), strict=True)
        overlaps = [f"{label}'s figure is too low: {text}." for label, text in shared if text]
        is_spelt = "cer" in a["sets"][name] | b["sets"][name]
        pair = SetPair(name, systems, name in (a["tuned_on"], b["tuned_on"]), overlaps, is_spelt)
        if pair.counts:
            sets.append(pair)
        else:
            skipped.append(f"The sets called {name} share no utterance with the same reference.")
    if not sets:
        problem = f"{first} and {second} have nothing to compare; run both with the same --test"
        raise TbsrError("\n  ".join([problem, *skipped]))
    return Comparison((first, second), list(_differences(a, b)), sets, skipped)


def _read_results(root: Path) -> Any:
    path = root / "results.json"
    if not path.is_file():
        problem = "found no results.json here; name an experiment that has run to its last stage"
        raise FileError(root, None, problem)
    try:
        results = read_json(path)
        return {key: results[key] for key in ("sets", "tuned_on", "weights", "fingerprint")}
    except (ValueError, LookupError, TypeError):
        problem = "this is damaged, or from another version of tbsr; run the experiment again"
        raise FileError(path, None, problem) from None


def _differences(a: Mapping[str, Any], b: Mapping[str, Any]) -> Iterator[Difference]:
    first, second = a["fingerprint"], b["fingerprint"]
    for name in sorted(first | second, key=lambda name: "." not in name):
        if first.get(name) != second.get(name):
            kind = "setting" if "." in name else "digest"
            yield Difference(name, kind, first.get(name, "-"), second.get(name, "-"))
    for name, value in a["weights"].items():
        key, other = f"search.{name}", b["weights"][name]
        if value != other and "auto" in (first[key], second[key]):
            yield Difference(key, "after tuning", round(value, 2), round(other, 2))
