import numpy as np
import pytest

from tbsr.metric.loss import mce_loss
from tbsr.metric.optimiser import Adam
from tbsr.metric.sparse import blocks, correlated_pairs, mahalanobis

#: Features 0-1 and 1-2 are correlated, the first pair negatively; 3 stands alone.
CHAIN = np.array([[[1, -0.5, 0.1, 0], [-0.5, 1, 0.4, 0], [0.1, 0.4, 1, 0.2], [0, 0, 0.2, 1]]])
COVARIANCES = CHAIN * np.outer([1, 2, 30, 0.1], [1, 2, 30, 0.1])


def test_pairs_follow_the_absolute_correlation():
    mask = correlated_pairs(COVARIANCES, 0.3)[0]
    assert np.argwhere(np.triu(mask, 1)).tolist() == [[0, 1], [1, 2]]
    assert blocks(mask) == [[0, 1, 2], [3]]


@pytest.mark.parametrize("threshold", [0.05, 0.3, 0.45, np.inf])
def test_the_start_is_the_inverse_covariance_of_each_block(threshold):
    mask = correlated_pairs(COVARIANCES, threshold, "blocks")
    matrices = mahalanobis(COVARIANCES, mask).matrices()
    np.testing.assert_allclose(matrices, np.linalg.inv(COVARIANCES * mask), atol=1e-9)


def test_no_step_breaks_definiteness_or_sparsity():
    random = np.random.default_rng(0)
    points = random.normal(size=(40, 30, 8))
    covariances = points.mT @ points / 30
    metric = mahalanobis(covariances, correlated_pairs(covariances, 0.15))
    for _ in range(10):
        step = random.normal(0, 0.5, metric.parameters.shape)
        metric = metric.moved(step + step.mT)
        np.testing.assert_array_equal(metric.matrices() != 0, metric.mask)
        assert np.isfinite(np.linalg.cholesky(metric.matrices())).all()


def test_the_loss_rises_with_own_minus_the_nearest_rival():
    distances = np.array([[[3, 9], [5, 1e30]], [[7, 1e30], [6, 4]]])
    values = mce_loss(distances, np.array([0.5, 2]), temperature=0).values
    assert values == pytest.approx(1 / (1 + np.exp([0.5 * 2, -2 * 3])))


def test_adam_finds_the_bottom_of_a_bowl():
    optimiser, point = Adam(0.05), np.zeros(2)
    for _ in range(400):
        point += optimiser(np.array([1, 9]) * (point - [2, -1]))
    assert point == pytest.approx([2, -1], abs=1e-3)
