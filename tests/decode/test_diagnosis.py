from itertools import product

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from toy_world import WORDS

from tbsr.decode.diagnosis import find_cause, graph_oracle
from tbsr.decode.lattices.lattice import Weights
from tbsr.decode.matching.stretches import Stretches
from tbsr.lang.lexicon import SILENCE
from tbsr.runtime.arrays import offsets_of

WEIGHTS = Weights(4.0, 3.0, 0.5)


def cause_of(world, said, reference, *assignments, spoil=0.0):
    decoder, frames = world.decoder(*assignments), world.say(said, 1000)[0]
    evidence = decoder.evidence(*decoder.match(frames))
    lattice, _ = decoder.search(evidence, WEIGHTS)
    words = [WORDS.index(word) if word in WORDS else None for word in reference]
    return find_cause(decoder, evidence, lattice._replace(hmm=lattice.hmm + spoil), WEIGHTS, words)


def test_each_cause_is_told_from_the_others(world):
    assert cause_of(world, ["cab"], ["zebra"]) == "vocabulary"
    assert cause_of(world, ["cab"], ["dd", "dc"], "select.lattice_beam=0") == "graph"
    assert cause_of(world, ["cab"], ["dd"], "select.guide=none", "graph.beam=1e5") == "model"
    assert cause_of(world, ["cab"], ["cab"]) == "model"
    assert cause_of(world, ["cab"], ["cab"], spoil=2.0) == "search"


@pytest.mark.parametrize("seed", range(10))
def test_the_oracle_error_against_every_path(seed):
    random, words = np.random.default_rng(seed), [[(2, 3), (4,)], [(3,)], [(2,), (4, 2)]]
    present = random.random((5, 5, 2)) < 0.15
    present[np.arange(5), random.choice([SILENCE, 2, 3, 4], 5), 0] = True
    present[-1, :, 1] = False
    starts, phones, extra = np.nonzero(present)
    graph = Stretches(
        offsets_of(present.sum(axis=2).ravel()).astype("i4"), (extra + 1).astype("i2")
    )

    def paths(t):
        if t == 5:
            return [[]]
        arcs = np.flatnonzero(starts == t)
        return [
            [int(phones[arc])] * int(phones[arc] != SILENCE) + rest
            for arc in arcs
            for rest in paths(t + extra[arc] + 1)
        ]

    ways = [list(sum(way, ())) for way in product(*words)]
    least = min(Levenshtein.distance(way, path) for way in ways for path in paths(0))
    assert graph_oracle(graph, 5, words) == (least, 3)
