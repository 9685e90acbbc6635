"""The kernels against plain NumPy, and the learner on words whose models are known."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import norm

from tbsr.analysis.eset.curves import Point, learning_curves
from tbsr.analysis.eset.distances import model_distances
from tbsr.analysis.eset.gpd import (
    Gradient,
    Rule,
    add_loss_gradient,
    add_penalty_gradient,
    gpd_pass,
    token_loss,
)
from tbsr.analysis.eset.hmm import Models, score_token
from tbsr.analysis.eset.likelihood import train_ml
from tbsr.analysis.eset.report import format_summary
from tbsr.analysis.eset.settings import EsetSettings
from tbsr.analysis.eset.tokens import Token, assemble, stretch
from tbsr.errors import TbsrError
from tbsr.frontend.frames import join

SHAPE = WORDS, STATES, FEATURES = 3, 4, 2
RULE = Rule(step_size=0.3, penalty=0.2, eta=4.0, slope=2.0)


def models_of(means, log_sds, floor=-9.0):
    stay = np.linspace(0.2, 0.8, means[..., 0].size).reshape(means.shape[:2])
    floor = np.full(means.shape[2], floor)
    return Models(means, np.exp(-2 * log_sds), log_sds, np.log(stay), np.log1p(-stay), floor)


def random_models(seed):
    random = np.random.default_rng(seed)
    return models_of(random.normal(size=SHAPE), random.normal(0, 0.3, SHAPE))


def random_token(frames, seed=0):
    return np.random.default_rng(seed).normal(size=(frames, FEATURES)).astype(np.float32)


def plain_score(models, word, values):
    """The best of all paths, each tried in turn."""
    means, sds = models.means[word], np.exp(models.log_sds[word])
    results = []
    for cuts in combinations(range(1, len(values)), STATES - 1):
        lengths = np.diff([0, *cuts, len(values)])
        path = np.repeat(np.arange(STATES), lengths)
        densities = norm.logpdf(values, means[path], sds[path]) + np.log(2 * np.pi) / 2
        moves = (lengths - 1) @ models.stay[word] + models.leave[word].sum()
        results.append(((densities.sum() + moves) / values.size, path.tolist()))
    return max(results)


def plain_loss(scores, word, rule):
    rivals = np.delete(scores, word)
    measure = logsumexp(rule.eta * rivals, b=1 / len(rivals)) / rule.eta - scores[word]
    return expit(rule.slope * measure)


def plain_distances(models, i, j):
    """The Euclidean and the KL distance between two words."""
    squares = (models.means[i, :, None] - models.means[j]) ** 2
    v, w = np.exp(2 * models.log_sds[i, :, None]), np.exp(2 * models.log_sds[j])
    euclidean = np.sqrt((2 * squares / (v + w)).sum(axis=2))
    kl = (v / w + w / v - 2 + squares * (1 / v + 1 / w)).sum(axis=2) / 2
    total = np.full((len(kl) + 1, len(kl) + 1, 2), np.inf)
    total[0, 0] = 0
    for a, b in np.ndindex(kl.shape):
        before = np.min([total[a, b], total[a, b + 1], total[a + 1, b]], axis=0)
        total[a + 1, b + 1] = before + np.array([euclidean[a, b], kl[a, b]])
    return total[-1, -1]


def plain_penalty(models, word):
    kls = [plain_distances(models, word, j)[1] for j in range(WORDS) if j != word]
    return RULE.penalty / 2 * np.mean(kls) / (STATES * FEATURES)


def finite_differences(function, models):
    parameters = np.array([models.means, models.log_sds])
    slopes = np.zeros_like(parameters)
    for index in np.ndindex(parameters.shape):
        nudge = np.zeros_like(parameters)
        nudge[index] = 1e-6
        up, down = (function(models_of(*(parameters + sign * nudge))) for sign in (1, -1))
        slopes[index] = (up - down) / 2e-6
    return slopes


def gradient_of(models, values, word, loss=True, penalty=True):
    gradient = Gradient(np.zeros(SHAPE), np.zeros(SHAPE))
    if loss:
        add_loss_gradient(gradient, models, values, word, RULE)
    if penalty:
        add_penalty_gradient(gradient, models, word, model_distances(models).pairings, RULE.penalty)
    return gradient


def one_step(models, values, word):
    frames, pairings = join([values], [len(values)], FEATURES), model_distances(models).pairings
    assert gpd_pass(models, frames, np.array([word]), np.array([0]), pairings, RULE)


@pytest.mark.parametrize("frames", [STATES, STATES + 1, 9])
def test_viterbi_finds_the_best_of_all_paths(frames):
    models, values = random_models(frames), random_token(frames)
    for word, (score, path) in enumerate(zip(*score_token(models, values), strict=True)):
        best, best_path = plain_score(models, word, values)
        assert score == pytest.approx(best)
        assert path.tolist() == best_path


@pytest.mark.parametrize("scores", [[0.1, -0.3, 0.2, 0.0], [-1.0, -1.2], [-900.0, 0.0, -2000.0]])
def test_the_loss_is_the_papers(scores):
    for word in range(len(scores)):
        loss, by_score = token_loss(np.array(scores), word, RULE)
        assert loss == pytest.approx(plain_loss(np.array(scores), word, RULE))
        assert by_score.sum() == pytest.approx(0)


def test_the_distances_are_sums_over_pairs_along_the_cheapest_paths():
    models = random_models(1)
    expected = sum(plain_distances(models, i, j) for i, j in combinations(range(WORDS), 2))
    assert model_distances(models)[:2] == pytest.approx(expected)


def test_for_two_gaussians_of_one_variance_the_distances_are_the_normalised_gap():
    models = models_of(np.array([[[1.0]], [[4.0]]]), np.full((2, 1, 1), np.log(2)))
    assert model_distances(models)[:2] == pytest.approx((1.5, 1.5**2))


@pytest.mark.parametrize("word", range(WORDS))
def test_the_gradients_match_finite_differences(word):
    models, values = random_models(word), random_token(9)
    loss = finite_differences(lambda m: plain_loss(score_token(m, values)[0], word, RULE), models)
    penalty = finite_differences(lambda m: plain_penalty(m, word), models)
    assert min(np.abs(loss).max(), np.abs(penalty).max()) > 0.01
    np.testing.assert_allclose(gradient_of(models, values, word, penalty=False), loss, atol=1e-7)
    np.testing.assert_allclose(gradient_of(models, values, word, loss=False), penalty, atol=1e-7)


def test_a_step_is_in_mean_over_sd_and_in_log_sd_and_stops_at_the_floor():
    start, values = random_models(2), random_token(8)
    start = models_of(start.means, np.maximum(start.log_sds, 0), floor=0.0)
    models, gradient = start.copy(), gradient_of(start, values, 1)
    one_step(models, values, 1)
    means = start.means - RULE.step_size * np.exp(2 * start.log_sds) * gradient.means
    log_sds = start.log_sds - RULE.step_size * gradient.log_sds
    assert log_sds.min() < 0
    for found, expected in zip(models, models_of(means, log_sds.clip(0), 0.0), strict=True):
        np.testing.assert_allclose(found, expected)


def toy_data(spread, each):
    """Three words whose states last 3 frames on average, and the true means."""
    random = np.random.default_rng(0)
    means = 6.0 * np.arange(STATES)[:, None] + random.normal(0, spread, SHAPE)

    def say(word):
        path = np.repeat(np.arange(STATES), random.integers(1, 6, STATES))
        return Token("id", "abc"[word], "speaker", random.normal(means[word, path]))

    train, test = ([say(n % WORDS) for n in range(count * WORDS)] for count in (each, 5))
    return assemble(train, test, STATES), means


def test_maximum_likelihood_recovers_the_models():
    data, means = toy_data(0.5, 150)
    models = train_ml(data.train, WORDS, STATES)
    np.testing.assert_allclose(models.means, means, atol=0.2)
    np.testing.assert_allclose(models.precisions**-0.5, 1, atol=0.15)
    np.testing.assert_allclose(np.exp(models.leave), 1 / 3, atol=0.05)
    np.testing.assert_allclose(np.exp(models.leave) + np.exp(models.stay), 1)


def test_the_models_drift_unless_the_penalty_holds_them(workers):
    settings = EsetSettings(states=STATES, passes=60, step_size=0.1, penalty=0.05)
    plain, held = learning_curves(toy_data(1, 20)[0], settings, workers).values()
    assert plain[0] == held[0]
    assert plain[30].train_rate == plain[60].train_rate == 100
    assert plain[0].smoothed_rate < plain[30].smoothed_rate < plain[60].smoothed_rate < 100
    assert plain[60].kl > 1.1 * plain[30].kl
    assert held[60].kl < 1.02 * held[30].kl
    assert held[60].train_rate > 95


@pytest.mark.parametrize("change", [{"seed": 1}, {"eta": 1}, {"slope": 1}, {"step_size": 0.05}])
def test_a_setting_changes_the_learning_and_not_the_start(workers, change):
    data, base = toy_data(1, 5)[0], {"states": STATES, "passes": 1, "step_size": 0.1}
    one, other = (
        learning_curves(data, EsetSettings(**s), workers)[0] for s in (base, base | change)
    )
    assert one[0].kl == other[0].kl
    assert one[1].kl != other[1].kl


@pytest.mark.parametrize("change", [{"step_size": 1e6}, {"penalty": 1e6}])
def test_divergence_is_an_error_and_not_nan(workers, change):
    with pytest.raises(TbsrError, match=r"diverged.*--step-size"):
        learning_curves(toy_data(1, 5)[0], EsetSettings(states=STATES, **change), workers)


def test_only_short_tokens_are_stretched_and_they_keep_every_frame():
    assert stretch(np.arange(3), 7).tolist() == [0, 0, 1, 1, 1, 2, 2]
    assert stretch(np.arange(5), 4).tolist() == [0, 1, 2, 3, 4]


def test_the_summary_gives_the_last_pass_and_what_followed_the_training_peak():
    curve = [
        Point(train, test, train / 0.15, test / 0.15, smoothed, distance, distance**2)
        for train, test, smoothed, distance in [(9, 8, 60, 1), (15, 12, 80, 2), (15, 9, 90, 3)]
    ]
    summary = format_summary(toy_data(1, 5)[0], EsetSettings(), {0.0: curve})
    assert "15/15 100.00%   9/15  60.00%" in summary
    assert "first peaks at pass 1" in summary
    assert "test -3 tokens, smoothed rate +10.00 points, Euclidean +50.0%, KL +125.0%" in summary
