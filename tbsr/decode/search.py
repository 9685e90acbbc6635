"""Token passing through the phone graph, the lexicon tree and the language model.

A token first chooses the phone that will follow the one it waits for, and only then crosses an
arc. So both contexts of every arc are known, across words too. Tokens are pruned by an outlook
that includes the graph's least cost to the end, which makes those at different times comparable.
"""

import numpy as np

from tbsr.arrays import HUGE, Floats, Ints, int64, kernel
from tbsr.decode.crossings import Evidence, add_crossings, pair_futures
from tbsr.decode.lattice import Lattice, Weights, prune
from tbsr.decode.phonegraph import DURATIONS
from tbsr.decode.tokens import LATTICE_BEAM, Token, Trail, best_pause, survivors
from tbsr.lang.lexicon import SILENCE
from tbsr.lang.ngram import Ngrams, step
from tbsr.lang.prefix_tree import PAUSE, PAUSE_NODE, PrefixTree
from tbsr.settings import SearchSettings


def search(
    evidence: Evidence, tree: PrefixTree, ngrams: Ngrams, weights: Weights, settings: SearchSettings
) -> Lattice:
    """The word lattice of a piece of speech. It always has a path."""
    weights = Weights(float(weights.lm_weight), float(weights.word_penalty))
    beams = float(settings.beam), float(settings.boundary_beam), settings.tokens
    times, ends, scores = _search(evidence, tree, ngrams, weights, *beams)
    (sources, targets, words), (total, language) = ends, scores
    acoustic = total - weights.lm_weight * language - weights.word_penalty * (words != PAUSE)
    lattice = Lattice(times, sources, targets, words, acoustic.astype(np.float32), language)
    return prune(lattice, weights, LATTICE_BEAM)


@kernel
def _search(
    evidence: Evidence,
    tree: PrefixTree,
    ngrams: Ngrams,
    weights: Weights,
    beam: float,
    boundary_beam: float,
    most: int,
) -> tuple[Ints, Ints, Floats]:
    """The lattice's node times; its arcs' sources, targets and words; their costs and language."""
    futures, roots = evidence.graph.futures, tree.children[0]
    frames, phones = len(futures) - 1, futures.shape[1]
    start = Token(0, SILENCE, int64(ngrams.start[0]), 0.0, 0.0, 0, PAUSE, 0.0)
    # The tokens that wait at each frame, and their best outlook, in rings by time.
    waiting = [[start][:0] for _ in range(DURATIONS)]
    outlooks = np.full(DURATIONS, np.float64(HUGE))
    for node in range(roots):
        outlook = weights.lm_weight * tree.lookahead[node] + futures[0, tree.phones[node]]
        waiting[0].append(Token(node, *start[1:4], outlook, *start[5:]))
        outlooks[0] = min(outlooks[0], outlook)
    trail = Trail([(0, 0.0)], [(0, 0, 0, 0.0, 0.0)][:0])
    cache = np.zeros((phones, phones, phones, 3), np.int32)

    for t in range(frames + 1):
        arrivals, limit = waiting[t % DURATIONS], outlooks.min() + beam
        tokens, limit = survivors(arrivals, t, roots, limit, beam, most, trail)
        arrivals.clear()
        outlooks[t % DURATIONS] = HUGE
        if t < frames:
            moves = _moves(tokens, tree, ngrams, weights, pair_futures(evidence.graph, t), limit)
            _cross(moves, t, limit, boundary_beam, evidence, cache, waiting, outlooks)

    for token in tokens:  # only those that wait for silence get here
        language = np.float64(step(ngrams, token.state, len(ngrams.unigram) - 1)[0])
        cost = weights.lm_weight * language
        trail.arcs.append((token.origin, len(trail.nodes), PAUSE, cost, language))
    trail.nodes.append((frames, 0.0))
    ends = np.empty((3, len(trail.arcs)), np.int32)
    scores = np.empty((2, len(trail.arcs)), np.float32)
    for n, arc in enumerate(trail.arcs):
        ends[0, n], ends[1, n], ends[2, n], scores[0, n], scores[1, n] = arc
    return np.array([time for time, _ in trail.nodes]), ends, scores


@kernel
def _moves(
    tokens: list[Token],
    tree: PrefixTree,
    ngrams: Ngrams,
    weights: Weights,
    bounds: Floats,
    limit: float,
) -> list[tuple[int, int, Token, bool]]:
    """Each token's choices of a next node: within its word, or the start of one after it.

    A move is the phone before the arc, the phone after it, the token as it will be but for the
    arc's cost and the graph's future, and whether it is the escape that no limit may prune.
    """
    moves = [(0, 0, token, False) for token in tokens[:0]]
    pause = best_pause(tokens)
    for number, token in enumerate(tokens):
        phone, last = int64(tree.phones[token.node]), tree.word_offsets[token.node + 1]
        for ending in range(tree.word_offsets[token.node], last + 1):
            state, cost, word, language = token.state, token.cost, PAUSE, 0.0
            low, high = tree.children[token.node], tree.children[token.node + 1]
            if ending < last:  # a word ends; the extra last round goes on within the word
                low, high, word = 0, tree.children[0], int64(tree.words[ending])
            if word != PAUSE:
                own, state = step(ngrams, state, word)
                language = own + tree.costs[ending]
                cost += weights.lm_weight * language + weights.word_penalty
            for node in range(low, high):
                right, ahead = tree.phones[node], cost + weights.lm_weight * tree.lookahead[node]
                escape = number == pause and node == PAUSE_NODE
                if escape or ahead + bounds[phone, right] <= limit:
                    moved = Token(node, phone, state, cost, ahead, token.origin, word, language)
                    moves.append((token.left, int64(right), moved, escape))
    return moves


@kernel
def _cross(
    moves: list[tuple[int, int, Token, bool]],
    t: int,
    limit: float,
    boundary_beam: float,
    evidence: Evidence,
    cache: Ints,
    waiting: list[list[Token]],
    outlooks: Floats,
) -> None:
    """Send each move over the arcs that leave t.

    A triphone is priced once a frame: its entry in `cache` is t + 1, then its run of crossings.
    """
    crossings, scratch = [(0, 0.0)][:0], np.empty(DURATIONS, np.float32)
    for left, right, token, escape in moves:
        entry = cache[left, token.left, right]
        if entry[0] != t + 1:
            entry[0], entry[1] = t + 1, len(crossings)
            add_crossings(evidence, t, (left, token.left, right), boundary_beam, scratch, crossings)
            entry[2] = len(crossings)
        for k in range(entry[1], entry[2]):
            end, cost = crossings[k]
            outlook = token.outlook + cost + evidence.graph.futures[end, right]
            if escape or outlook <= limit:
                slot = end % DURATIONS
                outlooks[slot] = min(outlooks[slot], outlook)
                waiting[slot].append(Token(*token[:3], token.cost + cost, outlook, *token[5:]))
