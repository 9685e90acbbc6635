"""Plain twins of the searches and of the passes over a lattice."""

from functools import cache
from itertools import combinations

import numpy as np
from toy_world import WORDS, place_of

from tbsr.acoustic.scorer import COST_STEP
from tbsr.decode.lattices.lattice import Lattice, arc_costs
from tbsr.lang.lexicon import SILENCE
from tbsr.lang.ngram import FORBIDDEN, step
from tbsr.lang.prefix_tree import PAUSE
from tbsr.lang.ties import TIE


def plain_splice(costs, classes, start, end):
    first, middle, last = (
        np.r_[0, np.cumsum(costs[state, start:end], dtype=int)] for state in classes
    )
    splits = combinations(range(1, end - start), 2)
    return COST_STEP * min(first[a] + middle[b] - middle[a] + last[-1] - last[b] for a, b in splits)


def cheapest_sentence(world, frames, crossings, weights, vocabulary="closed"):
    """By recursion over (time, context, state of the language model, phones still to say).

    ``crossings(t, phone, classes)`` gives the (end, cost) of each way over a phone.
    """
    (words, network), crossings = world.language_of(vocabulary), cache(crossings)
    ngrams, endings = network.ngrams, world.endings[vocabulary]

    def beginnings(state, costs):
        """Within a word, no pause can come."""
        if not (within := costs[1] >= FORBIDDEN):
            yield weights.lm_weight * costs[1], state, ((SILENCE, 3),), (0, 0)
        for phones, word, ending_costs in endings:
            cost, after = step(ngrams, state, word)
            whole = [None] * within + [*phones] + [None] * words[word].endswith(TIE)
            placed = tuple((p, place_of(n, whole)) for n, p in enumerate(whole) if p is not None)
            total = weights.lm_weight * (cost + costs[0]) + weights.word_penalty
            yield total, after, placed, ending_costs

    @cache
    def rest(t, left, state, phones, costs):
        (phone, place), *more = phones
        if t == frames:
            return (
                weights.lm_weight * step(ngrams, state, len(words))[0]
                if phone == SILENCE
                else np.inf
            )
        choices = [(0.0, state, phones[1:], costs)] if more else beginnings(state, costs)
        totals = [
            extra + cost + rest(end, phone, after, following, ending_costs)
            for extra, after, following, ending_costs in choices
            for end, cost in crossings(
                t, phone, tuple(world.tying.table[left, phone, following[0][0], place])
            )
        ]
        return min(totals, default=np.inf)

    starts = beginnings(int(ngrams.start[0]), (0, 0))
    return min(cost + rest(0, SILENCE, *start) for cost, *start in starts)


def all_paths(lattice, node=0):
    """Every path, as a list of arcs."""
    if node == len(lattice.times) - 1:
        return [[]]
    arcs = np.flatnonzero(lattice.sources == node)
    return [[arc, *rest] for arc in arcs for rest in all_paths(lattice, lattice.targets[arc])]


def least_cost(lattice, weights):
    totals = np.r_[0.0, np.full(len(lattice.times) - 1, np.inf)]
    for source, target, cost in zip(
        lattice.sources, lattice.targets, arc_costs(lattice, weights), strict=True
    ):
        totals[target] = min(totals[target], totals[source] + cost)
    return totals[-1]


def random_lattice(seed, nodes=7):
    """Toy words and pauses between nodes ten frames apart, and then the sentence's end."""
    random = np.random.default_rng(seed)
    links = [
        (s, t)
        for t in range(1, nodes)
        for s in range(max(t - 2, 0), t)
        for _ in range(1 + (t + s) % 2)
    ]
    sources, targets = np.array([*links, (nodes - 1, nodes)], np.int32).T.copy()
    words = np.r_[random.integers(PAUSE, 3, len(links)), PAUSE].astype(np.int32)
    costs = random.uniform(0, [[40], [40], [2], [1]], (4, len(words))).astype(np.float32)
    return Lattice(10 * np.r_[:nodes, nodes - 1], sources, targets, words, *costs)


def spelt(lattice, path):
    return tuple(WORDS[word] for word in lattice.words[path] if word != PAUSE)
