import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest
from corpus_files import make_files
from hypothesis import given
from hypothesis import strategies as st

from tbsr.corpus.inputs import read_data_dir, utterances_of
from tbsr.corpus.layouts.kaldi import read_transcripts, write_data_dir
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError

FOLDER = {
    "wav.scp": "r1 my audio/one.wav\nr2 two.flac\n",
    "segments": "a r1 0 1.5\nb r1 1.5 -1\nc r2 0.25 2\n",
    "text": "a café noir\nb\nc the end\n",
    "utt2spk": "a ann\nb bob\nc ann\n",
    "spk2gender": "ann f\n",
}


def expected():
    one, two = str(Path.cwd() / "my audio/one.wav"), str(Path.cwd() / "two.flac")
    return [
        Utterance("a", one, "ann", 0, 1.5, ("café", "noir"), "f"),
        Utterance("b", one, "bob", 1.5, None, (), None),
        Utterance("c", two, "ann", 0.25, 2, ("the", "end"), "f"),
    ]


@given(data=st.data())
def test_the_way_a_folder_was_typed_or_saved_changes_nothing(tmp_path_factory, data):
    def retype(name, text):
        space = data.draw(st.sampled_from([" ", "\t", "   ", "\u00a0", "\u3000", " \u2009"]))
        ending = data.draw(st.sampled_from(["\n", "\r\n", "\n\n", " \t\r\n"]))
        lines = data.draw(st.permutations(text.splitlines()))
        text = ending.join(
            line.replace(" ", space, 1 if name == "wav.scp" else -1) for line in lines
        )
        text = unicodedata.normalize(data.draw(st.sampled_from(["NFC", "NFD"])), text)
        return (
            data.draw(st.sampled_from(["", "\ufeff"]))
            + text
            + data.draw(st.sampled_from(["", ending]))
        )

    files = {name: retype(name, text) for name, text in FOLDER.items()}
    folder = make_files(tmp_path_factory.mktemp("data"), files)
    assert read_data_dir(folder, need_text=True) == expected()


@given(name=st.sampled_from(sorted(FOLDER)), junk=st.text("abr12 -.|\t\n\0é", max_size=20))
def test_any_added_line_is_read_or_refused_in_words(tmp_path_factory, name, junk):
    folder = make_files(tmp_path_factory.mktemp("data"), {**FOLDER, name: FOLDER[name] + junk})
    try:
        assert read_data_dir(folder, need_text=True) == expected()
    except FileError as error:
        assert str(folder) in str(error)


@st.composite
def utterance_lists(draw):
    names = st.text("abé_1", min_size=1, max_size=3)
    genders = {"s1": "f", "s2": "m", "s3": None}
    utterances = []
    for name in sorted(draw(st.sets(names, min_size=1, max_size=5))):
        source = draw(st.sampled_from([str(Path.cwd() / "a b.wav"), "flac -dc c.flac |"]))
        speaker = draw(st.sampled_from(sorted(genders)))
        start = draw(st.floats(0, 100))
        end = draw(st.none() | st.floats(101, 200))
        words = tuple(draw(st.lists(names, max_size=3)))
        utterances.append(Utterance(name, source, speaker, start, end, words, genders[speaker]))
    return utterances


@given(earlier=utterance_lists(), utterances=utterance_lists())
def test_a_folder_reads_back_as_last_written(tmp_path_factory, earlier, utterances):
    folder = tmp_path_factory.mktemp("data")
    write_data_dir(folder, earlier)
    write_data_dir(folder, utterances)
    assert read_data_dir(folder, need_text=True, allow_pipes=True) == utterances


def test_wav_scp_alone_is_enough_without_text(tmp_path):
    make_files(tmp_path, {"wav.scp": f"b {tmp_path / 'b.wav'}\na {tmp_path / 'a.wav'}\n"})
    assert read_data_dir(tmp_path, need_text=False) == [
        Utterance(name, str(tmp_path / f"{name}.wav"), speaker=name) for name in "ab"
    ]
    with pytest.raises(FileError, match="text: this file is missing"):
        read_data_dir(tmp_path, need_text=True)


def test_text_may_be_partial_when_it_is_not_needed(tmp_path):
    make_files(tmp_path, {**FOLDER, "text": "c yes\nz no\n"})
    assert [u.words for u in read_data_dir(tmp_path, need_text=False)] == [None, None, ("yes",)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("wav.scp", "r1 a.wav\n\nr1 b.wav", "wav.scp:3: r1 is also on line 1"),
        ("wav.scp", "r1 a.wav\nr2", "wav.scp:2: r2 has no audio"),
        ("wav.scp", "r1 a.wav\nr2 cat b.wav |", "wav.scp:2: .*--allow-pipes"),
        ("segments", "", "found no utterance"),
        ("segments", "a r9 0 1", "segments:1: the recording r9 is not in wav.scp"),
        ("segments", "a r1 0", "segments:1: .*a RECORDING START END"),
        ("segments", "a r1 0,5 1", "segments:1: .*like 1.25"),
        ("segments", "a r1 2 1", "segments:1: 2 to 1 is not a stretch"),
        ("segments", "a r1 -1 1", "segments:1: -1 to 1 is not a stretch"),
        ("segments", "a r1 0 nan", "segments:1: 0 to nan is not a stretch"),
        ("text", "a yes", r"segments:2: b is not in .*text \(nor are 1 more\)"),
        ("text", "a\nb\nc\nd", "text:4: d is not in .*segments"),
        ("utt2spk", "a ann\nb bob", "segments:3: c is not in .*utt2spk"),
        ("utt2spk", "a ann\nb bob\nc ann lee", "utt2spk:3: .*c SPEAKER"),
        ("spk2gender", "ann F\nbob x", "spk2gender:2: 'x' is not a known gender"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, name, text, message):
    with pytest.raises(FileError, match=message):
        read_data_dir(make_files(tmp_path, {**FOLDER, name: text}), need_text=True)


def test_a_wrong_folder_is_named(tmp_path):
    with pytest.raises(FileError, match=r"nowhere: there is no such folder"):
        read_data_dir(tmp_path / "nowhere", need_text=False)


def test_an_id_alone_is_an_empty_transcript(tmp_path):
    make_files(tmp_path, FOLDER)
    assert read_transcripts(tmp_path / "text") == {u.id: u.words for u in expected()}


def test_audio_files_get_distinct_ids_without_spaces():
    paths = [Path("x/my take.wav"), Path("y/my take.flac"), Path("my_take-2.wav")]
    utterances = utterances_of(paths)
    assert [u.id for u in utterances] == ["my_take", "my_take-3", "my_take-2"]
    assert [u.source for u in utterances] == [str(path.absolute()) for path in paths]
    assert len({u.speaker for u in utterances}) == 3


def test_inputs_never_share_a_speaker(tmp_path):
    folders = [make_files(tmp_path / name, FOLDER) for name in "xy"]
    utterances = utterances_of([*folders, Path("bob.wav")])
    assert [u.id for u in utterances] == ["a", "b", "c", "a-2", "b-2", "c-2", "bob"]
    speakers = ["ann", "bob", "ann", "ann-2", "bob-2", "ann-2", "bob-3"]
    assert [u.speaker for u in utterances] == speakers


def test_a_file_name_is_never_run_as_a_command():
    with pytest.raises(FileError, match="rename the file"):
        utterances_of([Path("take |")])


def test_reading_a_folder_does_not_import_numpy():
    program = "import sys, tbsr.corpus.layouts.kaldi; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)
