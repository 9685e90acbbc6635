"""The first pass: frame-synchronous Viterbi search, with cross-word context, into a lattice.

Tokens wait between phones. Inside a triphone they are the states of an *HMM instance*, which all
tokens that make the same move share. Both are pruned by an estimated total cost, which includes
the language model's look-ahead and the acoustic one.
"""

from typing import NamedTuple

import numpy as np

from tbsr.acoustic.topology import advance, emissions_at
from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.decode.firstpass.lookahead import BLOCK, loop_costs, pair_lookahead, state_lookahead
from tbsr.decode.lattices.lattice import Lattice, Weights
from tbsr.decode.tokenpassing.moves import Move, begin, find_moves
from tbsr.decode.tokenpassing.tokens import (
    NONE,
    Beams,
    Token,
    hash_slots,
    is_pausing,
    new_list,
    survivors,
)
from tbsr.decode.tokenpassing.traceback import Phones, TracebackArrays, finish, trace_lattice
from tbsr.lang.language import SearchNetwork
from tbsr.lang.lookahead import Memo, new_memo
from tbsr.runtime.arrays import HUGE, Floats, Ints, int64, kernel

FAR = float(HUGE)


class HmmInstance(NamedTuple):
    key: int  # of its move
    number: int  # of the token that it will become
    phone: int
    right: int
    classes: tuple[int, int, int]
    ahead: float  # the language model's look-ahead
    pausing: bool
    estimate: float
    costs: tuple[float, float, float]  # of the best token in each state
    steps: tuple[int, int, int]  # and where that token entered


class Frame(NamedTuple):
    """The acoustic costs of one frame, and the acoustic look-ahead after it."""

    costs: Ints  # (classes, 1)
    within: Floats  # (position, phone, right) the least cost of the later frames
    before: Floats  # (phone,) the same, if that phone begins at the next frame
    last: bool


def beam_search(
    class_costs: Ints, tying: Tying, network: SearchNetwork, weights: Weights, beams: Beams
) -> tuple[Lattice, Phones]:
    """The lattice of a segment of speech, from its (classes, T) costs. It always has a path."""
    costs = np.ascontiguousarray(class_costs.T)[..., None], *loop_costs(class_costs, tying.ranges)
    weights = Weights(*map(float, weights))
    beams = Beams(float(beams.search), float(beams.lattice), beams.tokens)
    table = tying.table.reshape(-1, POSITIONS)
    finished = _beam_search(*costs, table, network, weights, beams, new_memo(network.tree))
    return trace_lattice(finished, weights, beams.lattice)


@kernel
def _beam_search(
    class_costs: Ints,
    loop: Floats,
    penalties: Floats,
    table: Ints,
    network: SearchNetwork,
    weights: Weights,
    beams: Beams,
    memo: Memo,
) -> TracebackArrays:
    frames, phones, _ = loop.shape
    within, before = state_lookahead(loop, penalties)
    pairs = np.empty((BLOCK + 1, POSITIONS, phones, phones), np.float32)
    bounds = np.empty((phones, phones), np.float32)
    tokens, traceback = begin(network, weights, memo, before[0])
    pool, instances = new_list(tokens), new_list([_new_instance(Move(tokens[0], 0, 0), 0, table)])
    limit = entry_limit = min([token.estimate for token in tokens]) + beams.search
    for t in range(frames):
        if t % BLOCK == 0:
            pair_lookahead(loop, within, before, t, pairs)
        for p in range(phones):
            for r in range(phones):
                bounds[p, r] = loop[t, p, 0] + pairs[t % BLOCK, 0, p, r]
        moves = find_moves(tokens, network, weights, memo, bounds, entry_limit)
        frame = Frame(class_costs[t], pairs[t % BLOCK], before[t + 1], t + 1 == frames)
        instances, limit = _advance(instances, moves, pool, frame, table, limit, beams.search)
        arrivals = _exits(instances, pool, frame, limit)
        tokens, entry_limit = survivors(arrivals, t + 1, frame.last, limit, beams, traceback)
    return finish(traceback, tokens, frames, network, weights)


@kernel
def _new_instance(move: Move, number: int, table: Ints) -> HmmInstance:
    """An instance with no token in it yet."""
    token, row = move.token, move.token.triphone
    classes = int64(table[row, 0]), int64(table[row, 1]), int64(table[row, 2])
    context = token.left, move.right, classes, token.estimate - token.cost
    empty = (FAR, FAR, FAR), (int64(NONE), int64(NONE), int64(NONE))
    return HmmInstance(move.key, number, *context, is_pausing(token), FAR, *empty)


@kernel
def _advance(
    instances: list[HmmInstance],
    moves: list[Move],
    pool: list[Token],
    frame: Frame,
    table: Ints,
    limit: float,
    beam: float,
) -> tuple[list[HmmInstance], float]:
    """The instances after one more frame, which the moves have entered, and their limit."""
    slots, entered = hash_slots(len(moves)), np.zeros(len(moves), np.bool_)
    for number, move in enumerate(moves):
        slots[_slot(slots, moves, move.key)] = number
    pause = NONE
    for number, instance in enumerate(instances):
        if instance.pausing and (pause == NONE or instance.estimate < instances[pause].estimate):
            pause = number
    stepped, best = new_list(instances), FAR
    for number, instance in enumerate(instances):
        if instance.estimate <= limit or number == pause:
            cost, step, found = FAR, NONE, slots[_slot(slots, moves, instance.key)]
            if found != NONE:
                cost, step, entered[found] = moves[found].token.cost, moves[found].token.step, True
            stepped.append(_step(instance, cost, step, frame))
            best = min(best, stepped[-1].estimate)
    for number, move in enumerate(moves):
        if not entered[number]:
            instance = _new_instance(move, len(pool), table)
            instance = _step(instance, move.token.cost, move.token.step, frame)
            if instance.estimate <= best + beam or instance.pausing:
                best = min(best, instance.estimate)
                stepped.append(instance)
                pool.append(move.token)
    return stepped, best + beam


@kernel
def _slot(slots: Ints, moves: list[Move], key: int) -> int:
    slot = key & (len(slots) - 1)
    while slots[slot] != NONE and moves[slots[slot]].key != key:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def _step(instance: HmmInstance, cost: float, step: int, frame: Frame) -> HmmInstance:
    """One frame on, at which a token may enter at this cost and step."""
    emissions = emissions_at(frame.costs, instance.classes, 0)
    (a, b, c), steps = advance(instance.costs, instance.steps, cost, step, emissions)
    p, r, within = instance.phone, instance.right, frame.within
    estimate = instance.ahead + min(a + within[0, p, r], b + within[1, p, r], c + within[2, p, r])
    return HmmInstance(*instance[:7], estimate, (a, b, c), steps)


@kernel
def _exits(
    instances: list[HmmInstance], pool: list[Token], frame: Frame, limit: float
) -> list[Token]:
    """The tokens that leave their triphones. A pause goes on in its instance, until the end."""
    arrivals = new_list(pool)
    for instance in instances:
        cost = instance.costs[2]
        estimate = cost + instance.ahead + frame.before[instance.right]
        if estimate < HUGE / 2 and (frame.last if instance.pausing else estimate <= limit):
            token = pool[instance.number]
            arrivals.append(Token(*token[:4], cost, estimate, instance.steps[2], *token[7:]))
    return arrivals
