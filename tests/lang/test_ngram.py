import math
import random

import numpy as np
import pytest

from tbsr.errors import FileError
from tbsr.lang.lexicon import SILENCE, UNKNOWN, Lexicon, Pronunciation
from tbsr.lang.ngram import Ngrams, compile_ngrams, step
from tbsr.runtime import arrays

LN10 = math.log(10)


def lexicon_of(words, **phones):
    phones = dict.fromkeys(words, 2) | phones
    entries = {word: (Pronunciation((phone,), 0.0),) for word, phone in phones.items()}
    return Lexicon(("SIL", "SPN", "AH"), entries)


def write_arpa(path, model, order):
    """`model` maps a tuple of words to its log10 probability and back-off weight."""
    sections = [[gram for gram in model if len(gram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(grams)}" for n, grams in enumerate(sections, 1))]
    for n, grams in enumerate(sections, 1):
        lines += ["", f"\\{n}-grams:"]
        for gram in grams:
            logprob, backoff = model[gram]
            lines.append(f"{logprob}\t{' '.join(gram)}" + (f"\t{backoff}" if backoff else ""))
    path.write_text("\n".join([*lines, "", "\\end\\", ""]), encoding="utf-8")
    return path


@pytest.fixture
def compiled(tmp_path):
    def compiled(model, lexicon):
        model = {tuple(gram.split()): weights for gram, weights in model.items()}
        return compile_ngrams(write_arpa(tmp_path / "lm", model, max(map(len, model))), lexicon)

    return compiled


def random_sentence(rng):
    return [*rng.choices("abcd", k=rng.randrange(9)), "</s>"]


def random_model(rng, order, keep):
    """The n-grams of random text with a word, x, that the lexicon lacks, pruned at random."""
    grams = {(word,) for word in ("<s>", "</s>", "<unk>", *"abcdx")}
    for _ in range(40):
        text = ["<s>", *rng.choices("abcdx", k=rng.randrange(9)), "</s>"]
        grams |= {tuple(text[i : i + n]) for n in range(2, order + 1) for i in range(len(text))}
    kept = [gram for gram in sorted(grams) if len(gram) == 1 or rng.random() < keep]
    rng.shuffle(kept)
    return {
        gram: (rng.uniform(-3, -0.5), rng.choice([0, rng.uniform(-1, 0.1)]) * (len(gram) < order))
        for gram in kept
    }


def reference_logprob(model, history, word):
    if (*history, word) in model:
        return model[*history, word][0]
    return model.get(history, (0, 0))[1] + reference_logprob(model, history[1:], word)


def walk(words, ngrams, sentence):
    """The total cost, and the state at the end."""
    total, state = 0.0, ngrams.start[0]
    for word in sentence:
        cost, state = step(ngrams, np.int32(state), [*words, "</s>"].index(word))
        total += cost
    return total, state


@pytest.mark.parametrize("keep", [1, 0.6, 0.15, 0])
@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
def test_sentence_costs_match_plain_back_off(tmp_path, order, keep):
    rng = random.Random(order)
    for _ in range(3):
        model = random_model(rng, order, keep)
        words, ngrams = compile_ngrams(
            write_arpa(tmp_path / "lm", model, order), lexicon_of("abcd")
        )
        for sentence in (random_sentence(rng) for _ in range(50)):
            logprob = sum(
                reference_logprob(model, ("<s>", *sentence[:i]), word)
                for i, word in enumerate(sentence)
            )
            assert walk(words, ngrams, sentence) == (pytest.approx(-LN10 * logprob, abs=1e-4), 0)

        continued = {gram[:n] for gram in model if "x" not in gram for n in range(len(gram))}
        if model["<s>",][1]:
            continued.add(("<s>",))
        assert len(ngrams.backoff_state) == len(continued)
        expected = [-LN10 * model[word,][0] for word in [*words, "</s>"]]
        assert ngrams.unigram == pytest.approx(expected)


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_sentence_costs_match_kenlm(tmp_path, order):
    kenlm = pytest.importorskip("kenlm")
    rng = random.Random(order)
    path = write_arpa(tmp_path / "lm", random_model(rng, order, keep=1), order)
    words, ngrams = compile_ngrams(path, lexicon_of("abcd"))
    oracle = kenlm.Model(str(path))
    for sentence in (random_sentence(rng) for _ in range(100)):
        expected = -LN10 * oracle.score(" ".join(sentence[:-1]))
        assert walk(words, ngrams, sentence)[0] == pytest.approx(expected, abs=1e-4)


def test_history_without_continuation_pays_its_back_off_at_once(compiled):
    model = {"a": (-1, -0.5), "b": (-1, -0.25), "c": (-1, 0), "a b": (-0.1, -2), "b c": (-0.2, 0)}
    words, ngrams = compiled(model | {"b c a": (-0.3, 0)}, lexicon_of("abc"))
    cost, state = walk(words, ngrams, "ab")
    assert state == walk(words, ngrams, "cb")[1] != 0
    assert cost == pytest.approx(LN10 * (1 + 0.1 + 2))


def test_words_follow_the_lexicon(compiled, caplog):
    vocabulary = ["<S>", "ZOO", "</S>", "<UNK>", "UM", "PAUSE", "CAFE\u0301", "ABSENT"]
    lexicon = lexicon_of(["zoo", "caf\u00e9", "unused", "<unk>", "<s>"], um=UNKNOWN, pause=SILENCE)
    words, ngrams = compiled({word: (-i, 0) for i, word in enumerate(vocabulary)}, lexicon)
    assert words == ["caf\u00e9", "zoo"]
    assert ngrams.unigram == pytest.approx(LN10 * np.array([6, 1, 2]))
    assert "left out 3 of 5 words" in caplog.text
    assert "UM PAUSE ABSENT" in caplog.text


def test_words_that_differ_in_case_keep_their_own_probabilities(compiled):
    words, ngrams = compiled({"may": (-1, 0), "May": (-2, 0)}, lexicon_of(["MAY"]))
    assert words == ["MAY", "MAY"]
    assert ngrams.unigram == pytest.approx([2 * LN10, LN10, 0])


def test_ngrams_across_sentence_ends_are_dropped(compiled):
    model = {"<s>": (-99, 0), "</s>": (-1, -99), "a": (-1, 0)}
    crossing = dict.fromkeys(["<s> <s>", "</s> <s>", "</s> a", "a <s>"], (-1, 0))
    words, ngrams = compiled(model | crossing, lexicon_of("a"))
    assert len(ngrams.arc_word) == 2
    assert walk(words, ngrams, ["a", "</s>"]) == (pytest.approx(2 * LN10), 0)


def test_no_word_in_common_is_an_error(compiled):
    with pytest.raises(FileError, match=r"none of this model's words \(a\)"):
        compiled({"<s>": (-99, 0), "a": (-1, 0)}, lexicon_of("b"))


def test_saved_model_works_the_same(tmp_path):
    path = write_arpa(tmp_path / "lm", random_model(random.Random(0), 3, keep=0.6), 3)
    words, ngrams = compile_ngrams(path, lexicon_of("abcd"))
    assert {array.dtype.name for array in ngrams} == {"int32", "float32"}
    arrays.save(tmp_path / "saved", ngrams)
    loaded = arrays.load(tmp_path / "saved", Ngrams)
    assert walk(words, loaded, "abcab") == walk(words, ngrams, "abcab")
