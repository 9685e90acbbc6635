import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logsumexp

from tbsr.classify.neighbours import Rows, Search, smallest
from tbsr.classify.objective import Criterion, matrix_gradient

RANDOM = np.random.default_rng(0)
ROWS = Rows(RANDOM.normal(size=(90, 4)), np.repeat([0, 1, 2], [50, 37, 3]))
ROOTS = np.eye(4) + 0.2 * RANDOM.normal(size=(3, 4, 4))
MATRICES = ROOTS @ ROOTS.mT


@given(st.integers(1, 3000), st.integers(1, 30), st.integers(2, 10_000))
def test_the_smallest_against_sorting(width, count, levels):
    scores = np.random.default_rng(width).integers(levels, size=(5, width)).astype(np.float32)
    found = smallest(scores, count)
    assert all(len(set(row)) == min(count, width) for row in found.tolist())
    assert (np.sort(np.take_along_axis(scores, found, 1)) == np.sort(scores)[:, :count]).all()


def loss_of(criterion, matrices):
    found = Search(ROWS, matrices).nearest(ROWS.values, 5, np.arange(90))
    return found, criterion.loss(found.distances, ROWS.labels)


@pytest.mark.parametrize("eta", [np.inf, 3.0])
def test_the_loss_is_the_papers_with_each_row_left_out(eta):
    gaps = ROWS.values[:, None] - ROWS.values
    distances = np.sqrt(np.einsum("qrd,rde,qre->qr", gaps, MATRICES[ROWS.labels], gaps))
    np.fill_diagonal(distances, np.inf)
    nearest = np.stack([distances[:, ROWS.labels == c].min(axis=1) for c in range(3)], axis=1)
    correct = ROWS.labels[:, None] == np.arange(3)
    rivals = nearest[~correct].reshape(90, 2)
    rival = rivals.min(axis=1) if eta == np.inf else -logsumexp(-eta * rivals, 1, b=0.5) / eta
    _, loss = loss_of(Criterion(0, 2.0, eta), MATRICES)
    np.testing.assert_allclose(loss.values, expit(2 * (nearest[correct] - rival)))


@pytest.mark.parametrize("criterion", [Criterion(0, 2.0), Criterion(0.3, 4.0, 2.0)])
def test_the_gradient_against_finite_differences(criterion):
    found, loss = loss_of(criterion, MATRICES)
    direction = np.random.default_rng(1).normal(size=MATRICES.shape)
    direction += direction.mT
    up, down = (loss_of(criterion, MATRICES + step * direction)[1] for step in (1e-7, -1e-7))
    slope = np.vdot(matrix_gradient(ROWS.values, ROWS, found, loss.gradient), direction)
    assert slope == pytest.approx((up.values - down.values).sum() / 2e-7, rel=1e-4)
