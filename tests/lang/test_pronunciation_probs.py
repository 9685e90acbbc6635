import math
from collections import Counter

import pytest

from tbsr.lang.lexicon import read_lexicon
from tbsr.lang.pronunciation_probs import endings_of


def test_an_alignment_gives_each_words_phones_and_pauses(world):
    expected = Counter(
        (word, world.lexicon.entries[word][0].phones, n == 3)
        for utterance in world.utterances
        for n, word in enumerate(utterance.words)
    )
    assert world.pron_counts == expected


def test_costs_follow_the_counts_where_there_are_any_and_else_the_lexicon(tmp_path):
    lines = ["THE 1.0 a", "THE 0.5 b", "OR 1.0 a b", "OR 0.25 b a", "UM 1.0 SIL a SIL", "TSK 1.0 c"]
    (tmp_path / "lexicon").write_text("\n".join(lines))
    pron_counts = Counter({("THE", (3,), False): 90, ("THE", (2,), True): 8})
    words = ["THE", "OR", "UM", "TSK"]
    endings = endings_of(words, read_lexicon(tmp_path / "lexicon"), pron_counts)
    chances = {
        (words[word], phones): [math.exp(-cost) for cost in costs]
        for phones, word, costs in endings
    }
    assert sum(chances["THE", (3,)]) == pytest.approx(1)
    assert sum(chances["THE", (2,)]) == pytest.approx(9 / 90.5)
    assert (
        chances["THE", (3,)][1] < 0.01 < 0.6 < chances["THE", (2,)][1] / sum(chances["THE", (2,)])
    )
    assert chances["OR", (3, 2)] == pytest.approx([0.25 * 0.91, 0.25 * 0.09])
    assert [key for key in chances if key[0] in ("UM", "TSK")] == [("UM", (2,))]


def test_of_two_homophones_the_commoner_wins_a_tie_whatever_follows(tmp_path):
    (tmp_path / "lexicon").write_text("OH a\nO a")
    pron_counts = Counter({("O", (2,), True): 50, ("OH", (2,), False): 3})
    rare, common = endings_of(["OH", "O"], read_lexicon(tmp_path / "lexicon"), pron_counts)
    assert all(0 < a - b < 0.01 for a, b in zip(rare.costs, common.costs, strict=True))
