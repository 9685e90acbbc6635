"""Recognising an utterance again, and keeping the reasons."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from tbsr.corpus.audio.samples import Samples
from tbsr.decode.diagnosis import Cause, find_cause, forced_language, forced_search
from tbsr.decode.lattices.alternatives import sentences
from tbsr.decode.lattices.lattice import Lattice, best_words, least_costs
from tbsr.decode.matching.inspection import to_networkx
from tbsr.decode.search.graph_search import weighted_bounds
from tbsr.errors import TbsrError
from tbsr.explain.analysis import Arc, Reading
from tbsr.explain.explanation import Explanation
from tbsr.explain.readings import Explainer, MatchedSegment, in_a_row
from tbsr.lang.lexicon import SILENCE
from tbsr.runtime.arrays import Floats, offsets_of
from tbsr.scoring.wer import align, count_errors

#: Seconds. The page holds the audio of every template.
LONGEST = 120
#: So many arcs of the phone graph are shown at any time.
DEPTH = 6


class _Found(NamedTuple):
    segment: MatchedSegment
    lattice: Lattice
    reading: Reading


def check_length(seconds: float) -> None:
    if seconds > LONGEST:
        raise TbsrError(
            f"at most {LONGEST} seconds can be explained at a time; cut out the part in question"
        )


def explain(
    explainer: Explainer,
    name: str,
    samples: Samples,
    segments: Sequence[Floats],
    reference: Sequence[str] | None,
) -> Explanation:
    """`segments` has the utterance's frames, as the decoder takes them."""
    decoder, found = explainer.decoder, []
    for first, frames in zip(offsets_of([*map(len, segments)]).tolist(), segments, strict=False):
        segment = MatchedSegment(explainer, first, frames, *decoder.match(frames))
        lattice, phones = decoder.search(segment.evidence, explainer.weights)
        reading = segment.reading(lattice, phones, segment.selection.floors, best=True)
        found.append(_Found(segment, lattice, reading))
    best, said = in_a_row([part.reading for part in found]), tuple(reference or ())
    tokens = decoder.language.tokens_of(said)
    cause, rival = None, None
    if reference is not None and count_errors(said, best.said).errors:
        cause, rival = _reference(found, said)
    return Explanation(
        id=name,
        samples=samples,
        rate=explainer.rate,
        weights=explainer.weights,
        best=best,
        rival=rival or _runner_up(found),
        rival_is_reference=rival is not None,
        reference=None if reference is None else said,
        cause=cause,
        unknown_words=tuple(word for word, n in zip(said, tokens, strict=True) if None in n),
        arcs=[arc for part in found for arc in _near_arcs(part.segment)],
        graph=to_networkx([part.segment.graph for part in found], explainer.inventory.names),
    )


def _reference(found: Sequence[_Found], said: Sequence[str]) -> tuple[Cause | None, Reading | None]:
    """The cause of the first wrong segment, and the reference's reading if it has one."""
    causes, readings = [], []
    for (segment, lattice, reading), share in zip(found, _dealt(said, found), strict=True):
        decoder, weights = segment.explainer.decoder, segment.explainer.weights
        if count_errors(share, reading.said).errors:
            words = decoder.language.numbers(share)
            causes.append(find_cause(decoder, segment.evidence, lattice, weights, words))
            readings.append(_forced(segment, share))
        else:
            readings.append(reading)
    whole = [forced for forced in readings if forced]
    return next(iter(causes), None), in_a_row(whole) if found and whole == readings else None


def _dealt(said: Sequence[str], found: Sequence[_Found]) -> list[list[str]]:
    """Each word of the reference goes to the segment of the recognised word that it faces."""
    hypothesis = [(n, word) for n, part in enumerate(found) for word in part.reading.said]
    dealt: list[list[str]] = [[] for _ in found]
    owners, segment = (n for n, _ in hypothesis), 0
    for right, recognised in align(said, [word for _, word in hypothesis]) if found else ():
        segment = segment if recognised is None else next(owners)
        dealt[segment] += [right] if right else []
    return dealt


def _forced(segment: MatchedSegment, said: Sequence[str]) -> Reading | None:
    """The reading of these words. If the phone graph lacks them, they get a graph of their own."""
    decoder, weights = segment.explainer.decoder, segment.explainer.weights
    floors = segment.selection.floors
    numbers = decoder.language.numbers(said)
    words = [word for word in numbers if word is not None]
    if len(words) < len(numbers):
        return None
    language = forced_language(decoder.language, words)
    if not (result := forced_search(decoder, language, segment.evidence, weights)):
        select = replace(decoder.settings.select, guide="lattice")
        led = replace(decoder, language=language, settings=replace(decoder.settings, select=select))
        selection, graph = led.match(segment.frames)
        segment = replace(segment, selection=selection, graph=graph)
        result = forced_search(decoder, language, segment.evidence, weights)
    return segment.reading(*result, floors, best=False) if result else None


def _runner_up(found: Sequence[_Found]) -> Reading | None:
    """The second best sentence differs from the best in one segment."""
    candidates = []
    for number, (segment, lattice, _) in enumerate(found):
        search = lattice, segment.explainer.weights, segment.explainer.decoder.language.words
        best = best_words(*search)
        others = (sentence for sentence in sentences(*search) if sentence.words != best)
        candidates += [(sentence.cost, number, sentence.words) for sentence in islice(others, 1)]
    if not candidates:
        return None
    _, number, words = min(candidates)
    readings, second = [part.reading for part in found], _forced(found[number].segment, words)
    return second and in_a_row([*readings[:number], second, *readings[number + 1 :]])


def _near_arcs(segment: MatchedSegment) -> list[Arc]:
    """The best arcs at each time. Of those that differ only in their ends, one stands for all."""
    graph, tying = segment.graph, segment.explainer.decoder.tying
    runs = np.repeat(np.arange(len(graph.offsets) - 1), np.diff(graph.offsets))
    starts, phones = np.divmod(runs, tying.phones)
    ends = starts + graph.durations
    costs = weighted_bounds(segment.evidence, tying, segment.explainer.weights).astype(float)
    nodes = np.arange(len(segment.frames) + 1)
    before, after = least_costs(Lattice(nodes, starts, ends, phones, *[costs] * 4), costs)
    excesses = (before[starts] + costs + after[ends] - before[-1]).clip(0)
    names, shown = np.unique(segment.explainer.inventory.plain, return_inverse=True)
    taken, arcs = np.zeros((len(names), len(segment.frames)), bool), []
    for arc in np.argsort(excesses, kind="stable")[: 200 * len(segment.frames)]:
        window, name = taken[:, starts[arc] : ends[arc]], shown[phones[arc]]
        if phones[arc] != SILENCE and not window[name].any() and window.sum(axis=0).max() < DEPTH:
            window[name], times = True, (segment.seconds(starts[arc]), segment.seconds(ends[arc]))
            arcs.append(Arc(str(names[name]), *times, float(excesses[arc])))
    return sorted(arcs, key=lambda arc: arc.start)
