import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

from tbsr.acoustic.gmm import mixture_costs, powers
from tbsr.acoustic.gmm_fitting import _em_step, fit_mixtures
from tbsr.acoustic.transcript_graph import pronounce
from tbsr.acoustic.tree import grow_trees
from tbsr.settings.sections import AlignSettings
from tbsr.train.viterbi import Trainer, scaled_states


def trainer_for(world, workers, fit, frames=None):
    transcripts = [pronounce(u.words, world.lexicon) for u in world.utterances]
    return Trainer(frames or world.frames, transcripts, fit, 6, AlignSettings(), workers)


def test_a_flat_start_finds_the_true_word_boundaries(world, workers):
    trainer = trainer_for(world, workers, np.ones(160, bool))
    _, alignment = trainer.train_triphones(trainer.flat_start(), 2)
    assert (alignment.words == world.alignment.words).mean() > 0.9


def test_held_out_speech_is_aligned_but_leaves_no_trace_in_the_hmm(world, workers):
    fit = np.arange(160) < 120
    changed = world.frames._replace(values=world.frames.values.copy())
    changed.values[world.frames.offsets[120] :] += 0.5
    hmms = []
    for frames in (world.frames, changed):
        trainer = trainer_for(world, workers, fit, frames)
        tying, alignment = trainer.train_triphones(trainer.flat_start(), 1)
        assert (alignment.units >= 0).all()
        hmms.append(trainer.estimate(tying, trainer.visible(alignment), 2))
    np.testing.assert_equal(*((hmm.tying, hmm.mixtures) for hmm in hmms))


def test_a_tree_splits_on_the_context_that_matters_and_generalises():
    random = np.random.default_rng(0)
    left, right = random.integers(2, 6, (2, 4000))
    seen = (left != 5) | (right != 5)
    units = np.ravel_multi_index((left, 2, right, 0, 0), (6, 6, 6, 4, 3))[seen]
    values = (random.normal(size=(4000, 2)) + 5 * (left == 5)[:, None])[seen].astype(np.float32)
    classes = grow_trees(values, units, phones=6, leaves=16).table[2:, 2, 2:, 0, 0]
    assert (classes == classes[:, :1]).all()
    assert classes[0, 0] == classes[1, 0] == classes[2, 0] != classes[3, 3]


@pytest.mark.parametrize("places", [True, False])
def test_a_tree_may_split_on_the_place_in_the_word(places):
    random = np.random.default_rng(0)
    place = random.integers(4, size=4000)
    units = np.ravel_multi_index((3, 2, 3, place, 0), (6, 6, 6, 4, 3))
    values = (random.normal(size=(4000, 2)) + 5 * (place % 2)[:, None]).astype(np.float32)
    a, b, c, d = grow_trees(values, units, 6, 16, places).table[3, 2, 3, :, 0]
    assert (a == c, b == d, a != b) == (True, True, places)


def test_state_costs_against_the_sum_of_the_densities(world):
    mixtures, values = world.hmm.mixtures, world.frames.of(0)
    each = ((values[:, None] - mixtures.means) ** 2 * mixtures.precisions).sum(
        2
    ) + mixtures.constants
    exact = [
        -2 * logsumexp(mixture / -2, axis=1) for mixture in np.hsplit(each, mixtures.offsets[1:-1])
    ]
    found = mixture_costs(mixtures.keys(), mixtures.offsets, powers(values))
    assert np.diff(mixtures.offsets).max() > 2
    np.testing.assert_allclose(found, exact, atol=0.4)


@pytest.mark.parametrize("seed", range(5))
def test_a_step_of_em_against_its_formulas(seed):
    random = np.random.default_rng(seed)
    values, means = (random.normal(size=(n, 5)).astype(np.float32) for n in (400, 3))
    variances = random.uniform(0.7, 2, (3, 5)).astype(np.float32)
    weights, floor = np.float32([0.5, 0.3, 0.2]), np.full(5, 0.7, np.float32)
    densities = norm.logpdf(values[:, None], means, np.sqrt(variances)).sum(axis=2)
    shares = softmax(densities + np.log(weights), axis=1)
    first, second = (
        shares.T @ power / shares.sum(axis=0)[:, None] for power in (values, values**2)
    )
    _em_step(powers(values).T.copy(), floor, weights, means, variances)
    np.testing.assert_allclose(weights, shares.mean(axis=0), atol=0.002)
    np.testing.assert_allclose(means, first, atol=0.005)
    np.testing.assert_allclose(variances, np.maximum(second - first**2, floor), atol=0.005)


def test_mixtures_do_not_depend_on_where_their_arrays_lie(workers):
    random = np.random.default_rng(0)
    values, states = random.normal(size=(100_000, 40)), random.integers(200, size=100_000)
    first, *others = (fit_mixtures(np.float32(values), states, 200, 4, workers) for _ in range(4))
    np.testing.assert_equal(others, [first] * 3)


def test_a_mixture_finds_its_clusters(workers):
    random = np.random.default_rng(0)
    values = (random.normal(size=(4000, 1)) + random.choice([-6, 6], (4000, 1))).astype(np.float32)
    mixtures = fit_mixtures(values, np.zeros(4000, int), 1, 4, workers)
    assert len(mixtures.means) == 4
    heaviest = mixtures.means[np.argsort(mixtures.constants)[:2], 0]
    assert sorted(heaviest) == pytest.approx([-6, 6], abs=0.2)


def test_ten_hours_get_about_two_thousand_states():
    assert scaled_states(3_800_000) == pytest.approx(2000, rel=0.05)
