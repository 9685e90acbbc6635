"""How new speakers' classes lie apart from the model's, beyond what their transforms undo.

A minute of speech shows few classes, and each briefly. So the offsets are a Gaussian process over
the classes, in which a class is like those whose means are near its own.
"""

import numpy as np
from scipy.linalg import solve
from scipy.spatial.distance import cdist

from tbsr.acoustic.gmm import Mixtures, expected_parameters
from tbsr.acoustic.tree import FIRST_SPOKEN
from tbsr.frontend.moments import sums_by_label
from tbsr.runtime.arrays import Floats, Ints

#: The variance of a class's own offset and of the one that it shares, where that of frames is 1.
INDIVIDUAL, SHARED = 0.02, 0.05
#: The squared distance at which sharing has fallen to 1 / e, over the median between classes.
REACH = 0.3
#: A run of n frames in one class says as much as n ** (1 - this) independent ones.
REDUNDANCY = 0.7


def class_offsets(frames: Floats, classes: Ints, mixtures: Mixtures) -> Floats:
    """(classes, D). `classes` has each frame's."""
    precisions, weighted = expected_parameters(frames, classes, mixtures)
    runs = np.cumsum(np.diff(classes, prepend=classes[0]) != 0)
    weights = np.bincount(runs)[runs] ** -REDUNDANCY * (classes >= FIRST_SPOKEN)
    sizes = np.diff(mixtures.offsets)
    sums = sums_by_label((frames - weighted / precisions) * weights[:, None], classes, len(sizes))
    counts = np.bincount(classes, weights, len(sizes))
    seen, means = np.flatnonzero(counts), np.add.reduceat(mixtures.means, mixtures.offsets[:-1])
    means /= sizes[:, None]
    distances = cdist(means, means[seen], "sqeuclidean")
    covariances = SHARED * np.exp(-distances / (REACH * np.median(distances) + 1e-9))
    covariances[seen, np.arange(len(seen))] += INDIVIDUAL
    noisy = covariances[seen] + np.diag(1 / counts[seen])
    offsets = covariances @ solve(noisy, sums[seen] / counts[seen, None], assume_a="pos")
    offsets[:FIRST_SPOKEN] = 0
    return offsets.astype(np.float32)


def shifted(mixtures: Mixtures, offsets: Floats) -> Mixtures:
    return mixtures._replace(means=mixtures.means + offsets.repeat(np.diff(mixtures.offsets), 0))
