"""Several data folders in one command."""

import pytest
from test_annotations import TOOLBOX
from test_plain_folder import fill, pairs

from tbsr.corpus.inputs import read_data_dir, read_data_dirs
from tbsr.corpus.pooling import pooled
from tbsr.errors import TbsrError

KALDI = {"wav.scp": "k /k.wav", "text": "k hi", "utt2spk": "k ann"}


def pool(*folders):
    return [(u.id, u.speaker) for u in pooled(read_data_dirs(folders, need_text=True))]


def test_only_a_persons_name_is_one_speaker_in_two_folders(tmp_path):
    one, two = (fill(tmp_path / year / "data", pairs("a", "ann/b")) for year in ("2025", "2026"))
    assert pool(one, two, fill(tmp_path / "kaldi", KALDI)) == [
        ("a", "data"),
        ("a-2", "data-2"),
        ("ann-b", "ann"),
        ("ann-b-2", "ann"),
        ("k", "ann"),
    ]


def test_speech_that_is_given_twice_counts_once(tmp_path):
    folder = fill(tmp_path / "data", pairs("a", "ann/b"))
    (tmp_path / "link").symlink_to(folder)
    assert pool(folder, folder, tmp_path / "link", folder / "ann") == pool(folder)


def test_two_transcripts_of_the_same_speech_must_agree(tmp_path):
    one, two = fill(tmp_path / "one", KALDI), fill(tmp_path / "two", KALDI | {"text": "k ho"})
    with pytest.raises(TbsrError, match="k is the same speech as k of an earlier folder"):
        pool(one, two)


def test_tiers_must_apply_to_one_of_the_folders(tmp_path):
    kaldi, plain = fill(tmp_path / "kaldi", KALDI), fill(tmp_path / "plain", pairs("a"))
    annotated = fill(tmp_path / "annotated", {"a.wav": "", "a.eaf": TOOLBOX})
    groups = read_data_dirs([annotated, kaldi, plain], need_text=True, tiers=["tx@*"])
    assert [group[0].id for group in groups] == ["a-00000000", "k", "a"]
    for folder in (kaldi, plain):
        with pytest.raises(TbsrError, match="--tier tx applies to nothing"):
            read_data_dir(folder, need_text=True, tiers=["tx"])
