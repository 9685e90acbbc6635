"""The ways on for a token, through the lexicon tree and the language model.

A token first chooses the phone that will follow the one it waits for, and only then crosses that
one. So both contexts of every phone are known, across words too.
"""

from typing import NamedTuple

import numpy as np

from tbsr.align.tree import BEGINS, ENDS, PLACES
from tbsr.arrays import Floats, int64, kernel
from tbsr.decode.lattice import Weights
from tbsr.decode.tokens import NONE, Token, Trail, identity, mix
from tbsr.lang.language import Network
from tbsr.lang.lexicon import SILENCE
from tbsr.lang.lookahead import Memo, look_ahead, memo_slot
from tbsr.lang.ngram import step
from tbsr.lang.prefix_tree import PAUSE, PAUSE_NODE


class Move(NamedTuple):
    token: Token  # as it will be, but for the cost of its triphone and of the sound after that
    key: int  # equal for the same move at another frame
    right: int  # the phone after the triphone


@kernel
def begin(network: Network, weights: Weights, futures: Floats) -> tuple[list[Token], Trail]:
    """A token for each phone that can come first, and the trail that they start on."""
    tree, ngrams, lookahead = network
    state, tokens = int64(ngrams.start[0]), []
    for node in range(tree.children[0]):
        ahead = weights.lm_weight * look_ahead(lookahead, tree, ngrams, state, node)
        ahead += futures[tree.phones[node]]
        tokens.append(Token(node, SILENCE, state, PAUSE, 0.0, ahead, 0, NONE, NONE, 0.0))
    return tokens, Trail([(0, 0.0)], [(NONE, NONE, 0, 0)], [(0, tokens[0])][:0])


@kernel
def find_moves(
    tokens: list[Token],
    network: Network,
    weights: Weights,
    memo: Memo,
    bounds: Floats,
    limit: float,
) -> list[Move]:
    """Each token's choices of a next node: within its word, or the start of one after it.

    ``bounds[phone, right]`` is the least that the sound can still cost if those two come next.
    A move from silence to silence is never pruned.
    """
    (tree, ngrams, lookahead), (questions, answers) = network, memo
    moves = [Move(token, 0, 0) for token in tokens[:0]]
    roots, phones = tree.children[0], len(bounds)
    for token in tokens:
        phone, last = int64(tree.phones[token.node]), tree.endings[token.node, 1]
        for own in range(tree.endings[token.node, 0], last + 1):
            state, word, cost = token.state, token.word, token.cost
            ngram, ending = np.float32(0), NONE
            low, high = tree.children[token.node], tree.children[token.node + 1]
            place = BEGINS * (token.node < roots)
            if own < last:  # a word ends; the extra last round goes on within the word
                low, high, place, ending = 0, roots, place + ENDS, int64(own)
                if tree.words[ending] != PAUSE:
                    word = int64(tree.words[ending])
                    ngram, state = step(ngrams, state, word)
                    cost += weights.word_penalty
            for node in range(low, high):
                right, language = tree.phones[node], 0.0
                if ending != NONE:
                    language = ngram + tree.costs[ending, int(node == PAUSE_NODE)]
                total, room = cost + weights.lm_weight * language, limit - bounds[phone, right]
                pausing = token.node == node == PAUSE_NODE
                if total <= room or pausing:
                    question, slot = memo_slot(state, node)
                    if questions[slot] != question:
                        answers[slot] = look_ahead(lookahead, tree, ngrams, state, node)
                        questions[slot] = question
                    ahead = total + weights.lm_weight * answers[slot]
                    if ahead <= room or pausing:
                        triphone = ((token.left * phones + phone) * phones + right) * PLACES + place
                        way = token.step, triphone, ending, np.float64(language)
                        moved = Token(node, phone, state, word, total, ahead, *way)
                        key = mix(mix(identity(token), own), node)
                        moves.append(Move(moved, key, int64(right)))
    return moves
