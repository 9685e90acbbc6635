import numpy as np

from tbsr.frontend.frames import Frames
from tbsr.frontend.moments import Moments, class_moments
from tbsr.frontend.projection import fit_lda, fit_mllt


def test_lda_finds_the_classes_in_a_wide_stream_with_no_splicing(workers):
    random = np.random.default_rng(0)
    labels = random.integers(0, 3, 6000)
    values = random.normal(size=(6000, 200)) * np.linspace(1, 20, 200)
    values[:, :2] += np.array([[0, 0], [10, 0], [0, 10]])[labels]
    values = (values @ np.linalg.qr(random.normal(size=(200, 200)))[0]).astype(np.float32)
    values[::10], labels[::10] = 1e4, -1

    projection = fit_lda(Frames(values, np.arange(0, 6001, 100)), labels, 0, 2, workers)

    moments = class_moments(projection.apply(values), labels, 3, smoothing=0)
    np.testing.assert_allclose(moments.covariances.mean(axis=0), np.eye(2), atol=0.05)
    assert np.linalg.norm(moments.means - np.roll(moments.means, 1, axis=0), axis=1).min() > 9


def test_mllt_undoes_a_shared_mixing():
    random = np.random.default_rng(0)
    mixing = random.normal(size=(4, 4))
    covariances = mixing.T @ (np.eye(4) * random.uniform(0.2, 5, (30, 1, 4))) @ mixing
    transform = fit_mllt(Moments(np.full(30, 100), np.zeros((30, 4)), covariances))
    after = transform.T @ covariances @ transform
    np.testing.assert_allclose(after * (1 - np.eye(4)), 0, atol=0.01)
    np.testing.assert_allclose(after.mean(axis=0), np.eye(4), atol=0.01)


def test_an_unseen_class_has_the_shared_covariance():
    values = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32)
    moments = class_moments(values, np.zeros(50, int), 2, smoothing=50)
    np.testing.assert_allclose(moments.covariances[0], (np.cov(values.T, ddof=0) + np.eye(3)) / 2)
    np.testing.assert_allclose(moments.covariances[1], np.eye(3))
