import random
import re
import shutil
import subprocess
import sys

import jiwer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.errors import TbsrError
from tbsr.scoring.wer import Counts, align, count_errors, score

SENTENCES = st.lists(st.sampled_from(["a", "b", "ab", "the"]), max_size=12)


def edit_distance(ref, hyp):
    row = list(range(len(hyp) + 1))
    for i, said in enumerate(ref, 1):
        above, row = row, [i]
        for j, recognised in enumerate(hyp):
            row.append(min(above[j] + (said != recognised), above[j + 1] + 1, row[j] + 1))
    return row[-1]


def test_line_is_kaldis():
    counts = Counts(700, 8, 0, 50) + Counts(73, 0, 6, 6)
    assert str(counts) == "%WER 9.06 [ 70 / 773, 8 ins, 6 del, 56 sub ]"


def test_case_and_composition_are_ignored():
    assert count_errors(["CAF\u00c9", "Straße", "a"], ["cafe\u0301", "STRASSE", "á"]) == Counts(
        words=3, substitutions=1
    )


@given(SENTENCES, SENTENCES)
def test_errors_are_the_edit_distance(ref, hyp):
    counts = count_errors(ref, hyp)
    assert counts.errors == edit_distance(ref, hyp)
    assert counts.insertions - counts.deletions == len(hyp) - len(ref)


@given(SENTENCES, SENTENCES)
def test_alignment_has_every_word_and_the_counted_errors(ref, hyp):
    pairs = list(align(ref, hyp))
    assert [said for said, _ in pairs if said] == ref
    assert [recognised for _, recognised in pairs if recognised] == hyp
    assert count_errors(ref, hyp) == Counts(
        len(ref),
        sum(said is None for said, _ in pairs),
        sum(recognised is None for _, recognised in pairs),
        sum(None not in pair and pair[0] != pair[1] for pair in pairs),
    )


@given(SENTENCES, SENTENCES)
def test_counts_match_jiwer(ref, hyp):
    peer = jiwer.process_words([" ".join(ref)], [" ".join(hyp)])
    expected = Counts(len(ref), peer.insertions, peer.deletions, peer.substitutions)
    assert count_errors(ref, hyp) == expected


@pytest.mark.skipif(not shutil.which("sctk"), reason="needs sclite")
def test_counts_match_sclite(tmp_path):
    """Errors lie apart here, so that the best alignment is unique and tie-breaking is moot."""
    rng = random.Random(0)
    refs, hyps = {}, {}
    for name in (f"spk-{i}" for i in range(100)):
        refs[name] = [f"w{n}" for n in rng.sample(range(99), rng.randrange(20))]
        hyps[name] = []
        for i, word in enumerate(refs[name]):
            hyps[name] += [word] if i % 4 else rng.choice([[word], [], ["x"], [word, "x"]])
    for side, transcripts in {"ref": refs, "hyp": hyps}.items():
        lines = [f"{' '.join(words)} ({name})\n" for name, words in transcripts.items()]
        (tmp_path / side).write_text("".join(lines))
    command = "sctk sclite -r ref trn -h hyp trn -i rm -o rsum stdout"
    report = subprocess.check_output(command.split(), cwd=tmp_path, text=True)
    totals = re.findall(r"\d+", re.search(r"\| Sum .*", report)[0])
    _, words, _, substitutions, deletions, insertions, *_ = map(int, totals)
    assert score(refs, hyps) == Counts(words, insertions, deletions, substitutions)


def test_hour_long_utterance():
    ref = [f"w{i % 997}" for i in range(10_000)]
    hyp = [word for i, word in enumerate(ref) if i % 10]
    assert count_errors(ref, hyp) == Counts(10_000, deletions=1000)


def test_empty_and_missing_transcripts_are_scored(caplog):
    refs = {"quiet": [], "unheard": ["a"], "lost": ["a", "b"]}
    assert score(refs, {"quiet": ["x"], "unheard": []}) == Counts(3, insertions=1, deletions=3)
    assert "no hypothesis for 1 of 3 utterances (lost)" in caplog.text


def test_no_reference_words():
    assert score({}, {}).wer == 0
    assert str(score({"u": []}, {"u": ["x"]})) == "%WER 100.00 [ 1 / 0, 1 ins, 0 del, 0 sub ]"


def test_hypothesis_without_reference_is_an_error():
    with pytest.raises(TbsrError, match=r"no reference for 1 of 2 hypotheses \(stray\)"):
        score({"u": ["a"]}, {"u": ["a"], "stray": []})


def test_import_is_light():
    code = "import sys, tbsr.scoring.wer; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "numba"} & set(modules)
