"""The search's tokens: merging them, pruning them, and recording the words that they end."""

from typing import NamedTuple

import numpy as np

from tbsr.arrays import Ints, kernel
from tbsr.lang.prefix_tree import PAUSE, PAUSE_NODE

#: A word is recorded if it is within this of the best word into the same lattice node.
LATTICE_BEAM = 120.0


class Token(NamedTuple):
    """A hypothesis that waits at a frame boundary for the phone of its tree node.

    Tokens that agree in the first three fields have the same future, so only the best goes on.
    """

    node: int
    left: int  # the phone before
    state: int  # of the language model
    cost: float
    outlook: float  # the cost, the language model's look-ahead and the graph's future
    origin: int  # the lattice node where its word began
    word: int  # on entering a word: the one just ended, to which `origin` then still refers
    language: float  # and that word's cost in nats


class Trail(NamedTuple):
    """The lattice while it grows."""

    nodes: list[tuple[int, float]]  # time, and the cost of the best token there
    arcs: list[tuple[int, int, int, float, float]]  # source, target, word, cost, language


@kernel
def best_pause(tokens: list[Token]) -> int:
    """The best token that waits for silence, or -1. It is never pruned, so some path ends."""
    best = -1
    for number, token in enumerate(tokens):
        if token.node == PAUSE_NODE and (best < 0 or token.outlook < tokens[best].outlook):
            best = number
    return best


@kernel
def merge(arrivals: list[Token], limit: float) -> tuple[list[Token], Ints]:
    """The best of each kind of token within the limit, and each arrival's kind (-1 if pruned)."""
    size = 16
    while size < 2 * len(arrivals):
        size *= 2
    table, kinds = np.full(size, -1), np.full(len(arrivals), -1)
    best = arrivals[:0]
    for number, token in enumerate(arrivals):
        if token.outlook <= limit or token.node == PAUSE_NODE:
            slot = (token.node * 7919 + token.left * 104729 + token.state * 15485863) & (size - 1)
            while table[slot] >= 0 and best[table[slot]][:3] != token[:3]:
                slot = (slot + 1) & (size - 1)
            if table[slot] < 0:
                table[slot] = len(best)
                best.append(token)
            elif token.cost < best[table[slot]].cost:
                best[table[slot]] = token
            kinds[number] = table[slot]
    return best, kinds


@kernel
def tighten(tokens: list[Token], limit: float, beam: float, most: int) -> float:
    """Lower the limit, in steps of a hundredth of the beam, until about `most` are within it."""
    counts, step = np.full(101, 0), beam / 100
    for token in tokens:
        counts[int(min(max(limit - token.outlook, 0), beam) / step)] += 1
    total, steps = 0, len(counts)
    while steps and total < most:
        steps -= 1
        total += counts[steps]
    return limit - step * steps


@kernel
def survivors(
    arrivals: list[Token], t: int, roots: int, limit: float, beam: float, most: int, trail: Trail
) -> tuple[list[Token], float]:
    """The tokens that go on from t, and the limit that they met.

    Each that enters a word becomes a lattice node, with an arc for each arrival merged into it.
    """
    best, kinds = merge(arrivals, limit)
    limit, pause = tighten(best, limit, beam, most), best_pause(best)
    tokens, entered = best[:0], np.full(len(best) + 1, -1)  # the last is for pruned arrivals
    for kind, token in enumerate(best):
        if token.outlook <= limit or kind == pause:
            origin = token.origin
            if token.node < roots and t > 0:
                entered[kind] = origin = len(trail.nodes)
                trail.nodes.append((t, token.cost))
            tokens.append(Token(*token[:5], origin, PAUSE, 0.0))
    for number, token in enumerate(arrivals):
        target = entered[kinds[number]]
        if target >= 0 and token.cost <= trail.nodes[target][1] + LATTICE_BEAM:
            cost = token.cost - trail.nodes[token.origin][1]
            trail.arcs.append((token.origin, target, token.word, cost, token.language))
    return tokens, limit
