"""A path through one segment of speech, down to the templates that won each of its phones."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tbsr.corpus.utterance import Utterance
from tbsr.decode.decoder import Decoder
from tbsr.decode.lattices.alternatives import timed_words
from tbsr.decode.lattices.lattice import Lattice, Weights, arc_costs, best_path, language_costs
from tbsr.decode.matching.dtw import warping_path
from tbsr.decode.matching.phonegraph import PhoneGraph
from tbsr.decode.matching.timefilter import Selection
from tbsr.decode.search.crossings import Evidence, acoustic_costs
from tbsr.decode.tokenpassing.traceback import Phones
from tbsr.explain.analysis import Match, Phone, Reading, Shares, Word
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.lang.lexicon import SILENCE
from tbsr.lang.positions import Inventory
from tbsr.lang.prefix_tree import PAUSE
from tbsr.lang.ties import word_slices
from tbsr.model.assembly import Components
from tbsr.runtime.arrays import Floats, Ints
from tbsr.templates.index import Queries

#: So many templates are tried as stand-ins for a bridged phone.
TRIED = 100


@dataclass(frozen=True)
class Explainer:
    """A recogniser, with what it knows of where its templates came from."""

    decoder: Decoder
    weights: Weights
    training: Sequence[Utterance]
    inventory: Inventory
    rate: int
    unspaced: bool = False

    @classmethod
    def of(cls, components: Components, decoder: Decoder, weights: Weights) -> "Explainer":
        known = components.training, components.inventory, components.rate
        return cls(decoder, weights, *known, components.orthography.unspaced)


@dataclass(frozen=True)
class MatchedSegment:
    """One segment, as it was matched."""

    explainer: Explainer
    first: int  # its first frame in the utterance
    frames: Floats
    selection: Selection
    graph: PhoneGraph

    @cached_property
    def evidence(self) -> Evidence:
        return self.explainer.decoder.evidence(self.selection, self.graph)

    def seconds(self, frame: int) -> float:
        return (self.first + int(frame)) / FRAMES_PER_SECOND

    def reading(self, lattice: Lattice, phones: Phones, floors: Floats, best: bool) -> Reading:
        """The lattice's best path, with the templates' costs measured from these floors."""
        weights, spellings = self.explainer.weights, self.explainer.decoder.language.words
        path = best_path(lattice, arc_costs(lattice, weights))
        phones = Phones._make(column[np.isin(phones.arcs, path)] for column in phones)
        count, language = len(phones.arcs), language_costs(lattice, weights).tolist()
        alone = phones._replace(arcs=np.arange(count, dtype=np.int32))
        hmm, templates = acoustic_costs(self.evidence, alone, count)
        lifts = np.concatenate([[0], np.cumsum(self.selection.floors - floors, dtype=float)])
        templates = (1 - weights.hmm_weight) * (
            templates + lifts[phones.ends] - lifts[phones.starts]
        )
        costs = np.column_stack([templates, weights.hmm_weight * hmm]).tolist()
        spans, words = iter(timed_words(lattice, weights, spellings)), []
        arcs = path[:-1].tolist()  # the last arc is the sentence's end
        tokens = ["" if word == PAUSE else spellings[word] for word in lattice.words[arcs]]
        for word in word_slices(tokens):
            rows = np.flatnonzero(np.isin(phones.arcs, arcs[word])).tolist()
            share = sum(language[arc] for arc in arcs[word]) / len(rows)
            word_phones = [
                self._phone(phones, row, Shares._make([*costs[row], share])) for row in rows
            ]
            span = next(spans) if tokens[word.start] else None
            text, confidence = (
                (span.text, span.confidence if best else None) if span else (None, None)
            )
            shares = add_up([phone.shares for phone in word_phones])
            words.append(
                Word(
                    text, word_phones[0].start, word_phones[-1].end, confidence, shares, word_phones
                )
            )
        ending = Shares(language=language[path[-1]])
        total = add_up([*(word.shares for word in words), ending])
        return Reading(words, total, self.explainer.unspaced)

    @cached_property
    def _queries(self) -> Queries:
        return self.explainer.decoder.queries(self.frames)

    def _phone(self, phones: Phones, row: int, shares: Shares) -> Phone:
        _, triphone, start, end = (int(column[row]) for column in phones)
        decoder, graph = self.explainer.decoder, self.graph
        phone = int(decoder.tying.phones_of(phones.triphones)[row])
        low, high = graph.offsets[start * decoder.tying.phones + phone :][:2]
        arc = low + np.searchsorted(graph.durations[low:high], end - start)
        won = slice(*graph.winner_offsets[arc : arc + 2])
        winners, outer = graph.winners[won], self.evidence.table[triphone, [0, -1]]
        misfits = (decoder.contexts[winners] != outer).sum(axis=1) * (phone != SILENCE)
        order = np.argsort(
            graph.costs[won] + self.evidence.context_penalty * misfits, kind="stable"
        )
        matches = [self._match(int(winners[k]), start, end, not misfits[k]) for k in order]
        name, times = (
            self.explainer.inventory.plain[phone],
            (self.seconds(start), self.seconds(end)),
        )
        if matches:
            return Phone(name, *times, shares, matches)
        return Phone(name, *times, shares, self._stand_ins(phone, outer, start, end), bridged=True)

    def _stand_ins(self, phone: int, outer: Ints, start: int, end: int) -> list[Match]:
        """The nearest of the phone's templates that fit best in context and length."""
        decoder, frames = self.explainer.decoder, end - start
        lengths = decoder.templates.lengths
        candidates = np.flatnonzero((decoder.templates.phones == phone) & (lengths < 2 * frames))
        candidates = candidates[
            decoder.index.rows[decoder.templates.offsets[candidates]] >= 0
        ]  # not held out
        misfits = (decoder.contexts[candidates] != outer).sum(axis=1) * (phone != SILENCE)
        tried = np.lexsort((abs(lengths[candidates] - frames), misfits))[:TRIED]
        matches = [self._match(int(candidates[k]), start, end, not misfits[k]) for k in tried]
        costs = np.array([frames * match.distance for match in matches])
        order = np.argsort(costs + self.evidence.context_penalty * misfits[tried], kind="stable")
        return [matches[k] for k in order[: decoder.settings.graph.winners]]

    def _match(self, template: int, start: int, end: int, fits: bool) -> Match:
        decoder, names = self.explainer.decoder, self.explainer.inventory.plain
        templates, stretch = decoder.templates, (start, end - start)
        database = templates, decoder.index, template
        cost, path = warping_path(self._queries, *database, *stretch, decoder.warping)
        said = self.explainer.training[templates.utterances[template]]
        begins, ends = (templates.samples[template] / self.explainer.rate).tolist()
        position, (left, _, right, _) = templates.words[template], templates.triphones[template]
        return Match(
            template=template,
            clip=replace(said, start=begins, end=ends),
            word=said.words[position] if said.words and position >= 0 else None,
            context=(names[left], names[right]),
            distance=float(cost) / (end - start),
            fits_context=fits,
            frames=int(templates.offsets[template + 1] - templates.offsets[template]),
            path=path.tolist(),
        )


def add_up(shares: Sequence[Shares]) -> Shares:
    return Shares(*map(sum, zip(*shares, strict=True)))


def in_a_row(readings: Sequence[Reading]) -> Reading:
    """Those of an utterance's segments as one, in which a pause is one word however long."""
    words: list[Word] = []
    for word in (word for reading in readings for word in reading.words):
        if word.text is None and words and words[-1].text is None:
            last = words.pop()
            shares, phones = add_up([last.shares, word.shares]), last.phones + word.phones
            word = last._replace(end=word.end, shares=shares, phones=phones)
        words.append(word)
    unspaced = any(reading.unspaced for reading in readings)
    return Reading(words, add_up([reading.shares for reading in readings]), unspaced)
