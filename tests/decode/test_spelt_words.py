"""Words out of lattices of letters."""

import numpy as np
import pytest
from plain_search import all_paths, random_lattice

from tbsr.decode.lattices import spelt_words
from tbsr.decode.lattices.alternatives import Alternatives, timed_words
from tbsr.decode.lattices.lattice import Lattice, Weights, arc_costs, best_words
from tbsr.lang.prefix_tree import PAUSE
from tbsr.lang.ties import TIE, joined

WEIGHTS = Weights(5.0, 7.0, 0.3)
TOKENS = [f"n{TIE}", "g", "ng"]


def letter_lattice(seed):
    """No pause comes before the last letter, which ends a word."""
    lattice = random_lattice(seed)
    words = np.where(lattice.targets == 6, lattice.words.clip(1), lattice.words.clip(0))
    return Alternatives(lattice._replace(words=np.r_[words[:-1], PAUSE]), WEIGHTS, TOKENS)


def costs_by_sentence(lattice, weights, spellings):
    costs, found = arc_costs(lattice, weights), {}
    for path in all_paths(lattice):
        words = tuple(joined([spellings[word] for word in lattice.words[path[:-1]]]))
        found[words] = min(found.get(words, np.inf), costs[path].sum())
    return found


@pytest.mark.parametrize("seed", range(4))
def test_a_lattice_of_words_has_the_letters_sentences_at_their_costs(seed, monkeypatch):
    letters = letter_lattice(seed)
    monkeypatch.setattr(spelt_words, "WORDS_A_NODE", 1000)
    words = spelt_words.word_lattice(*letters)
    assert not any(TIE in word for word in words[1])
    assert costs_by_sentence(words[0], WEIGHTS, words[1]) == pytest.approx(
        costs_by_sentence(*letters), abs=0.01
    )
    monkeypatch.setattr(spelt_words, "WORDS_A_NODE", 1)
    lattice, spellings = spelt_words.word_lattice(*letters)
    assert [*costs_by_sentence(lattice, WEIGHTS, spellings)] == [(*best_words(*letters),)]


@pytest.mark.parametrize("seed", range(4))
def test_an_n_best_list_has_each_sentence_once_however_it_is_spelt(seed):
    letters = letter_lattice(seed)
    costs = costs_by_sentence(*letters)
    assert [tuple(words) for words, _ in letters.n_best(1000)] == sorted(costs, key=costs.get)


def test_a_word_spans_its_letters_and_its_confidence_is_that_of_the_whole_word():
    links = np.array([[0, 1, 1, 2], [1, 2, 2, 3], [0, 1, 2, PAUSE]], np.int32)
    lattice = Lattice(np.array([0, 10, 30, 30]), *links, *np.zeros((4, 4), np.float32))
    assert timed_words(lattice, WEIGHTS, TOKENS) == [("ng", 0.0, 0.3, pytest.approx(0.5))]
