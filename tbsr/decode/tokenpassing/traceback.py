"""From the traceback that a search leaves to a lattice of words and their phones."""

from typing import NamedTuple

import numpy as np

from tbsr.decode.lattices.lattice import Lattice, Weights, keep_arcs, near_best
from tbsr.decode.tokenpassing.tokens import NONE, Token, Traceback
from tbsr.lang.language import SearchNetwork
from tbsr.lang.ngram import step
from tbsr.lang.prefix_tree import PAUSE
from tbsr.runtime.arrays import Floats, Ints, kernel


class TracebackArrays(NamedTuple):
    """A finished traceback, as arrays."""

    times: Ints  # (nodes,)
    steps: Ints  # (steps, 4) as in Traceback.steps
    links: Ints  # (5, arcs) source, target, word, last step and last triphone
    costs: Floats  # (3, arcs) in all; of the language model and of the pronunciation, in nats


class Phones(NamedTuple):
    """The phones on a lattice's arcs, sorted by arc and time. A pause may be several."""

    arcs: Ints
    triphones: Ints
    starts: Ints
    ends: Ints


@kernel
def finish(
    traceback: Traceback, tokens: list[Token], frames: int, network: SearchNetwork, weights: Weights
) -> TracebackArrays:
    """Lead the tokens that reached the last frame to one last node, by the end of the sentence."""
    (nodes, steps, arcs), (tree, ngrams, _, _) = traceback, network
    links = np.full((5, len(arcs) + len(tokens)), NONE, np.int32)
    costs = np.zeros((3, links.shape[1]), np.float32)
    for arc, (target, token) in enumerate(arcs):
        source = steps[token.step][3]
        links[0, arc], links[1, arc], links[2, arc] = source, target, tree.words[token.ending]
        links[3, arc], links[4, arc] = token.step, token.triphone
        costs[0, arc] = token.cost - nodes[source][1]
        costs[2, arc] = tree.costs[token.ending, int(token.node == 0)]
        costs[1, arc] = token.language - costs[2, arc]
    for arc, token in enumerate(tokens, len(arcs)):
        links[0, arc], links[1, arc], links[2, arc] = steps[token.step][3], len(nodes), PAUSE
        costs[1, arc] = step(ngrams, token.state, len(ngrams.unigram) - 1)[0]
        costs[0, arc] = weights.lm_weight * costs[1, arc]
    times, table = np.full(len(nodes) + 1, frames), np.empty((len(steps), 4), np.int32)
    for number, (time, _) in enumerate(nodes):
        times[number] = time
    for number, entry in enumerate(steps):
        table[number, 0], table[number, 1], table[number, 2], table[number, 3] = entry
    return TracebackArrays(times, table, links, costs)


def trace_lattice(
    finished: TracebackArrays, weights: Weights, beam: float
) -> tuple[Lattice, Phones]:
    """The paths within `beam` of the best. Both of an arc's acoustic costs are the search's."""
    (sources, targets, words, steps, triphones), (total, ngram, lexical) = finished[2:]
    acoustic = total - weights.lm_weight * (ngram + lexical)
    acoustic = (acoustic - weights.word_penalty * (words != PAUSE)).astype(np.float32)
    lattice = Lattice(finished.times, sources, targets, words, acoustic, acoustic, ngram, lexical)
    kept = near_best(lattice, weights, beam)
    ends = finished.times[targets[kept]]
    phones = Phones(*_trace(finished.steps, steps[kept], triphones[kept], ends))
    return keep_arcs(lattice, kept), phones


@kernel
def _trace(steps: Ints, lasts: Ints, triphones: Ints, ends: Ints) -> Ints:
    """(4, phones): the fields of Phones, by walking back from the last step of each arc."""
    found = []
    for arc in range(len(lasts) - 1, -1, -1):
        entry, triphone, end = lasts[arc], triphones[arc], ends[arc]
        while triphone != NONE:
            found.append((arc, triphone, steps[entry, 2], end))
            entry, triphone, end = steps[entry, 0], steps[entry, 1], steps[entry, 2]
    table = np.empty((4, len(found)), np.int32)
    for n, phone in enumerate(found[::-1]):
        table[0, n], table[1, n], table[2, n], table[3, n] = phone
    return table
