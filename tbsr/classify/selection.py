"""The paper's automatic threshold: pairs of features join a matrix while they lower the loss."""

import numpy as np

from tbsr.classify.neighbours import Neighbours, Rows
from tbsr.classify.objective import Criterion
from tbsr.metric.sparse import ranked_pairs
from tbsr.runtime.arrays import HUGE, Bools, Floats, Ints

#: A pair that is correlated so strongly gets a weight without a trial.
SUFFICIENT = 0.7
#: The weights that a pair is tried at, as shares of the diagonal's.
TRIALS = (-0.2, 0.2)
#: A class's selection ends when so many pairs in a row have failed.
PATIENCE = 10


def sufficient_pairs(covariances: Floats, most: int) -> Bools:
    """The mask to start from."""
    mask = np.tile(np.eye(covariances.shape[1], dtype=bool), (len(covariances), 1, 1))
    for chosen, covariance in zip(mask, covariances, strict=True):
        first, second = ranked_pairs(covariance, SUFFICIENT)[:most].T
        chosen[first, second] = chosen[second, first] = True
    return mask


def clearly_lower(losses: Floats, others: Floats) -> bool:
    """Whether the first is lower over the same queries, by two standard errors."""
    gains = others - losses
    return bool(gains.mean() > 2 * gains.std() / np.sqrt(len(gains)))


def helpful_pairs(
    mask: Bools,
    matrices: Floats,
    covariances: Floats,
    rows: Rows,
    queries: Ints,
    found: Neighbours,
    criterion: Criterion,
    most: int,
) -> Bools:
    """The mask, grown in order of correlation to at most `most` pairs a class.

    A weight w on the pair (i, j) adds ``2 w (x_i - y_i) (x_j - y_j)`` to a squared distance. Any
    weight lowers the loss a little, so a pair joins only if the fall is clear.
    """
    mask, distances = mask.copy(), found.distances.copy()
    points, labels = rows.only(queries)
    losses = criterion.loss(distances, labels).values
    for label, (chosen, covariance) in enumerate(zip(mask, covariances, strict=True)):
        room, failures = most - np.triu(chosen, 1).sum(), 0
        scales = np.sqrt(np.diagonal(matrices[label]))
        for i, j in ranked_pairs(covariance, 0):
            if room <= 0 or failures == PATIENCE:
                break
            if chosen[i, j]:
                continue
            gaps = [points[:, d, None] - rows.values[found.rows[:, label], d] for d in (i, j)]
            change = 2 * scales[i] * scales[j] * gaps[0] * gaps[1]
            before, failures = distances[:, label].copy(), failures + 1
            for weight in TRIALS:
                squares = np.where(before < HUGE, before, 0) ** 2 + weight * change
                distances[:, label] = np.where(before < HUGE, np.sqrt(squares.clip(0)), HUGE)
                tried = criterion.loss(distances, labels).values
                if clearly_lower(tried, losses):
                    chosen[i, j] = chosen[j, i] = True
                    losses, room, failures = tried, room - 1, 0
                    break
            else:
                distances[:, label] = before
    return mask
