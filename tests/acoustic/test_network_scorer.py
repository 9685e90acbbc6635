"""The network's outputs as the costs of tied states."""

import numpy as np
import pytest
from toy_world import PHONES

from tbsr.acoustic.network_scorer import Heads, NetworkScorer, states_of
from tbsr.acoustic.tree import ENDS, FIRST_SPOKEN, POSITIONS, grow_trees
from tbsr.decode.firstpass.viterbi import beam_search
from tbsr.decode.lattices.lattice import Weights, best_words
from tbsr.decode.tokenpassing.tokens import Beams
from tbsr.frontend.projection import Projection

LABELS = 2 * len(PHONES)
OUTPUTS = LABELS * (1 + POSITIONS)


@pytest.fixture(scope="module")
def tying(world):
    return grow_trees(world.frames.values, world.alignment.units, len(PHONES), 40, ends=True)


def test_no_tied_state_has_phones_that_end_words_and_phones_that_do_not(tying):
    ending, going_on = tying.table[..., ENDS::2, :], tying.table[..., ::2, :]
    assert np.intersect1d(ending, going_on).tolist() == [*range(FIRST_SPOKEN)]


def test_each_tied_state_gets_the_output_that_its_frames_are_trained_toward(tying):
    states = states_of(np.arange(tying.table.size), len(PHONES))
    identity = Heads(np.eye(OUTPUTS), np.zeros(OUTPUTS), np.zeros(LABELS * POSITIONS))
    logits = 30 * np.eye(OUTPUTS, dtype=np.float32)[LABELS:]
    logits[:, 0] = -30
    logits[np.arange(len(logits)), np.arange(len(logits)) // POSITIONS] = 30
    costs = NetworkScorer(tying, identity).state_costs(logits)
    assert not costs[tying.table.ravel(), states].any()
    assert ((costs[:, np.unique(states)] == 0).sum(axis=1) == 1).all()


@pytest.mark.parametrize("sentence", [["a", "dd", "ab"], ["bad", "dc"], ["cab", "a", "a"]])
def test_spikes_between_blanks_are_recognised_with_their_word_breaks(world, tying, sentence):
    labels = [2 * PHONES.index(p) + (n == len(w) - 1) for w in sentence for n, p in enumerate(w)]
    frames = np.array([[0, 0, label, label, 0, 0] for label in [0, *labels, 0]]).ravel()
    heads = Heads(12 * np.eye(LABELS, OUTPUTS), np.zeros(OUTPUTS), np.zeros(LABELS * POSITIONS))
    costs = NetworkScorer(tying, heads).state_costs(np.eye(LABELS)[frames])
    weights = Weights(8.0, 0.0, 1.0)
    lattice, _ = beam_search(costs, tying, world.language.network, weights, Beams(500.0, 0.0, 99))
    assert list(best_words(lattice, weights, world.language.words)) == sentence


def test_heads_give_the_same_logits_after_a_projection():
    random = np.random.default_rng(0)
    frames, matrix, shift = (random.normal(size=shape) for shape in [(9, 5), (5, 5), 5])
    heads = Heads(random.normal(size=(5, 8)), random.normal(size=8), np.zeros(6))
    projection = Projection(np.array([0]), matrix, shift)
    moved = heads.after(projection)
    np.testing.assert_allclose(
        projection.apply(frames) @ moved.matrix + moved.bias, frames @ heads.matrix + heads.bias
    )
