"""What else may have been said: word confidences and N-best lists, from a lattice."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from tbsr.decode.lattices.lattice import (
    Lattice,
    Weights,
    arc_costs,
    best_path,
    best_words,
    least_costs,
    mirrored,
    soft_forward,
)
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.lang.prefix_tree import PAUSE
from tbsr.lang.ties import joined, word_slices
from tbsr.runtime.arrays import Floats, group_by
from tbsr.text.arguments import as_count

#: A path is e times less likely for each so many units of cost.
TEMPERATURE = 44.0


class Span(NamedTuple):
    """A word or a phone, and when it was said."""

    text: str
    start: float  # seconds into the utterance
    end: float
    confidence: float | None = None  # from 0 to 1; an alignment has none


class Sentence(NamedTuple):
    words: list[str]
    cost: float  # above that of the best sentence


def posteriors(lattice: Lattice, costs: Floats) -> Floats:
    """The share of all paths' probability that passes each arc."""
    scores = costs / TEMPERATURE
    before, _ = soft_forward(lattice.sources, lattice.targets, scores, scores)
    after, _ = soft_forward(*mirrored(lattice), scores[::-1].copy(), scores)[:, ::-1]
    return np.exp(before[-1] - before[lattice.sources] - scores - after[lattice.targets])


def timed_words(lattice: Lattice, weights: Weights, spellings: Sequence[str]) -> list[Span]:
    """The best path's words. A confidence is the chance that the word is there, on average over
    its frames, whatever its neighbours and its exact boundaries. A word that is spelt out has the
    confidence of its weakest letter."""
    costs = arc_costs(lattice, weights)
    starts, ends = lattice.times[lattice.sources], lattice.times[lattice.targets]
    chances, found = posteriors(lattice, costs), []
    order = np.argsort(lattice.words, kind="stable")
    ranked = lattice.words[order]
    for arc in best_path(lattice, costs):
        if (word := lattice.words[arc]) != PAUSE:
            same = order[slice(*np.searchsorted(ranked, [word, word + 1]))]
            shared = np.minimum(ends[same], ends[arc]) - np.maximum(starts[same], starts[arc])
            confidence = min(float(chances[same] @ shared.clip(0) / (ends[arc] - starts[arc])), 1.0)
            times = int(starts[arc]) / FRAMES_PER_SECOND, int(ends[arc]) / FRAMES_PER_SECOND
            found.append(Span(spellings[word], *times, confidence))
    return [_as_word(found[word]) for word in word_slices([span.text for span in found])]


def _as_word(tokens: Sequence[Span]) -> Span:
    (text,) = joined([token.text for token in tokens])
    confidence = min(token.confidence or 0.0 for token in tokens)
    return Span(text, tokens[0].start, tokens[-1].end, confidence)


def sentences(lattice: Lattice, weights: Weights, spellings: Sequence[str]) -> Iterator[Sentence]:
    """The lattice's distinct sentences, best first.

    It is A* with the exact cost to the end, in which a node is left once for each run of words.
    Among equal costs, which homophones make common, the path that is further along goes first.
    """
    costs, last = arc_costs(lattice, weights), len(lattice.times) - 1
    _, after = least_costs(lattice, costs)
    detours = (costs + after[lattice.targets] - after[lattice.sources]).round(4).clip(0).tolist()
    order, offsets = group_by(lattice.sources, last)
    targets, words = lattice.targets.tolist(), lattice.words.tolist()
    histories: dict[tuple[int, str], int] = {}  # the words before and one more, to its number
    queue, done, said = [(0.0, 0, -1)], set(), set()
    while queue:
        cost, negated, history = heapq.heappop(queue)
        if (-negated, history) in done:
            continue
        done.add((node := -negated, history))
        if node == last:
            if (sentence := (*_spell(history, list(histories)),)) not in said:  # n g, and ng
                said.add(sentence)
                yield Sentence([*sentence], cost)
            continue
        for arc in order[offsets[node] : offsets[node + 1]].tolist():
            longer = history
            if words[arc] != PAUSE:
                longer = histories.setdefault((history, spellings[words[arc]]), len(histories))
            heapq.heappush(queue, (cost + detours[arc], -targets[arc], longer))


def _spell(history: int, histories: Sequence[tuple[int, str]]) -> list[str]:
    words = []
    while history >= 0:
        history, word = histories[history]
        words.append(word)
    return joined(words[::-1])


class Alternatives(NamedTuple):
    """All that the search kept."""

    lattice: Lattice
    weights: Weights
    spellings: Sequence[str]  # of the lattice's words

    def n_best(self, count: int) -> list[Sentence]:
        """The best distinct sentences, as far as the lattice has so many."""
        best = Sentence(best_words(*self), 0.0)  # of equally good sentences, it is always this one
        others = (sentence for sentence in sentences(*self) if sentence.words != best.words)
        return [best, *islice(others, as_count("the number of sentences", count) - 1)]
