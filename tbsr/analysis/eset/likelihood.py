"""Maximum-likelihood training of the word models, which MCE starts from."""

import numpy as np

from tbsr.acoustic.gmm_fitting import VARIANCE_FLOOR
from tbsr.analysis.eset.hmm import Models, viterbi
from tbsr.analysis.eset.tokens import WordSet
from tbsr.frontend.moments import sums_by_label
from tbsr.runtime.arrays import Floats, Ints

MOST_ITERATIONS = 30


def train_ml(train: WordSet, words: int, states: int) -> Models:
    """Viterbi training: share each token evenly among the states, then estimate and realign."""
    frames = train.frames
    values = frames.values.astype(np.float64)
    owners = np.repeat(train.labels, frames.lengths)
    tokens = np.bincount(train.labels, minlength=words)
    paths = np.concatenate([np.arange(length) * states // length for length in frames.lengths])
    for _ in range(MOST_ITERATIONS):
        models = _estimate(values, owners * states + paths, tokens, states)
        before = paths.copy()
        for n, word in enumerate(train.labels):
            viterbi(models, word, frames.of(n), paths[frames.rows(n)])
        if np.array_equal(paths, before):
            break
    return models


def _estimate(values: Floats, classes: Ints, tokens: Ints, states: int) -> Models:
    """The models, given each frame's word and state as one number, and each word's tokens."""
    shape = len(tokens), states, values.shape[1]
    counts = np.bincount(classes).reshape(shape[:2])
    means, squares = (
        sums_by_label(power, classes, counts.size).reshape(shape) / counts[..., None]
        for power in (values, values**2)
    )
    floor = VARIANCE_FLOOR * values.var(axis=0) + 1e-8
    variances = np.maximum(squares - means**2, floor)
    # Each token leaves each state once. One more stay and one more exit keep both possible.
    leave = (tokens[:, None] + 1) / (counts + 2)
    log_sds, least = np.log(variances) / 2, np.log(floor) / 2
    return Models(means, 1 / variances, log_sds, np.log1p(-leave), np.log(leave), least)
