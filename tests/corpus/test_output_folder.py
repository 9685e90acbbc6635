import pytest
from corpus_files import make_files, snapshot

from tbsr.corpus.output import write_files
from tbsr.errors import FileError


def test_our_stale_files_go_and_the_users_stay(tmp_path):
    write_files(tmp_path, {"train/text": b"1", "dev/text": b"2", "test/text": b"3"})
    make_files(tmp_path, {"test/feats.scp": "mine"})
    write_files(tmp_path, {"train/text": b"4"})
    assert (tmp_path / "train/text").read_bytes() == b"4"
    assert not (tmp_path / "dev").exists()
    assert [path.name for path in (tmp_path / "test").iterdir()] == ["feats.scp"]


def test_one_command_leaves_anothers_files_alone(tmp_path):
    write_files(tmp_path, {"train/text": b"1"})
    write_files(tmp_path, {"curves.csv": b"2"}, "a study")
    assert (tmp_path / "train/text").read_bytes() == b"1"


def test_a_users_file_in_the_way_stops_everything(tmp_path):
    write_files(tmp_path, {"old": b"1"})
    before = snapshot(make_files(tmp_path, {"train/text": "mine"}))
    with pytest.raises(FileError, match="text: tbsr did not write this file"):
        write_files(tmp_path, {"new": b"2", "train/text": b"3"})
    assert snapshot(tmp_path) == before


def test_writing_the_same_again_touches_nothing(tmp_path):
    write_files(tmp_path, {"train/text": b"1"})
    before = snapshot(tmp_path)
    write_files(tmp_path, {"train/text": b"1"})
    assert snapshot(tmp_path) == before


def test_a_file_in_place_of_the_folder_is_an_error(tmp_path):
    make_files(tmp_path, {"out": "mine"})
    with pytest.raises(FileError, match="choose another output folder"):
        write_files(tmp_path / "out", {"text": b"1"})
    assert (tmp_path / "out").read_text() == "mine"
