from hypothesis import given
from hypothesis import strategies as st

from tbsr.scoring.columns import side_by_side
from tbsr.scoring.wer import align

SENTENCES = st.lists(st.sampled_from(["a", "A", "b", "the"]), max_size=8)


@given(SENTENCES, SENTENCES, SENTENCES)
def test_each_hypothesis_keeps_its_own_alignment(ref, first, second):
    columns = side_by_side(ref, [first, second])
    assert all(map(any, columns))
    for row, hyp in enumerate([first, second], start=1):
        pairs = [(column[0], column[row]) for column in columns]
        assert list(filter(any, pairs)) == list(align(ref, hyp))


def test_insertions_at_one_place_share_columns():
    columns = side_by_side(["a"], [["x", "y", "a"], ["z", "a"]])
    assert columns == [(None, "x", "z"), (None, "y", None), ("a", "a", "a")]
