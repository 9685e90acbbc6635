import jiwer
from hypothesis import given
from hypothesis import strategies as st

from tbsr.scoring.wer import Counts, score, spell_out

SENTENCES = st.lists(st.text("abЖé", min_size=1, max_size=4), max_size=6)


def characters(ref, hyp):
    return score(spell_out({"u": ref}), spell_out({"u": hyp}))


@given(SENTENCES, SENTENCES)
def test_counts_match_jiwer(ref, hyp):
    said = " ".join(ref)
    peer = jiwer.process_characters([said], [" ".join(hyp)])
    expected = Counts(len(said), peer.insertions, peer.deletions, peer.substitutions)
    assert characters(ref, hyp) == expected


def test_case_and_composition_are_ignored():
    assert characters(["CAFE\u0301", "Straße"], ["caf\u00e9", "STRASSE"]) == Counts(12)
    assert characters(["e\u0301"], ["e"]) == Counts(1, substitutions=1)


def test_a_space_is_a_character():
    assert characters(["ice", "cream"], ["icecream"]) == Counts(9, deletions=1)


def test_a_space_beside_a_script_without_spaces_is_none():
    assert characters(["我们", "用", "Mac", "OS"], ["我们用Mac", "OS"]) == Counts(9)
    assert characters(["ไม่", "ดี"], ["ไม่มี"]) == Counts(5, substitutions=1)
