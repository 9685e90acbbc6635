import numpy as np
import pytest
from plain_search import cheapest_sentence, least_cost, plain_splice
from toy_world import PHONES, WORDS

from tbsr.acoustic.scorer import COST_STEP
from tbsr.decode.firstpass.lookahead import BLOCK, HORIZON
from tbsr.decode.firstpass.statepaths import state_runs
from tbsr.decode.firstpass.viterbi import beam_search
from tbsr.decode.lattices.lattice import Weights
from tbsr.decode.tokenpassing.tokens import Beams
from tbsr.lang.lookahead import ROOT, look_ahead, new_memo, recall
from tbsr.lang.ngram import step
from tbsr.lang.prefix_tree import PAUSE, PAUSE_NODE

WEIGHTS = Weights(6.0, -20.0, 1.0)


def random_costs(world, seed, frames):
    return np.random.default_rng(seed).integers(0, 90, (world.tying.classes, frames), np.uint8)


def decode(world, costs, beams, vocabulary="closed"):
    return beam_search(costs, world.tying, world.language_of(vocabulary).network, WEIGHTS, beams)


@pytest.mark.parametrize("vocabulary", ["closed", "open"])
@pytest.mark.parametrize("seed", range(5))
def test_the_pass_finds_the_cheapest_sentence(world, seed, vocabulary):
    frames = 9 + 3 * seed
    costs = random_costs(world, seed, frames)

    def crossings(t, _, classes):
        return [(end, plain_splice(costs, classes, t, end)) for end in range(t + 3, frames + 1)]

    lattice, _ = decode(world, costs, Beams(1e5, 50, 10**6), vocabulary)
    expected = cheapest_sentence(world, frames, crossings, WEIGHTS, vocabulary)
    assert least_cost(lattice, WEIGHTS) == pytest.approx(expected, abs=0.01)


def test_the_look_ahead_lets_a_narrow_beam_find_the_best_path(world):
    frames = world.say(["cab", "bad", "dc"] * 4, 1000)[0]
    assert len(frames) > 2 * (BLOCK + HORIZON)
    costs = world.hmm.state_costs(frames)
    narrow, wide = (decode(world, costs, Beams(beam, 0, 10**6))[0] for beam in (120, 1e5))
    assert least_cost(narrow, WEIGHTS) == pytest.approx(least_cost(wide, WEIGHTS), abs=0.01)


def test_an_arcs_phones_spell_its_word_and_their_runs_add_up_to_its_cost(world):
    costs = random_costs(world, 0, 90)
    lattice, phones = decode(world, costs, Beams(300, 80, 1000))
    runs, names = state_runs(phones, world.tying, costs), world.tying.phones_of(phones.triphones)
    assert len(lattice.words) > 50
    for arc in np.flatnonzero(lattice.targets < len(lattice.times) - 1):
        word, on_arc = lattice.words[arc], runs.arcs == arc
        said = "".join(PHONES[name] for name in names[phones.arcs == arc])
        assert said == ("SIL" if word == PAUSE else WORDS[word])
        frames = np.arange(*lattice.times[[lattice.sources[arc], lattice.targets[arc]]])
        classes = np.repeat(runs.classes[on_arc], (runs.ends - runs.starts)[on_arc])
        assert COST_STEP * costs[classes, frames].sum() == pytest.approx(lattice.hmm[arc], abs=0.01)


def test_the_language_look_ahead_is_a_bound_and_mostly_exact(world):
    tree, ngrams, lookahead, _ = world.language.network
    gaps, memo = [], new_memo(tree)
    parents = np.searchsorted(tree.children, np.arange(len(tree.phones)), side="right") + ROOT
    for state in reversed(range(len(ngrams.backoff_state))):
        words = np.where(tree.words == PAUSE, len(WORDS), tree.words)
        costs = np.array([step(ngrams, state, word)[0] for word in words]) + tree.costs.min(axis=1)
        for node, (first, _, last) in enumerate(tree.endings):
            least = costs.min() if node == PAUSE_NODE else costs[first:last].min()
            memo.given[0] += 5003  # so that the ring wraps, and answers grow stale
            first = look_ahead(lookahead, tree, ngrams, memo, state, parents[node])
            assert recall(memo, state, parents[node]) == first
            gaps.append(
                least - memo.answers[first + node - np.searchsorted(parents, parents[node])]
            )
    assert min(gaps) > -1e-5
    assert np.median(gaps) < 1e-5
