"""What `tbsr score` takes as references and hypotheses."""

import pytest
from test_plain_folder import fill

from tbsr.corpus.hypotheses import read_pair
from tbsr.errors import TbsrError

CUES = "1\n00:00:01,000 --> 00:00:02,000\ngo\n\n2\n00:00:03,000 --> 00:00:04,000\non\n"


def test_a_folder_of_drafts_is_scored_against_a_recordings_segments(tmp_path):
    fill(
        tmp_path,
        {"ref/a.wav": "", "ref/a.srt": CUES, "hyp/a.txt": "a \tgo in\n", "hyp/.x.txt": "x"},
    )
    assert read_pair(tmp_path / "ref", tmp_path / "hyp", ()) == (
        {"a": ("go", "on")},
        {"a": ("go", "in")},
    )


@pytest.mark.parametrize(
    ("hyp", "message"),
    [("timed", "has no .txt file"), ("timed/a.srt", "not scored"), ("twice", "also in a.txt")],
)
def test_other_hypotheses_are_told_what_to_give(tmp_path, hyp, message):
    fill(tmp_path, {"ref": "a go", "timed/a.srt": CUES, "twice/a.txt": "a", "twice/b.txt": "a"})
    with pytest.raises(TbsrError, match=message):
        read_pair(tmp_path / "ref", tmp_path / hyp, ())
