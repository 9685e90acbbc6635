import gzip
import math

import numpy as np
import pytest
from plain_search import all_paths, random_lattice, spelt
from scipy.special import softmax
from toy_world import WORDS, random_arpa

from tbsr.corpus.utterance import Utterance
from tbsr.decode.lattices.alternatives import TEMPERATURE, Alternatives, timed_words
from tbsr.decode.lattices.lattice import Weights, arc_costs, concatenate
from tbsr.decode.lattices.rescoring import Rescorer
from tbsr.errors import FileError
from tbsr.lang.prefix_tree import PAUSE
from tbsr.transcript import Transcript

WEIGHTS = Weights(9.0, 4.0, 0.3)


def sentence_costs(lattice):
    costs, best = arc_costs(lattice, WEIGHTS), {}
    for path in all_paths(lattice):
        best[spelt(lattice, path)] = min(best.get(spelt(lattice, path), np.inf), costs[path].sum())
    return dict(sorted(best.items(), key=lambda item: item[1]))


@pytest.mark.parametrize("seed", range(6))
def test_the_n_best_list_against_every_path(seed):
    lattice = random_lattice(seed)
    expected, found = (
        sentence_costs(lattice),
        Alternatives(lattice, WEIGHTS, WORDS).n_best(10**6),
    )
    assert [tuple(sentence.words) for sentence in found] == list(expected)
    above = np.array([*expected.values()]) - min(expected.values())
    assert [sentence.cost for sentence in found] == pytest.approx(above, abs=1e-3)


def test_a_long_recording_with_many_ties_gets_its_n_best_at_once():
    lattice = concatenate([random_lattice(0)] * 300)
    tied = lattice._replace(**dict.fromkeys(lattice._fields[4:], 0 * lattice.hmm))
    found = Alternatives(tied, Weights(1, 0, 1), WORDS).n_best(5)
    assert len({tuple(sentence.words) for sentence in found}) == 5


@pytest.mark.parametrize("seed", range(6))
def test_confidences_against_every_path(seed):
    lattice = random_lattice(seed)
    paths, lengths = (
        all_paths(lattice),
        lattice.times[lattice.targets] - lattice.times[lattice.sources],
    )
    chances = softmax([-arc_costs(lattice, WEIGHTS)[path].sum() / TEMPERATURE for path in paths])
    labels = np.array([np.repeat(lattice.words[path], lengths[path]) for path in paths])
    words = timed_words(lattice, WEIGHTS, WORDS)
    assert tuple(word.text for word in words) == next(iter(sentence_costs(lattice)))
    for text, start, end, confidence in words:
        there = labels[:, round(100 * start) : round(100 * end)] == WORDS.index(text)
        assert confidence == pytest.approx(chances @ there.mean(axis=1))


def test_the_written_lattice_has_the_same_costs_and_escapes_its_words():
    lattice = random_lattice(0)
    kept = Alternatives(lattice, WEIGHTS, ["'TIS", "a\\b", "c"])
    lines = Transcript(Utterance("u", "", ""), 1, [], [], kept).format("slf").splitlines()
    rows = [dict(field.split("=") for field in line.split()) for line in lines[:-1]]
    scales, arcs = (
        {key: float(x) for key, x in rows[2].items()},
        [row for row in rows if "J" in row],
    )
    scores = [
        float(arc["a"])
        + scales["lmscale"] * float(arc["l"])
        + scales["prscale"] * float(arc["r"])
        + scales["wdpenalty"] * (arc["W"] != "!NULL")
        for arc in arcs
    ]
    assert scores == pytest.approx(arc_costs(lattice, WEIGHTS) / -2, abs=0.01)
    assert {arc["W"] for arc in arcs} == {"!NULL", "\\'TIS", "a\\\\b", "c"}
    assert rows[3] == {"N": str(len(lattice.times)), "L": str(len(arcs))}


@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda text: gzip.compress(("Made by someone.\n" + text).replace("\n", "\r\n").encode()),
        lambda text: (
            b"\xef\xbb\xbf"
            + text.replace("\t", "  ").replace("cab", "CAB").replace("ab", "AB").encode()
        ),
    ],
    ids=["plain", "header, CRLF and gzip", "mark, spaces and capitals"],
)
def test_rescoring_gives_every_path_the_cost_of_its_sentence(tmp_path, saved):
    kenlm = pytest.importorskip("kenlm")
    (tmp_path / "plain").write_text(random_arpa(1))
    (tmp_path / "saved").write_bytes(saved(random_arpa(1)))
    model, lattice = kenlm.Model(str(tmp_path / "plain")), random_lattice(0)
    rescored = Rescorer(tmp_path / "saved", WORDS).rescore(lattice)

    def paths(source):
        return sorted(
            (spelt(source, path), round(float(source.hmm[path].sum()), 2))
            for path in all_paths(source)
        )

    assert paths(rescored) == paths(lattice)
    for path in all_paths(rescored):
        expected = -math.log(10) * model.score(" ".join(spelt(rescored, path)))
        assert rescored.ngram[path].sum() == pytest.approx(expected, abs=1e-4)


def test_a_word_that_the_larger_model_lacks_keeps_its_cost(tmp_path, caplog):
    pytest.importorskip("kenlm")
    (tmp_path / "lm").write_text("\\data\\\nngram 1=2\n\\1-grams:\n-1 a\n-1 bad\n\\end\\\n")
    lattice = random_lattice(0)
    rescored = Rescorer(tmp_path / "lm", WORDS[:3]).rescore(lattice)
    assert (
        set(rescored.ngram[rescored.words == 1]) == set(lattice.ngram[lattice.words == 1]) != set()
    )
    assert rescored.ngram[(rescored.words != 1) & (rescored.words != PAUSE)] == pytest.approx(
        math.log(10)
    )
    assert "lacks 1 of the recogniser's 3 words, such as ab" in caplog.text
    with pytest.raises(FileError, match="none of the recogniser's words"):
        Rescorer(tmp_path / "lm", ["other"])


def test_a_damaged_binary_model_gets_a_message(tmp_path):
    pytest.importorskip("kenlm")
    (tmp_path / "lm.bin").write_bytes(b"mmap lm http" + bytes(300))
    with pytest.raises(FileError, match=r"lm\.bin: kenlm cannot read this"):
        Rescorer(tmp_path / "lm.bin", WORDS)
