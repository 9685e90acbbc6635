"""Folders of recordings with their transcripts beside them."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_annotations import REPLY, SAID, TOOLBOX, grid

from tbsr.corpus.inputs import read_data_dir
from tbsr.errors import FileError


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def pairs(*stems):
    return {
        stem + suffix: text for stem in stems for suffix, text in [(".wav", ""), (".txt", "hi")]
    }


def summary(folder, need_text=True, **options):
    found = read_data_dir(folder, need_text=need_text, **options)
    return [(u.id, u.speaker, " ".join(u.words or ())) for u in found]


def ids(folder, **options):
    return [row[0] for row in summary(folder, **options)]


def test_sub_folders_are_speakers(tmp_path):
    files = {"Ann Lee/take 1.WAV": "", "Ann Lee/take 1.LAB": "\ufeffGood\xa0day,\r\nBob\r\n"}
    folder = fill(tmp_path / "mine", files | pairs("top", "x/bob/a.1"))
    assert summary(folder) == [
        ("Ann_Lee-take_1", "Ann_Lee", "Good day, Bob"),
        ("top", "mine", "hi"),
        ("x-bob-a.1", "x-bob", "hi"),
    ]


def test_names_pair_however_their_accents_are_composed(tmp_path):
    fill(tmp_path, {"Zoe\u0301/e\u0301.wav": "", "Zoe\u0301/é.txt": "e\u0301"})
    assert summary(tmp_path) == [("Zoé-é", "Zoé", "é")]


def test_hidden_files_and_experiments_are_passed_over(tmp_path):
    fill(tmp_path, pairs("a", "._a", ".git/b", "__MACOSX/c", "exp/details/d"))
    assert ids(fill(tmp_path, {"exp/.tbsr-experiment": ""})) == ["a"]


def test_the_corpus_may_be_the_experiments_folder(tmp_path):
    assert ids(fill(tmp_path, pairs("ann/a", "details/d") | {".tbsr-experiment": ""})) == ["ann-a"]


def test_links_are_followed_once(tmp_path):
    folder = fill(tmp_path / "mine", pairs("ann/a"))
    (folder / "ann/loop").symlink_to(folder)
    (folder / "self").symlink_to("self")
    (folder / "bob").symlink_to(fill(tmp_path / "elsewhere", pairs("b")))
    assert ids(folder) == ["ann-a", "bob-b"]


@given(st.sets(st.sampled_from(["a b", "a_b", "a  b", "a_b-2", "a/b", "a-b", "a-b-2"]), min_size=1))
def test_every_recording_gets_an_id_of_its_own(tmp_path_factory, stems):
    assert len(set(ids(fill(tmp_path_factory.mktemp("clash"), pairs(*stems))))) == len(stems)


@given(
    words=st.lists(st.text("aŋéЖ'", min_size=1, max_size=4), max_size=5),
    space=st.sampled_from([" ", "\t", "\u00a0", "\u3000", "\r\n", "\r", "\n\n"]),
    mark=st.sampled_from(["", "\ufeff"]),
    form=st.sampled_from(["NFC", "NFD"]),
)
def test_the_way_a_transcript_was_saved_changes_nothing(tmp_path_factory, words, space, mark, form):
    text = mark + unicodedata.normalize(form, space.join([*words, ""]))
    folder = fill(tmp_path_factory.mktemp("typed"), {"a.wav": "", "a.txt": text})
    assert read_data_dir(folder, need_text=True)[0].words == tuple(words)


def test_of_two_formats_the_lossless_is_read(tmp_path):
    [only] = read_data_dir(fill(tmp_path, pairs("a") | {"a.mp3": ""}), need_text=True)
    assert only.source == str(tmp_path / "a.wav")


def test_unpaired_files_are_left_out_with_one_warning(tmp_path, caplog):
    fill(tmp_path, pairs("a") | {"b.wav": "", "c.txt": "hi"})
    assert ids(tmp_path) == ["a"]
    [message] = caplog.messages
    assert "b.wav: found no transcript" in message
    assert "1 more" in message
    assert ids(tmp_path, need_text=False) == ["a", "b"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": "hi"}, "no audio file"),
        ({"a.wav": ""}, "no transcribed speech"),
        (pairs("a") | {"a.lab": "ho"}, "a.lab differ"),
        ({"a.wav": "", "a.eaf": "<"}, "a.eaf: this is cut short"),
    ],
)
def test_a_folder_that_cannot_be_used_says_why(tmp_path, files, message):
    with pytest.raises(FileError, match=message):
        summary(fill(tmp_path, files))


def test_complaints_are_collected_and_the_rest_is_read(tmp_path):
    fill(tmp_path, pairs("a", "b") | {"b.lab": "ho", "c.wav": "", "d.wav": "", "d.eaf": "<"})
    errors = []
    assert ids(tmp_path, complain=errors.append) == ["a"]
    assert sorted(error.args[0].name for error in errors) == ["b.txt", "c.wav", "d.eaf"]


def test_annotations_give_segments_and_speakers(tmp_path):
    files = {"x/a.TextGrid": grid(("Ann Lee", SAID)), "x/b.textgrid": grid(("text", REPLY))}
    found = read_data_dir(fill(tmp_path, files | {"x/a.wav": "", "x/b.wav": ""}), need_text=True)
    assert [(u.id, u.speaker, u.start, u.end, u.recording) for u in found] == [
        ("x-a-00000000", "Ann_Lee", 0, 1, "x-a"),
        ("x-a-00002000", "Ann_Lee", 2, 3.5, "x-a"),
        ("x-b-00000900", "x", 0.9, 2, "x-b"),
    ]


def test_segments_without_text_are_transcribed_but_not_trained_on(tmp_path):
    fill(tmp_path, {"a.wav": "", "a.eaf": TOOLBOX, "b.wav": "", "b.TextGrid": grid(("text", []))})
    assert summary(tmp_path) == [("a-00000000", "Ann", "dogs bark")]
    assert ids(tmp_path, need_text=False) == ["a-00000000", "a-00002000", "b"]


def test_a_tier_option_prefers_the_annotation_to_the_text(tmp_path):
    fill(tmp_path, pairs("a") | {"a.TextGrid": grid(("A", REPLY), ("B", REPLY))})
    assert ids(tmp_path) == ["a"]
    assert ids(tmp_path, tiers=["A", "B"]) == ["a-00000900", "a-00000900-2"]
