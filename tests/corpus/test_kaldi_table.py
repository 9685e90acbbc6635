"""Kaldi's tables, whose fields may hold spaces of other kinds than those that part them."""

import pytest

from tbsr.corpus.inputs import read_data_dir


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u3000"])
def test_an_id_a_speaker_and_a_path_may_hold_a_no_break_space(tmp_path, space):
    tables = {
        "wav.scp": f"10.15~AM {tmp_path}/10.15~AM.wav\n",
        "segments": "talk~1 10.15~AM 0 1\ntalk~2\t10.15~AM 1 2\n",
        "text": "talk~1 go~on\ntalk~2 no\n",
        "utt2spk": "talk~1 Ann~Lee\ntalk~2 Ann~Lee\n",
        "spk2gender": "Ann~Lee f\n",
    }
    for name, text in tables.items():
        (tmp_path / name).write_text(text.replace("~", space), "utf-8")
    first, second = read_data_dir(tmp_path, need_text=True)
    assert (first.id, first.words, second.id) == ("talk_1", ("go", "on"), "talk_2")
    assert (first.speaker, first.gender) == ("Ann_Lee", "f")
    assert first.source == f"{tmp_path}/10.15{space}AM.wav"
