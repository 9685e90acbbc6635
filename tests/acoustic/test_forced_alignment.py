from itertools import product

import numpy as np
import pytest
from toy_world import place_of

from tbsr.acoustic.gmm import Mixtures
from tbsr.acoustic.hmm import GmmHmm
from tbsr.acoustic.transcript_graph import pronounce, transcript_graph
from tbsr.acoustic.tree import Tying
from tbsr.acoustic.viterbi import force_align
from tbsr.lang.lexicon import SILENCE, UNKNOWN

PHONES, CLASSES = 5, 40
WORDS = [[(2, 3), (4,)], [(3,)], [(2,), (4, 2), (4, 3)]]


def random_hmm(random):
    """Every triphone has classes of its own choosing, so any slip of context shows."""
    table = random.integers(CLASSES, size=(PHONES, PHONES, PHONES, 4, 3)).astype(np.int16)
    shape = (2 * CLASSES, 3)
    parts = random.normal(size=shape), random.uniform(0.5, 2, shape), random.normal(size=shape[0])
    mixtures = Mixtures(np.arange(0, shape[0] + 1, 2), *(part.astype(np.float32) for part in parts))
    return Tying(table, np.array([0, CLASSES])), mixtures


def emissions(values, mixtures):
    costs = ((values[:, None] - mixtures.means) ** 2 * mixtures.precisions).sum(axis=2)
    a, b = (costs + mixtures.constants).reshape(len(values), CLASSES, 2).transpose(2, 0, 1)
    return np.minimum(a, b) - np.maximum(5.545 - abs(a - b), 0) ** 2 / (4 * 5.545)


def cheapest_by_enumeration(costs, table):
    pause = [(), (SILENCE,)]
    best = np.inf
    for parts in product(pause, *(choices for word in WORDS for choices in (word, pause))):
        phones = [SILENCE, *sum(parts, ()), SILENCE]
        places = [place_of(n, part) for part in parts for n in range(len(part))]
        states = table[phones[:-2], phones[1:-1], phones[2:], places].ravel()
        totals = np.r_[costs[0, states[0]], np.full(len(states) - 1, np.inf)]
        for row in costs[1:]:
            totals = np.minimum(totals, np.r_[np.inf, totals[:-1]]) + row[states]
        best = min(best, totals[-1])
    return best


@pytest.mark.parametrize("seed", range(8))
def test_the_path_is_the_cheapest_of_all_pronunciations_and_pauses(seed):
    random = np.random.default_rng(seed)
    tying, mixtures = random_hmm(random)
    values = random.normal(size=(10 + 4 * seed, 3)).astype(np.float32)
    classes = force_align(values, transcript_graph(WORDS), GmmHmm(tying, mixtures), 1e4).classes(
        tying
    )
    costs = emissions(values, mixtures)
    found = costs[np.arange(len(values)), classes].sum()
    assert found == pytest.approx(cheapest_by_enumeration(costs, tying.table), rel=1e-4)


@pytest.mark.parametrize("frames", [0, 1, 8])
def test_too_few_frames_leave_the_utterance_unaligned(frames):
    hmm = random_hmm(np.random.default_rng(0))
    alignment = force_align(
        np.zeros((frames, 3), np.float32), transcript_graph(WORDS), GmmHmm(*hmm), 1e4
    )
    assert alignment.units.tolist() == [-1] * frames


def test_an_empty_transcript_is_silence():
    hmm = random_hmm(np.random.default_rng(0))
    alignment = force_align(np.zeros((5, 3), np.float32), transcript_graph([]), GmmHmm(*hmm), 1e4)
    assert set(hmm[0].phones_of(alignment.units // 3)) == {SILENCE}


def test_an_unknown_word_is_one_reserved_phone(world):
    assert pronounce(["AB", "zebra"], world.lexicon) == [[(2, 3)], [(UNKNOWN,)]]
