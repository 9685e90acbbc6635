import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_wine, make_blobs
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import check_estimator

from tbsr import MCEClassifier
from tbsr.metric.sparse import blocks

WINE = load_wine(return_X_y=True)
DISTANCES = ["euclidean", "mahalanobis", "class-mahalanobis"]
DISTANCES += ["mce-diagonal", "mce-sparse", "mce-full"]


def crossed(rows, seed, correlation=0.9, noise=6):
    """Two classes that differ only in the sign of the correlation of features 0 and 1."""
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(rows, 2 + noise)), np.arange(rows) % 2
    X[:, 1] = correlation * (2 * y - 1) * X[:, 0] + np.sqrt(1 - correlation**2) * X[:, 1]
    return X, y


def plain_distances(model, queries, X, y):
    gaps = model.project(queries)[:, None] - model.project(X)
    return np.sqrt(np.einsum("qrd,rde,qre->qr", gaps, model.matrices_[y], gaps))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("changes", [{}, {"n_neighbors": 1, "threshold": "auto"}], ids=str)
def test_scikit_learns_checks(changes):
    check_estimator(MCEClassifier(max_iter=9, **changes))


def test_it_works_in_a_pipeline_and_a_grid_search():
    grid = {"mceclassifier__distance": ["euclidean", "mce-full"]}
    search = GridSearchCV(make_pipeline(MinMaxScaler(), MCEClassifier()), grid, cv=2)
    assert search.fit(*crossed(400, 0)).best_params_ == {"mceclassifier__distance": "mce-full"}


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("decorrelation", ["auto", "lda", "pca", None])
def test_neighbours_are_the_nearest_by_the_learnt_matrices(distance, decorrelation):
    (X, y), queries = WINE, WINE[0][::9] * 1.01
    model = MCEClassifier(1, distance=distance, decorrelation=decorrelation, max_iter=6).fit(X, y)
    plain = plain_distances(model, queries, X, y)[:, model.support_]
    distances, rows = model.kneighbors(queries, 70)
    np.testing.assert_allclose(distances, np.sort(plain)[:, :70], rtol=1e-6)
    np.testing.assert_array_equal(rows[:, :5], model.support_[np.argsort(plain)[:, :5]])
    np.testing.assert_array_equal(model.predict(queries), y[rows[:, 0]])
    assert np.linalg.eigvalsh(model.matrices_).min() > 0


def test_untrained_distances_are_the_textbook_ones():
    (X, y), queries = WINE, WINE[0][::9] * 1.01
    plain = {"standardize": False, "shrinkage": 0, "n_neighbors": 1}
    found = MCEClassifier(distance="euclidean", **plain).fit(X, y).kneighbors(queries, 3)
    np.testing.assert_allclose(found, KNeighborsClassifier(3).fit(X, y).kneighbors(queries))
    model = MCEClassifier(distance="mahalanobis", **plain).fit(X, y)
    expected = cdist(queries, X, "mahalanobis", VI=np.linalg.inv(np.cov(X.T, bias=True)))
    np.testing.assert_allclose(model.kneighbors(queries)[0][:, 0], expected.min(axis=1), rtol=1e-2)
    model = MCEClassifier(distance="class-mahalanobis", **plain).fit(X, y)
    covariance = np.cov(X[y == 2].T, bias=True)
    np.testing.assert_allclose(np.linalg.inv(model.matrices_[2]), covariance, atol=1e-4)


def test_of_equally_near_rows_the_first_wins_whatever_its_class():
    random = np.random.default_rng(0)
    X, y = random.integers(5, size=(700, 4)), random.integers(3, size=500)
    model = MCEClassifier(1, distance="euclidean", standardize=False).fit(X[:500], y)
    np.testing.assert_array_equal(model.predict(X), y[cdist(X, X[:500]).argmin(axis=1)])


def test_a_weight_on_a_pair_finds_what_a_diagonal_cannot():
    train, test = crossed(600, 0, noise=12), crossed(2000, 1, noise=12)
    diagonal, sparse = (
        MCEClassifier(distance=distance, decorrelation=None, alpha=30).fit(*train)
        for distance in ("mce-diagonal", "mce-sparse")
    )
    assert np.argwhere(np.triu(sparse.matrices_, 1))[:, 1:].tolist() == [[0, 1], [0, 1]]
    assert sparse.matrices_[0, 0, 1] > 0 > sparse.matrices_[1, 0, 1]
    assert diagonal.density_ == 1 / 14
    assert sparse.score(*test) > diagonal.score(*test) > 0.6


@pytest.mark.parametrize("most", [0, 1, 4])
def test_automatic_selection_takes_the_helpful_pair_and_stops_at_n_max(most):
    model = MCEClassifier(threshold="auto", n_max=most, decorrelation=None)
    pairs = np.triu(model.fit(*crossed(2000, 0, correlation=0.6)).matrices_, 1) != 0
    assert pairs[:, 0, 1].tolist() == [most > 0] * 2
    assert pairs.sum(axis=(1, 2)).max() <= min(most, 3)


def test_blocks_are_capped():
    free, capped = (
        MCEClassifier(threshold=0.1, max_block=cap, max_iter=6).fit(*WINE) for cap in (None, 3)
    )
    largest = [
        max(len(b) for matrix in m.matrices_ for b in blocks(matrix != 0)) for m in (free, capped)
    ]
    assert largest[0] > largest[1] == 3


@pytest.mark.parametrize("changes", [{}, {"eta": 5.0}, {"temperature": 0, "n_neighbors": 1}])
def test_the_learning_curve_shows_the_loss_fall_as_the_metric_moves(changes):
    X, y = make_blobs(900, 3, centers=4, cluster_std=2.5, random_state=0)
    X = np.hstack([X, np.random.default_rng(0).normal(size=(900, 12))])
    curve = MCEClassifier(**changes).fit(X, y).learning_curve_
    assert curve["step"].tolist() == list(range(49))
    assert curve["distance"][0] < 1e-6 < curve["distance"][5] < curve["distance"][-1]
    assert curve["loss"][-11:-1].mean() < 0.8 * curve["loss"][0]
    assert curve["training_error"][-11:-1].mean() < curve["training_error"][0]
    assert np.isfinite(curve["held_out_error"][:33:4]).all()


def test_held_out_rows_show_that_nothing_is_learnt_from_noise():
    X, y = np.random.default_rng(0).normal(size=(400, 30)), np.arange(400) % 2
    curve = MCEClassifier(alpha=0, validation_fraction=0.4).fit(X, y).learning_curve_
    assert curve["training_error"][32] < 0.2 < 0.4 < curve["held_out_error"][32]


def test_probabilities_are_calibrated():
    model, (X, y) = MCEClassifier().fit(*crossed(3000, 0, noise=2)), crossed(6000, 1, noise=2)
    chances = model.predict_proba(X)
    right = chances.argmax(axis=1) == y
    for low, high in ((0.5, 0.8), (0.8, 1)):
        chosen = (low < chances.max(axis=1)) & (chances.max(axis=1) <= high)
        assert right[chosen].mean() == pytest.approx(chances.max(axis=1)[chosen].mean(), abs=0.06)


def test_a_class_that_is_flat_in_one_feature_leaves_probabilities_sharp():
    X, y = WINE[0].copy(), WINE[1]
    X[y == 0, 3] = 17
    model = MCEClassifier(distance="class-mahalanobis", shrinkage=0).fit(X, y)
    assert model.predict_proba(X).max(axis=1).mean() > 0.9


def test_editing_drops_mislabelled_rows():
    X, y = make_blobs(300, centers=[[0, 0], [9, 9]], random_state=0)
    y[:6] = 1 - y[:6]
    assert MCEClassifier(1).fit(X, y).support_.tolist() == list(range(6, 300))
    assert len(MCEClassifier(1, edit=False).fit(X, y).support_) == 300


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("neighbours", [1, 24, 1000])
@pytest.mark.parametrize("distance", DISTANCES)
def test_a_class_of_one_a_constant_feature_and_twin_rows(distance, neighbours):
    X, y = make_blobs(60, centers=[[0, 0], [9, 9]], random_state=0)
    X, y = np.vstack([X, X[:9], [[-20, 30]]]), np.array([*y, *y[:9], 2])
    X = np.column_stack([X, np.full(70, 0.1)])
    model = MCEClassifier(neighbours, distance=distance, max_iter=9).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), y)
    np.testing.assert_allclose(
        model.predict_proba(X + np.array([0, 0, 99])), model.predict_proba(X)
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("neighbours", [1, 24])
@pytest.mark.parametrize(
    "X", [np.ones((6, 2)), np.eye(6), np.eye(6, 3000)], ids=["same", "6", "wide"]
)
@pytest.mark.parametrize("y", [[0, 0, 0, 1, 1, 1], list("abcdef")], ids=["two", "six"])
def test_degenerate_tables_give_probabilities(X, y, neighbours):
    chances = MCEClassifier(neighbours, max_iter=6).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(chances.sum(axis=1), 1)


def test_long_tails_are_tamed():
    (X, y), (queries, truth) = crossed(400, 0, noise=1), crossed(1000, 1, noise=1)
    raw, tamed = (MCEClassifier(unskew=unskew).fit(9**X, y) for unskew in (False, True))
    assert tamed.scaling_.skewed.tolist() == [0, 1, 2]
    assert tamed.score(9**queries, truth) > raw.score(9**queries, truth)


def test_the_units_of_the_features_do_not_matter():
    (X, y), units = WINE, 10.0 ** np.linspace(-9, 9, 13)
    plain, scaled = (
        MCEClassifier().fit(rows, y).predict_proba(rows) for rows in (X, (X + 50) * units)
    )
    np.testing.assert_allclose(plain, scaled, atol=0.02)


def test_memory_grows_with_the_rows_and_not_their_square():
    X, y = crossed(12_000, 0, noise=2)
    tracemalloc.start()
    MCEClassifier(1, max_iter=3).fit(X, y).predict(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(X) ** 2 / 2


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"n_neighbors": 0}, "n_neighbors must be a whole number from 1 up"),
        ({"distance": "cosine"}, "distance must be 'euclidean' or"),
        ({"threshold": float("nan")}, "threshold must be 'auto' or a number from 0 to 1"),
        ({"distance": "euclidean", "n_components": 2}, "n_components needs a decorrelation"),
    ],
)
def test_a_bad_parameter_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        MCEClassifier(**changes).fit(*WINE)


def test_matrices_too_large_for_memory_are_refused():
    with pytest.raises(ValueError, match="lower n_components"):
        MCEClassifier(decorrelation=None).fit(np.eye(4, 50_000), [0, 0, 1, 1])
