"""The searches' tokens: merging them, pruning them, and recording the way that they came."""

from typing import NamedTuple, TypeVar

import numpy as np

from tbsr.lang.lexicon import SILENCE
from tbsr.lang.prefix_tree import PAUSE_NODE
from tbsr.runtime.arrays import Ints, kernel

Item = TypeVar("Item")

NONE = -1


class Beams(NamedTuple):
    search: float  # on a token's estimate
    lattice: float  # on the paths that are kept beside the best
    tokens: int  # about the most that go on from a frame


class Token(NamedTuple):
    """A hypothesis that waits at a frame boundary for the phone of its tree node.

    Tokens that agree in the first four fields are merged, and only the best goes on. The word
    has no bearing on the future, but keeping words apart is what gives a lattice its choices.
    """

    node: int
    left: int  # the phone before
    state: int  # of the language model
    word: int  # the last one ended
    cost: float
    estimate: float  # of the total: the cost, plus the language and acoustic look-aheads
    step: int  # its latest entry in Traceback.steps
    triphone: int  # the one crossed since that step
    ending: int  # of the tree, if that triphone ended a word or a pause, or else NONE
    language: float  # and that ending's cost in nats


class Traceback(NamedTuple):
    """The lattice while it grows."""

    nodes: list[tuple[int, float]]  # time, and the cost of the best token there
    #: The step before in the word or NONE, the triphone between, the time, and the word's node.
    steps: list[tuple[int, int, int, int]]
    arcs: list[tuple[int, Token]]  # a node, and a token that ended a word there


@kernel
def identity(token: Token) -> int:
    """A 64-bit hash of the fields by which tokens are merged."""
    return mix(mix(mix(mix(0, token.node), token.left), token.state), token.word)


@kernel
def mix(key: int, value: int) -> int:
    key = (key + value + 2) * 0x2545F4914F6CDD1D
    return key ^ (key >> 29)


@kernel
def is_pausing(token: Token) -> bool:
    """Whether it goes from silence to silence. One such is always kept, so some path ends."""
    return token.node == PAUSE_NODE and token.left == SILENCE


@kernel
def new_list(like: list[Item]) -> list[Item]:
    """An empty list that grows in this thread's own memory.

    glibc may take a small block from another thread's arena, and then locks that arena whenever
    the block grows. So the list starts too large for that.
    """
    items = like[:1] * 80
    items.clear()
    return items


@kernel
def hash_slots(count: int) -> Ints:
    """An empty open-addressing table with room for `count` entries."""
    size = 16
    while size < 3 * count:
        size *= 2
    return np.full(size, NONE, np.int32)


@kernel
def survivors(
    arrivals: list[Token], t: int, last: bool, limit: float, beams: Beams, traceback: Traceback
) -> tuple[list[Token], float]:
    """The tokens that go on from t, and the limit that they met.

    Each that enters a word becomes a lattice node, with an arc for each arrival merged into it.
    A pause that goes on is one word, until the `last` frame.
    """
    nodes, steps, arcs = traceback
    best, kinds = _merge(arrivals, limit)
    limit, pause = _tighten(best, limit, beams), NONE
    for kind, token in enumerate(best):
        if token.node == PAUSE_NODE and (pause == NONE or token.estimate < best[pause].estimate):
            pause = kind
    tokens, entered = new_list(best), np.full(len(best) + 1, NONE)  # one more for the pruned
    for kind, token in enumerate(best):
        if token.estimate <= limit or kind == pause:
            if token.ending != NONE and (last or not is_pausing(token)):
                entered[kind] = len(nodes)
                steps.append((NONE, NONE, t, len(nodes)))
                nodes.append((t, token.cost))
            else:
                steps.append((token.step, token.triphone, t, steps[token.step][3]))
            tokens.append(Token(*token[:6], len(steps) - 1, NONE, NONE, 0.0))
    for number, token in enumerate(arrivals):
        target = entered[kinds[number]]
        if target != NONE and token.cost <= nodes[target][1] + beams.lattice:
            arcs.append((target, token))
    return tokens, limit


@kernel
def _merge(arrivals: list[Token], limit: float) -> tuple[list[Token], Ints]:
    """The best of each kind of token within the limit, and each arrival's kind (NONE if pruned)."""
    table, kinds = hash_slots(len(arrivals)), np.full(len(arrivals), NONE)
    best = new_list(arrivals)
    for number, token in enumerate(arrivals):
        if token.estimate <= limit or token.node == PAUSE_NODE:
            slot = identity(token) & (len(table) - 1)
            while table[slot] != NONE and best[table[slot]][:4] != token[:4]:
                slot = (slot + 1) & (len(table) - 1)
            if table[slot] == NONE:
                table[slot] = len(best)
                best.append(token)
            elif token.cost < best[table[slot]].cost:
                best[table[slot]] = token
            kinds[number] = table[slot]
    return best, kinds


@kernel
def _tighten(tokens: list[Token], limit: float, beams: Beams) -> float:
    """Lower the limit, in steps of a hundredth of the beam, until few enough are within it."""
    if len(tokens) <= beams.tokens:
        return limit
    counts, step = np.full(101, 0), beams.search / 100
    for token in tokens:
        counts[int(min(max(limit - token.estimate, 0), beams.search) / step)] += 1
    total, steps = 0, len(counts)
    while steps and total < beams.tokens:
        steps -= 1
        total += counts[steps]
    return limit - step * steps
