"""What else may have been said: word confidences and N-best lists, from a lattice."""

import heapq
from collections import defaultdict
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
from tbsr.decode.lattices.spelt_words import word_lattice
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
    its frames, whatever its neighbours and its exact boundaries."""
    whole, names = word_lattice(lattice, weights, spellings)
    starts, ends = whole.times[whole.sources], whole.times[whole.targets]
    chances, arcs_of = posteriors(whole, arc_costs(whole, weights)), defaultdict(list)
    for arc, word in enumerate(whole.words.tolist()):
        if word != PAUSE:
            arcs_of[names[word]].append(arc)
    path = best_path(lattice, arc_costs(lattice, weights))
    path, found = path[lattice.words[path] != PAUSE], []
    tokens = [spellings[token] for token in lattice.words[path]]
    for text, word in zip(joined(tokens), word_slices(tokens), strict=True):
        nodes = [lattice.sources[path[word][0]], lattice.targets[path[word][-1]]]
        (start, end), same = lattice.times[nodes].tolist(), arcs_of[text]
        shared = np.minimum(ends[same], end) - np.maximum(starts[same], start)
        confidence = min(float(chances[same] @ shared.clip(0) / (end - start)), 1.0)
        found.append(Span(text, start / FRAMES_PER_SECOND, end / FRAMES_PER_SECOND, confidence))
    return found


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
