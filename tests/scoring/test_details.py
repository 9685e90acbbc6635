import pytest

from tbsr.scoring.details import write_details

REFS = {"u2": ["SHARES", "FELL"], "u1": ["THE", "SHARES", "ROSE", "TODAY"], "u3": [], "u4": ["OK"]}
HYPS = {"u1": ["shares", "rose", "monday"], "u2": ["shares", "fell"], "u3": ["é"]}


@pytest.fixture
def lines(tmp_path):
    write_details(tmp_path / "details", REFS, HYPS, {"u1": "ann", "u2": "ann", "u4": "bob"})
    return lambda name: (tmp_path / "details" / name).read_text(encoding="utf-8").splitlines()


def test_per_utterance(lines):
    assert lines("per_utt")[:4] == [
        "u1 ref  THE  SHARES  ROSE  TODAY",
        "u1 hyp  ***  SHARES  ROSE  monday",
        "u1 op    D     C      C      S",
        "u1 #csid 2 1 0 1",
    ]
    assert lines("per_utt")[7::4] == ["u2 #csid 2 0 0 0", "u3 #csid 0 0 1 0", "u4 #csid 0 0 0 1"]


def test_per_speaker(lines):
    assert [" ".join(line.split()) for line in lines("per_spk")] == [
        "SPEAKER id #SENT #WORD Corr Sub Ins Del Err S.Err",
        "ann raw 2 6 4 1 0 1 2 1",
        "ann sys 2 6 66.67 16.67 0.00 16.67 33.33 50.00",
        "bob raw 1 1 0 0 0 1 1 1",
        "bob sys 1 1 0.00 0.00 0.00 100.00 100.00 100.00",
        "u3 raw 1 0 0 0 1 0 1 1",
        "SUM raw 4 7 4 1 1 2 4 3",
        "SUM sys 4 7 57.14 14.29 14.29 28.57 57.14 75.00",
    ]
    assert len(set(map(len, lines("per_spk")))) == 1


def test_operations(lines):
    assert lines("ops") == [
        "correct       SHARES    SHARES    2",
        "correct         FELL      FELL    1",
        "correct         ROSE      ROSE    1",
        "deletion          OK       ***    1",
        "deletion         THE       ***    1",
        "insertion        ***         é    1",
        "substitution   TODAY    monday    1",
    ]


def test_nothing_to_score(tmp_path):
    write_details(tmp_path, {}, {}, {})
    assert (tmp_path / "per_utt").read_text() == (tmp_path / "ops").read_text() == ""
