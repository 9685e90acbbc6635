"""The ways on for a token, through the lexicon tree and the language model.

A token first chooses the phone that will follow the one it waits for, and only then crosses that
one. So both contexts of every phone are known, across words too.
"""

from typing import NamedTuple

import numpy as np

from tbsr.acoustic.tree import BEGINS, ENDS, PLACES
from tbsr.decode.lattices.lattice import Weights
from tbsr.decode.tokenpassing.tokens import NONE, Token, Traceback, identity, mix, new_list
from tbsr.lang.language import SearchNetwork
from tbsr.lang.lexicon import SILENCE
from tbsr.lang.lookahead import ROOT, Memo, look_ahead, recall
from tbsr.lang.ngram import step
from tbsr.lang.prefix_tree import PAUSE, PAUSE_NODE
from tbsr.runtime.arrays import HUGE, Floats, int64, kernel


class Move(NamedTuple):
    token: Token  # as it will be, but for the cost of its triphone and the acoustic look-ahead
    key: int  # equal for the same move at another frame
    right: int  # the phone after the triphone


@kernel
def begin(
    network: SearchNetwork, weights: Weights, memo: Memo, remaining: Floats
) -> tuple[list[Token], Traceback]:
    """A token for each phone that can come first, and the traceback that they start on."""
    tree, ngrams, lookahead, _ = network
    state, tokens = int64(ngrams.start[0]), []
    first = look_ahead(lookahead, tree, ngrams, memo, state, int64(ROOT))
    for node in range(tree.children[0]):
        ahead = weights.lm_weight * memo.answers[first + node] + remaining[tree.phones[node]]
        tokens.append(Token(node, SILENCE, state, PAUSE, 0.0, ahead, 0, NONE, NONE, 0.0))
    traceback = Traceback(
        new_list([(0, 0.0)]), new_list([(NONE, NONE, 0, 0)]), new_list([(0, tokens[0])])
    )
    traceback.nodes.append((0, 0.0))
    traceback.steps.append((NONE, NONE, 0, 0))
    return tokens, traceback


@kernel
def find_moves(
    tokens: list[Token],
    network: SearchNetwork,
    weights: Weights,
    memo: Memo,
    bounds: Floats,
    limit: float,
) -> list[Move]:
    """Each token's choices of a next node: within its word, or the start of one after it.

    ``bounds[phone, right]`` is the acoustic look-ahead if those two come next.
    A move from silence to silence is never pruned.
    """
    tree, ngrams, lookahead, ties = network
    moves = new_list([Move(Token(0, 0, 0, 0, 0.0, 0.0, 0, 0, 0, 0.0), 0, 0)])
    roots, phones = tree.children[0], len(bounds)
    least = np.full(phones, HUGE)
    for phone in range(phones):
        for right in range(phones):
            least[phone] = min(least[phone], bounds[phone, right])
    for token in tokens:
        phone, last = int64(tree.phones[token.node]), tree.endings[token.node, 1]
        for choice in range(tree.endings[token.node, 0], last + 1):
            state, word, cost = token.state, token.word, token.cost
            ngram, ending, parent, first = np.float32(0), NONE, token.node, -1
            low, high = tree.children[token.node], tree.children[token.node + 1]
            place = BEGINS * (token.node < roots and not ties[token.word])
            if choice < last:  # a word ends; the extra last round goes on within the word
                low, high, ending = 0, roots, int64(choice)
                place, parent = place + ENDS * (not ties[tree.words[ending]]), ROOT
                if tree.words[ending] != PAUSE:
                    word = int64(tree.words[ending])
                    ngram, state = step(ngrams, state, word)
                    cost += weights.word_penalty
                    if cost + weights.lm_weight * ngram + least[phone] > limit:
                        continue
            for node in range(low, high):
                right, language = tree.phones[node], 0.0
                if ending != NONE:
                    language = ngram + tree.costs[ending, int(node == PAUSE_NODE)]
                total, room = cost + weights.lm_weight * language, limit - bounds[phone, right]
                pausing = token.node == node == PAUSE_NODE
                if total <= room or pausing:
                    if first < 0:
                        first = recall(memo, state, parent)
                    if first < 0:
                        first = look_ahead(lookahead, tree, ngrams, memo, state, parent)
                    ahead = total + weights.lm_weight * memo.answers[first + node - low]
                    if ahead <= room or pausing:
                        triphone = ((token.left * phones + phone) * phones + right) * PLACES + place
                        way = token.step, triphone, ending, np.float64(language)
                        moved = Token(node, phone, state, word, total, ahead, *way)
                        key = mix(mix(identity(token), choice), node)
                        moves.append(Move(moved, key, int64(right)))
    return moves
