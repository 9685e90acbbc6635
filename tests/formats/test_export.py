import errno
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.corpus.inputs import utterances_of
from tbsr.corpus.utterance import Utterance
from tbsr.decode.lattices.alternatives import Span
from tbsr.errors import TbsrError
from tbsr.formats.export import export
from tbsr.formats.folder import DraftFolder
from tbsr.formats.form import Form
from tbsr.formats.recordings import Recording, distinct_inputs
from tbsr.runtime.files import create_file as create
from tbsr.text.words import fold
from tbsr.transcript import Transcript

TEXT = Form("text")


def decode(utterances):
    """Each utterance says the name of its audio's folder. One called bad cannot be read."""
    for utterance in utterances:
        words = [Span(Path(utterance.source).parent.name, 0, 1, 1.0)]
        yield Transcript(
            utterance, 1, words, problem="it is damaged" if utterance.id == "bad" else None
        )


def never(utterances):
    pytest.fail("there was nothing to decode")


def segment(id, recording, start=0, speaker=None):
    source = f"/said/{recording}.wav"
    return Utterance(id, source, speaker or id, start, start + 1, recording=recording)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if "made-by" not in path.name}


def fail(code):
    def call(*arguments):
        raise OSError(code, os.strerror(code))

    return call


@pytest.fixture(params=["with links", "without links"])
def any_drive(request, monkeypatch):
    if request.param == "without links":
        monkeypatch.setattr(os, "link", fail(errno.EPERM))


def test_scattered_segments_meet_in_a_file_as_soon_as_all_are_there(tmp_path):
    def watched(utterances):
        for transcript in decode(utterances):
            seen.append(sorted(contents(tmp_path / "new/out")))
            yield transcript

    seen = []
    utterances = [segment("a", "x", 5), segment("b", "y"), segment("c", "x", 2)]
    export(utterances, watched, TEXT, tmp_path / "new/out")
    assert contents(tmp_path / "new/out") == {
        "x.txt": "c \tsaid\na \tsaid\n",
        "y.txt": "b \tsaid\n",
    }
    assert seen == [[], [], ["y.txt"]]


def test_a_kept_recording_is_decoded_only_for_a_speaker_who_is_still_needed(tmp_path, caplog):
    def watched(utterances):
        asked.extend(utterance.id for utterance in utterances)
        return decode(utterances)

    caplog.set_level("INFO")
    export([segment("b", "x")], decode, TEXT, tmp_path)
    (tmp_path / "x.txt").write_text("corrected")
    asked = []
    utterances = [segment("bad", "x", 0, "ann"), segment("b", "x", 1), segment("c", "y", 0, "ann")]
    export(utterances, watched, TEXT, tmp_path)
    assert asked == ["bad", "c"]
    assert contents(tmp_path) == {"x.txt": "corrected", "y.txt": "c \tsaid\n"}
    assert f"kept {tmp_path / 'x.txt'}" in caplog.text
    export(utterances, never, TEXT, tmp_path)


def test_a_file_that_appears_during_the_work_is_kept(tmp_path, any_drive, caplog):
    def overtaken(utterances):
        export(utterances, decode, TEXT, tmp_path)
        (tmp_path / "x.txt").write_text("theirs")
        return decode(utterances)

    caplog.set_level("INFO")
    export([segment("a", "x")], overtaken, TEXT, tmp_path)
    assert contents(tmp_path) == {"x.txt": "theirs"}
    assert "kept" in caplog.text


def test_of_many_writers_exactly_one_wins(tmp_path, any_drive):
    with ThreadPoolExecutor(8) as pool:
        won = list(pool.map(lambda n: create(tmp_path / "x", b"%d" % n * 9999), range(8)))
    assert sum(won) == 1
    assert contents(tmp_path) == {"x": str(won.index(True)) * 9999}


def test_a_dangling_link_is_not_followed(tmp_path, any_drive):
    (tmp_path / "x").symlink_to(tmp_path / "elsewhere")
    assert not create(tmp_path / "x", b"words")
    assert not (tmp_path / "elsewhere").exists()


def test_a_full_disk_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", fail(errno.ENOSPC))
    with pytest.raises(TbsrError, match="No space left"):
        export([segment("a", "x")], decode, TEXT, tmp_path)
    assert contents(tmp_path) == {}


def test_a_folder_that_cannot_be_made_is_found_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(TbsrError, match="choose another output folder"):
        export(
            [segment("a", "x")], lambda utterances: map(never, utterances), TEXT, tmp_path / "file"
        )


def test_a_recording_with_a_problem_gets_no_file_and_the_others_do(tmp_path, capsys):
    utterances = [segment("a", "x"), segment("bad", "x", 1), segment("c", "y")]
    with pytest.raises(TbsrError, match="no file for x: it is damaged"):
        export(utterances, decode, TEXT, tmp_path)
    assert list(contents(tmp_path)) == ["y.txt"]
    with pytest.raises(TbsrError, match="it is damaged"):
        export(utterances[:2], decode, Form("vtt"), None)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("name", ["srt", "vtt", "textgrid", "eaf"])
def test_standard_output_takes_the_whole_file_of_only_one_recording(name, capsys):
    with pytest.raises(TbsrError, match="--out DIR"):
        export([segment("a", "x"), segment("b", "y")], never, Form(name), None)
    export([segment("a", "x"), segment("b", "x", 3)], decode, Form(name), None)
    assert capsys.readouterr().out.count("said") >= 2


NAMES = st.sampled_from(
    [
        "../x",
        "/x",
        "a/b",
        "a_b",
        "a\\b",
        "..",
        ".x",
        "x",
        "X",
        "aux",
        "NUL.x",
        "é",
        "e\u0301",
        "a\0",
        "\udcff",
    ]
) | st.builds(lambda long, end: long * 300 + end, st.sampled_from("x語"), st.sampled_from("ab"))


@given(st.lists(st.builds(Recording, NAMES, st.sampled_from(["/a", "/b"])), unique=True))
def test_any_recordings_get_distinct_names_in_the_folder_whatever_their_order(recordings):
    def names(ordered):
        with TemporaryDirectory() as folder:
            drafts = DraftFolder(Path(folder), ordered, ".TextGrid")
            return {one: drafts.add(one, b"")[0].relative_to(folder) for one in ordered}

    paths = names(recordings)
    assert paths == names(recordings[::-1])
    assert len({fold(path.name) for path in paths.values()}) == len(recordings)
    for path in paths.values():
        assert path.parent == Path()
        assert len(os.fsencode(path.name)) <= 255
        assert not path.name.startswith(".")
        assert not PureWindowsPath(path).is_reserved()


def record(path, content=None):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content or path.parent.name)
    return path


def test_a_namesake_in_a_later_command_gets_a_draft_of_its_own(tmp_path):
    monday, tuesday, out = (
        record(tmp_path / "mon/x.wav"),
        record(tmp_path / "tue/x.wav"),
        tmp_path / "out",
    )
    for audio in (monday, tuesday):
        export(read_recordings([audio]), decode, TEXT, out)
    assert contents(out)["x.txt"] == "x \tmon\n"
    assert sorted(contents(out).values()) == ["x \tmon\n", "x \ttue\n"]
    for inputs in ([tuesday], [monday], [tuesday, monday]):
        export(read_recordings(inputs), never, TEXT, out)


def test_a_recording_is_known_by_its_sound_and_not_by_its_place(tmp_path):
    card, out = record(tmp_path / "card/x.wav"), tmp_path / "out"
    export(read_recordings([card]), decode, TEXT, out)
    out = out.rename(tmp_path / "moved")
    export(read_recordings([record(tmp_path / "archive/x.wav", "card")]), never, TEXT, out)
    for number, take in enumerate(("second take", "third take"), start=2):
        export(read_recordings([record(card, take)]), decode, TEXT, out)
        assert len(contents(out)) == number


def test_a_users_file_stands_only_for_the_recording_beside_it(tmp_path):
    monday, tuesday = record(tmp_path / "mon/x.wav"), record(tmp_path / "tue/x.wav")
    (monday.parent / "x.txt").write_text("typed")
    export(read_recordings([monday]), never, TEXT, monday.parent)
    export(read_recordings([tuesday]), decode, TEXT, monday.parent)
    assert sorted(contents(monday.parent).values()) == ["mon", "typed", "x \ttue\n"]


def test_a_draft_is_not_put_where_it_would_be_a_namesakes_transcript(tmp_path):
    monday, tuesday = record(tmp_path / "mon/x.wav"), record(tmp_path / "tue/x.wav")
    export(read_recordings([monday]), decode, TEXT, tuesday.parent)
    assert len(contents(tuesday.parent)) == 2 and "x.txt" not in contents(tuesday.parent)


def read_recordings(paths):
    return utterances_of(distinct_inputs(paths))


def test_namesakes_keep_their_files_in_another_order_or_alone(tmp_path):
    a, b, out = record(tmp_path / "a/x.wav"), record(tmp_path / "b/x.wav"), tmp_path / "out"
    export(read_recordings([a, b]), decode, TEXT, out)
    for inputs in ([b, a], [b], [tmp_path / "b/../a/x.wav"]):
        export(read_recordings(inputs), never, TEXT, out)
    (of_a,) = (name for name, text in contents(out).items() if text.endswith("\ta\n"))
    (out / of_a).unlink()
    export(read_recordings([b, a]), decode, TEXT, out)
    assert len(contents(out)) == 2
    assert contents(out)[of_a].endswith("\ta\n")


def test_a_file_is_named_as_its_audio_and_written_once(tmp_path):
    audio = tmp_path / "said/my talk.v2.wav"
    export(read_recordings([audio, audio]), decode, Form("ctm"), tmp_path)
    assert contents(tmp_path) == {"my talk.v2.ctm": "my_talk.v2 1 0.00 1.00 said 1.000\n"}
