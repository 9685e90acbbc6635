from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.lang.kneser_ney import estimate
from tbsr.lang.ngram import compile_sections, step, with_more_words

WORDS = list("abcd")
SENTENCES = st.lists(st.lists(st.integers(0, 2), max_size=9), min_size=1, max_size=30)


def model_of(sentences, order, words=WORDS):
    tokens = np.array([word for sentence in sentences for word in sentence], int)
    return estimate(words, tokens, np.array([*map(len, sentences)]), order)


def cost_of(ngrams, words):
    total, state = 0.0, ngrams.start[0]
    for word in (*words, len(ngrams.unigram) - 1):
        cost, state = step(ngrams, state, word)
        total += cost
    return total


@given(SENTENCES, st.integers(1, 4))
def test_every_history_sums_to_one(sentences, order):
    vocabulary, sections = model_of(sentences, order)
    table = {
        tuple(g): (p, b)
        for section in sections
        for g, p, b in zip(section[0].tolist(), *section[1:], strict=True)
    }

    def log_chance(gram):
        if gram in table:
            return table[gram][0]
        return table.get(gram[:-1], (0, 0))[1] + log_chance(gram[1:])

    begin, end = len(vocabulary) - 2, len(vocabulary) - 1
    for history in product([0, 1, 3, begin], repeat=order - 1):
        assert sum(10 ** log_chance((*history, w)) for w in (0, 1, 2, 3, end)) == pytest.approx(1)


def test_a_bigram_against_the_formula():
    random = np.random.default_rng(0)
    sentences = (random.zipf(1.3, (400, 6)) % 300).tolist()
    _, (unigrams, bigrams) = model_of(sentences, 2, [*map(str, range(300))])
    pairs = Counter(
        p for sentence in sentences for p in zip([300, *sentence], [*sentence, 301], strict=True)
    )

    def discounted(counts):
        n = Counter(counts.values())
        ratio = n[1] / (n[1] + 2 * n[2])
        cuts = {k: k - (k + 1) * ratio * n[k + 1] / n[k] for k in (1, 2, 3)}
        return {key: count - cuts[min(count, 3)] for key, count in counts.items()}

    preceded = Counter(word for _, word in pairs)
    kept = discounted(preceded)
    lower = (kept[2] + (len(pairs) - sum(kept.values())) / 301) / len(pairs)
    assert 10 ** unigrams.logprob[2] == pytest.approx(lower)
    kept, total = discounted(pairs), sum(n for (first, _), n in pairs.items() if first == 1)
    spare = total - sum(n for (first, _), n in kept.items() if first == 1)
    found = 10 ** bigrams.logprob[bigrams.words.tolist().index([1, 2])]
    assert found == pytest.approx((kept[1, 2] + spare * lower) / total)


@given(SENTENCES, st.lists(st.integers(0, 3), max_size=6))
def test_new_words_leave_the_old_sentences_alone(sentences, said):
    ngrams = compile_sections(*model_of(sentences, 3), WORDS)
    larger = with_more_words(ngrams, 2)
    assert cost_of(larger, said) == cost_of(ngrams, said)
    assert cost_of(larger, [5, 4, *said]) == pytest.approx(
        cost_of(larger, [4, *said]) + np.log(6), rel=1e-5
    )
