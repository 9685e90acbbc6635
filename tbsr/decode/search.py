"""Token passing through the phone graph, the lexicon tree and the language model.

A token waits at a frame boundary for the phone of its tree node. It crosses an arc only
together with a choice of the phone after that one, so both contexts are known, across words
too. Tokens are compared by their *outlook*: the cost so far, the language model's look-ahead,
and the graph's least cost to the end. That makes tokens at different times comparable.
"""

from typing import NamedTuple

import numpy as np

from tbsr.arrays import HUGE, Floats, Ints, kernel
from tbsr.decode.lattice import Lattice, Weights, prune
from tbsr.decode.phonegraph import DURATIONS, PhoneGraph, splice_costs
from tbsr.lang.lexicon import SILENCE
from tbsr.lang.ngram import Ngrams, step
from tbsr.lang.prefix_tree import PAUSE, PrefixTree
from tbsr.settings import SearchSettings

LATTICE_BEAM = 120.0
SILENCE_NODE = 0


class Evidence(NamedTuple):
    """What prices an arc of the graph in a given context."""

    graph: PhoneGraph
    class_costs: Ints  # Selection.class_costs
    table: Ints  # Tying.table
    contexts: Ints  # (templates, 2) the first and last class of each template
    splice_weight: float
    context_penalty: float
    bridge: float
    boundary_beam: float


class _Token(NamedTuple):
    node: int
    left: int  # the phone before
    state: int  # of the language model
    cost: float
    outlook: float
    origin: int  # the lattice node where its word began
    word: int  # on entering a word: the word just ended, which began at `origin`
    language: float  # and that word's cost in nats


def search(
    evidence: Evidence, tree: PrefixTree, ngrams: Ngrams, weights: Weights, settings: SearchSettings
) -> Lattice:
    """The word lattice of one utterance, which has at least one path."""
    weights = Weights(float(weights.lm_weight), float(weights.word_penalty))
    times, arcs = _search(evidence, tree, ngrams, weights, settings.beam, settings.tokens)
    sources, targets, words = arcs[:, :3].T.astype(np.int32, order="C")
    total, language = arcs[:, 3:].T
    acoustic = total - weights.lm_weight * language - weights.word_penalty * (words != PAUSE)
    scores = acoustic.astype(np.float32), language.astype(np.float32)
    return prune(Lattice(times, sources, targets, words, *scores), weights, LATTICE_BEAM)


@kernel
def _search(
    evidence: Evidence, tree: PrefixTree, ngrams: Ngrams, weights: Weights, beam: float, most: int
) -> tuple[Ints, Floats]:
    """The lattice's node times, and its arcs as rows of source, target, word, cost, language."""
    futures, roots = evidence.graph.futures, tree.children[0]
    frames, phones = len(futures) - 1, futures.shape[1]
    start = _Token(0, SILENCE, np.int64(ngrams.start[0]), 0.0, 0.0, 0, PAUSE, 0.0)
    waiting = [[start][:0] for _ in range(DURATIONS)]  # by time, as a ring
    outlooks = np.full(DURATIONS, np.float64(HUGE))  # the best in each
    for node in range(roots):
        outlook = weights.lm_weight * tree.lookahead[node] + futures[0, tree.phones[node]]
        waiting[0].append(_Token(node, SILENCE, start.state, 0.0, outlook, 0, PAUSE, 0.0))
        outlooks[0] = min(outlooks[0], outlook)
    nodes, arcs = [(0, 0.0)], [(0, 0, 0, 0.0, 0.0)][:0]
    cached = np.zeros((phones, phones, phones, 3), np.int32)  # time + 1, and a run of `ends`
    ends, end_costs = np.empty(1 << 20, np.int64), np.empty(1 << 20)
    bounds, bounded = np.empty((phones, phones), np.float32), np.full(phones, -1)
    spliced = np.empty(DURATIONS, np.float32)

    for t in range(frames + 1):
        limit = outlooks.min() + beam
        tokens, limit = _survivors(waiting[t % DURATIONS], t, roots, limit, most, nodes, arcs)
        waiting[t % DURATIONS].clear()
        outlooks[t % DURATIONS] = HUGE
        used, escaping = 0, _best_pause(tokens)
        for number in range(len(tokens) if t < frames else 0):
            token = tokens[number]
            phone = np.int64(tree.phones[token.node])
            if bounded[phone] != t:
                bounded[phone] = t
                _bound_futures(evidence.graph, t, phone, bounds[phone])
            last = tree.word_offsets[token.node + 1]
            for ending in range(tree.word_offsets[token.node], last + 1):
                state, cost, word, language = token.state, token.cost, PAUSE, 0.0
                low, high = tree.children[token.node], tree.children[token.node + 1]
                if ending < last:  # a word ends; the extra last round goes on within the word
                    low, high, word = 0, roots, np.int64(tree.words[ending])
                    if word != PAUSE:
                        language, state = step(ngrams, state, word)
                        language += tree.costs[ending]
                        cost += weights.lm_weight * language + weights.word_penalty
                for node in range(low, high):
                    right = tree.phones[node]
                    ahead = cost + weights.lm_weight * tree.lookahead[node]
                    escape = number == escaping and node == SILENCE_NODE
                    if ahead + bounds[phone, right] > limit and not escape:
                        continue
                    if cached[token.left, phone, right, 0] != t + 1:
                        cached[token.left, phone, right, 0] = t + 1
                        cached[token.left, phone, right, 1] = used
                        used = _crossings(
                            evidence, t, token.left, phone, right, spliced, ends, end_costs, used
                        )
                        cached[token.left, phone, right, 2] = used
                    for k in range(
                        cached[token.left, phone, right, 1], cached[token.left, phone, right, 2]
                    ):
                        outlook = ahead + end_costs[k] + futures[ends[k], right]
                        if outlook <= limit or escape:
                            slot = ends[k] % DURATIONS
                            outlooks[slot] = min(outlooks[slot], outlook)
                            waiting[slot].append(
                                _Token(
                                    node,
                                    phone,
                                    np.int64(state),
                                    cost + end_costs[k],
                                    outlook,
                                    token.origin,
                                    word,
                                    np.float64(language),
                                )
                            )
    for token in tokens:
        language = np.float64(step(ngrams, token.state, len(ngrams.unigram) - 1)[0])
        arcs.append((token.origin, len(nodes), PAUSE, weights.lm_weight * language, language))
    nodes.append((frames, 0.0))
    rows = np.empty((len(arcs), 5))
    for row, arc in enumerate(arcs):
        rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3], rows[row, 4] = arc
    return np.array([time for time, _ in nodes]), rows


@kernel
def _best_pause(tokens: list[_Token]) -> int:
    """The best token that waits for silence, or -1. It is never pruned, so some path ends."""
    best = -1
    for number, token in enumerate(tokens):
        if token.node == SILENCE_NODE and (best < 0 or token.outlook < tokens[best].outlook):
            best = number
    return best


@kernel
def _survivors(
    arrivals: list[_Token],
    t: int,
    roots: int,
    limit: float,
    most: int,
    nodes: list[tuple[int, float]],
    arcs: list[tuple[int, int, int, float, float]],
) -> tuple[list[_Token], float]:
    """Merge equal tokens, prune, and add those that enter a word to the lattice.

    Returns the tokens and the limit on their outlook, lowered if more than `most` were within it.
    """
    size = 16
    while size < 2 * len(arrivals):
        size *= 2
    table, merged = np.full(size, -1, np.int32), np.full(len(arrivals), -1, np.int32)
    best = arrivals[:0]
    for number, token in enumerate(arrivals):
        if token.outlook > limit and token.node != SILENCE_NODE:
            continue
        slot = (token.node * 7919 + token.left * 104729 + token.state * 15485863) & (size - 1)
        while table[slot] >= 0 and best[table[slot]][:3] != token[:3]:
            slot = (slot + 1) & (size - 1)
        if table[slot] < 0:
            table[slot] = len(best)
            best.append(token)
        elif token.cost < best[table[slot]].cost:
            best[table[slot]] = token
        merged[number] = table[slot]

    if len(best) > most:
        counts = np.zeros(256, np.int64)  # by how many steps of 4 a token is within the limit
        for token in best:
            counts[int(min(max(limit - token.outlook, 0), 1020)) // 4] += 1
        total, steps = 0, len(counts)
        while steps and total < most:
            steps -= 1
            total += counts[steps]
        limit -= 4 * steps

    tokens, entered, pause = arrivals[:0], np.full(len(best), -1), _best_pause(best)
    for number, token in enumerate(best):
        if token.outlook <= limit or number == pause:
            origin = token.origin
            if token.node < roots and t > 0:
                entered[number] = origin = len(nodes)
                nodes.append((t, token.cost))
            tokens.append(_Token(*token[:5], origin, PAUSE, 0.0))
    for number, token in enumerate(arrivals):
        target = entered[merged[number]] if merged[number] >= 0 else -1
        if target >= 0 and token.cost <= nodes[target][1] + LATTICE_BEAM:
            cost = token.cost - nodes[token.origin][1]
            arcs.append((token.origin, target, token.word, cost, token.language))
    return tokens, limit


@kernel
def _bound_futures(graph: PhoneGraph, t: int, phone: int, out: Floats) -> None:
    """Fill ``out[right]`` with the least cost from t to the end, through `phone` and `right`."""
    out[:] = HUGE
    run = t * len(out) + phone
    for arc in range(graph.offsets[run], graph.offsets[run + 1]):
        end = t + graph.durations[arc]
        for right in range(len(out)):
            out[right] = min(out[right], graph.bounds[arc] + graph.futures[end, right])


@kernel
def _crossings(
    evidence: Evidence,
    t: int,
    left: int,
    phone: int,
    right: int,
    spliced: Floats,
    ends: Ints,
    costs: Floats,
    used: int,
) -> int:
    """Append the likely ends of a triphone that starts at t, and its costs; return their end."""
    graph, weight = evidence.graph, evidence.splice_weight
    run = t * len(evidence.table) + phone
    low, high = graph.offsets[run], graph.offsets[run + 1]
    if low == high:
        return used
    first, middle, last = (
        evidence.table[left, phone, right, 0],
        evidence.table[left, phone, right, 1],
        evidence.table[left, phone, right, 2],
    )
    splice_costs(
        evidence.class_costs, first, middle, last, t, spliced[: graph.durations[high - 1] + 1]
    )
    best, penalty = np.float64(HUGE / 4), 0.0 if phone == SILENCE else evidence.context_penalty
    for arc in range(low, high):
        duration = graph.durations[arc]
        whole = spliced[duration] + evidence.bridge * duration
        for k in range(graph.winner_offsets[arc], graph.winner_offsets[arc + 1]):
            winner = graph.winners[k]
            differing = int(evidence.contexts[winner, 0] != first) + int(
                evidence.contexts[winner, 1] != last
            )
            whole = min(whole, graph.costs[k] + penalty * differing)
        cost = weight * spliced[duration] + (1 - weight) * whole
        ends[used + arc - low], costs[used + arc - low] = t + duration, cost
        best = min(best, cost + graph.futures[t + duration, right])
    for k in range(used, used + high - low):
        if costs[k] + graph.futures[ends[k], right] <= best + evidence.boundary_beam:
            ends[used], costs[used] = ends[k], costs[k]
            used += 1
    return used
