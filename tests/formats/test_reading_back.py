"""A draft that lies beside its recording is a transcript."""

import json
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_transcripts import aligned, conversations, said

from tbsr.corpus.inputs import read_data_dir, utterances_of
from tbsr.errors import TbsrError
from tbsr.formats.export import export
from tbsr.formats.form import SUFFIXES, Form
from tbsr.formats.registry import format_recording

FORMATS = ["text", "json", "ctm", "srt", "vtt"]
CUE = "1\n00:00:01,000 --> 00:00:02,500\n"


def read(folder, files=()):
    for name, text in dict(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return read_data_dir(folder, need_text=True)


def words(folder, files=()):
    return " ".join(word for u in read(folder, files) for word in u.words)


def draft(inputs, out, name, text="go on", tiers=()):
    def decode(utterances):
        return [replace(said(text), utterance=u) for u in utterances]

    export(utterances_of(inputs, tiers=tiers), decode, Form(name), out)


def correct(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("audio", ["monday.wav", "go.wav", "ann/my talk.wav", "a~b-20260101.wav"])
@pytest.mark.parametrize("by_folder", [False, True])
def test_a_corrected_draft_is_the_transcript(tmp_path, name, audio, by_folder):
    (audio := tmp_path / audio).parent.mkdir(exist_ok=True)
    audio.touch()
    draft([tmp_path if by_folder else audio], audio.parent, name, "go onn")
    correct(*audio.parent.glob(f"*{SUFFIXES[name]}"), "onn", "on now")
    assert words(tmp_path) == "go on now"


@given(conversations(), st.sampled_from(FORMATS))
def test_every_word_comes_back_as_it_was_written(transcripts, name):
    with tempfile.TemporaryDirectory() as folder:
        files = {
            "a.wav": "",
            f"a{SUFFIXES[name]}": format_recording(named(transcripts), Form(name)),
        }
        if spoken := Counter(word.text for part in transcripts for word in part.words):
            assert Counter(words(Path(folder), files).split()) == spoken


def named(transcripts):
    return [replace(t, utterance=replace(t.utterance, recording="a")) for t in transcripts]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("yes", "yes\n", "yes"),
        ("ma55", "ma55\n", "ma55"),
        ("monday", "Monday we met", "Monday we met"),
        ("monday", "easter-monday came", "easter-monday came"),
        ("monday", "it was\nmonday again", "it was monday again"),
        ("monday", "1990 came\n2000 went", "1990 came 2000 went"),
        ("monday", "monday \tmonday came\nmonday went", "monday came monday went"),
        ("monday", "monday \t\n", ""),
        ("monday", "monday GO ON\n", "GO ON"),
        ("monday", "monday-2 go on\n", "go on"),
        ("monday", "rec7 \tgo on\n", "go on"),
        ("rec001", "rec001\n", ""),
        ("001", "ann-001 go on", "go on"),
        ("my talk", "my_talk go on", "go on"),
        ("talk", "ann-1 go\nbob-1 on", "go on"),
        ("talk", "talk-00000000 go\non\ntalk-00002000 now", "go on now"),
        ("talk", "0.5\t1.5\tgo on\n\\\t1.0\t2.0\n2,0\t3,0\tnow\n", "go on now"),
    ],
)
def test_an_id_is_told_from_a_word(tmp_path, caplog, name, text, expected):
    assert words(tmp_path, {f"{name}.wav": "", f"{name}.txt": text}) == expected
    assert not caplog.messages


def test_a_name_that_may_be_an_id_is_kept_and_named_unless_most_files_begin_so(tmp_path, caplog):
    assert words(tmp_path, {"go.wav": "", "go.txt": "go on"}) == "go on"
    assert "go.txt:1: 'go' may be a spoken word" in caplog.text
    with pytest.raises(TbsrError, match="may be a spoken word"):
        read(tmp_path, {"monday.wav": "", "monday.txt": "monday go on"})


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "a-1 \tgo on\na-2 \tgo in\n", "a.txt:2: this looks like an N-best list"),
        ("a.txt", "b \tgo on\n", "the id of another recording"),
        ("a.txt", "a \tG OW AA N\n", "holds phones"),
        ("a.txt", "a \tn a l a w i k u ng\n", "holds phones"),
        ("a.ctm", format_recording([aligned()], Form("ctm", unit="phone")), "holds phones"),
        ("a.ctm", "a 1 0.1 0.2 go\nb 1 0.1 0.2 on", "a.ctm:2: b is a second recording"),
        ("a.ctm", "a 1 nan 0.2 go", "a.ctm:1: cannot read this line"),
        ("a.json", format_recording([said("go")], Form("json"))[:-5], "not one JSON document"),
        ("a.srt", "go on", "cannot be read as SubRip"),
        ("a.srt", CUE + "go\n\n2\n00:00:03,000 -> 00:00:04,000\non", "cannot read the times"),
        ("a.srt", "1\n00:00:03,000 --> 00:00:02,000\ngo", "does not end after its start"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\ngo\n\non", "a.vtt:6: this is no cue"),
    ],
)
def test_a_draft_that_cannot_serve_says_why(tmp_path, name, text, message):
    with pytest.raises(TbsrError, match=message):
        read(tmp_path, {"a.wav": "", "b.wav": "", name: text})


@pytest.mark.parametrize(
    ("name", "times"),
    [
        ("json", [(60, 61.2), (70, 71.2)]),
        ("vtt", [(60, 61.2), (70, 71.2)]),
        ("srt", [(60, 61.2), (70, 71.2)]),
        ("ctm", [(59.8, 61.4), (69.8, 71.4)]),
    ],
)
def test_timed_formats_give_segments(tmp_path, name, times):
    parts = [said("go on", 60, "x", "ann", 0.6), said("not now", 70, "y", "bob", 0.6)]
    found = read(tmp_path, {"a.wav": "", f"a.{name}": format_recording(parts, Form(name))})
    assert [(u.start, u.end) for u in found] == times
    speakers = ["ann", "bob"] if name in ("json", "vtt") else [tmp_path.name] * 2
    assert [u.speaker for u in found] == speakers


def test_json_is_corrected_in_either_field(tmp_path):
    def corrected(text, word, **fields):
        document = json.loads(format_recording([said("go")], Form("json")))
        document["utterances"][0] |= {"text": text, "words": [{"word": word}]} | fields
        return words(tmp_path, {"a.wav": "", "a.json": json.dumps(document, sort_keys=True)})

    assert corrected("no", "go") == corrected("go", "no") == corrected("no", "no") == "no"
    for arguments, fields in [(("no", "so"), {}), (("no", "go"), {"checksum": None})]:
        with pytest.raises(TbsrError, match="delete the field that is wrong"):
            corrected(*arguments, **fields)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.SRT",
            "\ufeff"
            + (CUE + "{\\an8}- <i>R&amp;D</i>\n- <font size=2>is</font>").replace("\n", "\r\n"),
        ),
        (
            "a.vtt",
            "WEBVTT x\n\nSTYLE\n::cue {}\n\nid\n00:01.000 --> 00:02.500 line:0\n"
            "<b>R&amp;D</b>&nbsp;<ruby>is<rt>iz</rt></ruby>",
        ),
        (
            "a.vtt",
            "WEBVTT\n\n00:01.000 --> 00:02.500\nR&amp;D<00:01.500><c> is</c>\n\n"
            "00:02.500 --> 00:02.510\nR&amp;D is",
        ),
    ],
)
def test_other_peoples_subtitles(tmp_path, name, text):
    [only] = read(tmp_path, {"a.wav": "", name: text})
    assert (only.start, only.end, only.words) == (1, 2.5, ("R&D", "is"))


@pytest.mark.parametrize("tiers", [(), ["*phrases"]])
def test_a_text_draft_takes_its_segments_from_the_annotation_file(tmp_path, tiers):
    parts = [said("x", 1, "x", "ann"), said("y", 5, "y", "bob")]
    empty = format_recording(parts, Form("eaf")).replace(">x<", "><").replace(">y<", "><")
    (tmp_path / "a.wav").touch()
    (tmp_path / "a.eaf").write_text(empty)
    draft([tmp_path], tmp_path, "text")
    found = read_data_dir(tmp_path, need_text=True, tiers=tiers)
    assert [(u.speaker, u.start, u.end) for u in found] == [("ann", 1, 1.3), ("bob", 5, 5.3)]
    assert [u.id for u in utterances_of([tmp_path])] == [u.id for u in found]


def test_transcripts_that_agree_are_one_and_those_that_differ_are_refused(tmp_path):
    files = {f"a{SUFFIXES[n]}": format_recording([said("go on")], Form(n)) for n in ("srt", "eaf")}
    assert words(tmp_path, files | {"a.wav": "", "a.txt": "Go on!"}) == "Go on!"
    correct(tmp_path / "a.eaf", "go on", "go in")
    with pytest.raises(TbsrError, match=r"a\.txt: this and a\.eaf differ"):
        read(tmp_path)


def test_an_annotation_file_that_gives_way_to_typed_text_is_named(tmp_path, caplog):
    theirs = format_recording([said("go in")], Form("eaf")).replace("phrases", "transcription")
    assert words(tmp_path, {"a.wav": "", "a.txt": "go on", "a.eaf": theirs}) == "go on"
    assert "a.eaf: this is not used, since a.txt comes first" in caplog.text


def test_subtitles_do_not_change_what_is_transcribed(tmp_path):
    read(tmp_path, {"a.wav": "", "a.srt": CUE + "go"})
    assert [(u.id, u.end) for u in utterances_of([tmp_path])] == [("a", None)]


@pytest.mark.parametrize(("stale", "kept"), [("text", "eaf"), ("eaf", "text"), ("srt", "json")])
def test_an_untouched_draft_gives_way_to_a_corrected_one(tmp_path, stale, kept):
    (tmp_path / "a.wav").touch()
    for name in (stale, kept):
        draft([tmp_path], tmp_path, name)
    correct(tmp_path / f"a{SUFFIXES[kept]}", "go on", "go in")
    assert words(tmp_path) == "go in"
    assert [u.id for u in utterances_of([tmp_path])] == ["a"]
    correct(tmp_path / f"a{SUFFIXES[stale]}", "go on", "go up")
    with pytest.raises(TbsrError, match="differ"):
        read(tmp_path)


def test_a_namesakes_draft_is_not_this_recordings(tmp_path, caplog):
    for day in ("mon", "tue"):
        (tmp_path / day).mkdir()
        (tmp_path / day / "x.wav").write_text(day)
    draft([tmp_path / "tue/x.wav"], tmp_path / "mon", "text", "tuesday")
    with pytest.raises(TbsrError, match="may be that of another recording"):
        read(tmp_path / "mon")
    draft([tmp_path / "mon/x.wav"], tmp_path / "mon", "text", "monday")
    assert words(tmp_path / "mon") == "monday"


def test_a_draft_whose_id_has_lost_its_tab_is_refused(tmp_path):
    (tmp_path / "monday.wav").touch()
    draft([tmp_path], tmp_path, "text")
    correct(tmp_path / "monday.txt", "\t", "")
    with pytest.raises(TbsrError, match="may be a spoken word"):
        read(tmp_path)
