"""Folders as SayMore, Common Voice, the Mboshi corpus and others lay them out."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from test_annotations import TOOLBOX
from test_plain_folder import fill, ids, pairs, summary

from tbsr.corpus.inputs import read_data_dir, utterances_of
from tbsr.errors import TbsrError

HEADER = "client_id\tpath\tsentence\tup_votes\tgender\n"


def sources(folder, need_text=True):
    return [u.source.removeprefix(f"{folder}/") for u in read_data_dir(folder, need_text=need_text)]


def test_a_saymore_session_is_its_annotated_recordings(tmp_path, caplog):
    names = ["s.session", "a.wav", "a.wav.meta", "a.wav.oralAnnotations.wav", "b.MOV"]
    names += ["a.wav_Annotations/0_to_1_Careful.wav", "b_StandardAudio.wav"]
    files = {"a.wav.annotations.eaf": TOOLBOX, "b_StandardAudio.wav.annotations.eaf": TOOLBOX}
    fill(tmp_path, dict.fromkeys(names, "") | files)
    assert sources(tmp_path) == ["a.wav", "b_StandardAudio.wav"]
    assert {*sources(tmp_path, need_text=False)} == {"a.wav", "b_StandardAudio.wav"}
    assert not caplog.messages


@pytest.fixture
def voice(tmp_path):
    tables = {
        "validated.tsv": 's1\ta.mp3\t"Open it\t2\tfemale_feminine\ns2\tb\tNow" go\t2\tmale\n'
        "s1\tc.mp3\tYes\t2\t\n",
        "train.tsv": "s2\tb.mp3\tgo\t2\tother\n",
        "invalidated.tsv": "s3\td.mp3\tno\t0\t\n",
    }
    clips = {f"clips/{name}": "" for name in ("a.mp3", "b.mp3", "c.wav", "d.mp3")}
    return fill(tmp_path, clips | {name: HEADER + rows for name, rows in tables.items()})


def test_a_common_voice_folder_is_its_validated_clips(voice):
    assert summary(voice) == [("a", "s1", '"Open it'), ("b", "s2", 'Now" go'), ("c", "s1", "Yes")]
    assert [u.gender for u in read_data_dir(voice, need_text=True)] == ["f", "m", "f"]
    assert sources(voice) == ["clips/a.mp3", "clips/b.mp3", "clips/c.wav"]


def test_one_of_its_tables_is_data_too(voice):
    assert summary(voice / "train.tsv") == [("b", "s2", "go")]
    assert [u.id for u in utterances_of([voice / "invalidated.tsv"])] == ["d"]
    with pytest.raises(TbsrError, match="do not say their sentences"):
        summary(voice / "invalidated.tsv")
    (voice / "validated.tsv").unlink()
    assert ids(voice) == ["b"]


def test_a_missing_clip_is_named_and_a_broken_line_refused(voice, caplog):
    (voice / "clips/a.mp3").unlink()
    assert ids(voice) == ["b", "c"]
    assert "validated.tsv:2: a.mp3 is not in" in caplog.text
    with pytest.raises(TbsrError, match=r"validated\.tsv:2: this line has 1 columns"):
        ids(fill(voice, {"validated.tsv": HEADER + "s1 b.mp3 go\n"}))


@given(
    sentence=st.text("a\"', \u2028\x0c\\é", min_size=1).filter(str.split),
    columns=st.permutations(["client_id", "path", "sentence", "age"]),
    end=st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_only_tabs_part_a_tables_columns(tmp_path_factory, sentence, columns, end):
    row = {"client_id": "s", "path": "a.mp3", "sentence": sentence, "age": ""}
    table = "\t".join(columns) + end + "\t".join(map(row.get, columns)) + end
    folder = fill(tmp_path_factory.mktemp("voice"), {"validated.tsv": table, "clips/a.mp3": ""})
    assert summary(folder) == [("a", "s", " ".join(sentence.split()))]


def test_mboshi_has_its_speaker_in_the_name_and_a_translation_beside_it(tmp_path, caplog):
    texts = {
        ".wav": "",
        ".mb": "Wó twεrε",
        ".mb.cleaned": "wó",
        ".fr": "Celui-ci",
        ".fr.cleaned": "",
    }
    fill(tmp_path, {f"dev/abiayi_2015_1{suffix}": text for suffix, text in texts.items()})
    assert summary(tmp_path) == [("dev-abiayi_2015_1", "abiayi", "Wó twεrε")]
    assert not caplog.messages


@pytest.mark.parametrize(
    ("audio", "text"),
    [
        ("a.wav", "a.wav.txt"),
        ("a.wav", "a.txt.txt"),
        ("A.WAV", "a.txt"),
        ("a.mkv", "a .txt"),
        ("a.MTS", "a.lab.txt"),
        ("my talk.3gp", "my_talk.txt"),
        ("a:b.wav", "a_b~0123456789ab.txt"),
        ("ann/1.wav", "ann/ann-1.txt"),
        ("ann/1.wav", "ann-1.txt"),
        ("wav/ann/1.wav", "txt/ann/1.txt"),
    ],
)
def test_names_that_leave_no_doubt_are_paired(tmp_path, audio, text):
    [(*_, words)] = summary(fill(tmp_path, {audio: "", text: "hi"}))
    assert words == "hi"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"rec.docx": ""}, "rec.docx is of a kind that is not read; save it as a plain .txt"),
        ({"rec.cha": ""}, "import it into ELAN"),
        ({"rec.slf": ""}, "it is a lattice"),
        ({"rec.fr": "oui"}, "rec.fr is of a kind that is not read"),
        ({"rec.json": '{"text": "hi", "segments": []}'}, "only its own JSON"),
        ({"drafts/rec.txt": "hi"}, "rec.txt is in another folder"),
        ({"rec.en.srt": ""}, "rename it to rec.srt"),
        ({"rec_transcript.txt": "hi"}, "rename it to rec.txt"),
        ({"metadata.csv": "file,text\nrec.wav,hi"}, "metadata.csv may list the transcripts"),
        ({"m.jsonl": '{"audio": "x/rec.wav"}'}, "m.jsonl may list"),
        ({"1-2.trans.txt": "rec HI"}, "tbsr prepare librispeech"),
        ({"text": "rec hi"}, "add a wav.scp"),
        ({"en/validated.tsv": HEADER}, "en is laid out as Common Voice"),
        ({"README": "no list"}, "put a .txt"),
    ],
)
def test_an_unpaired_layout_is_told_its_cause(tmp_path, files, message):
    with pytest.raises(TbsrError, match=message):
        summary(fill(tmp_path, files | {"rec.wav": ""}))


def test_the_cause_is_told_also_where_other_recordings_are_paired(tmp_path, caplog):
    assert ids(fill(tmp_path, pairs("a") | {"b.wav": "", "b.rtf": ""})) == ["a"]
    assert "b.rtf is of a kind that is not read" in caplog.text


def test_tiers_divide_a_file_as_they_do_its_folder(tmp_path):
    def places(*names, tiers=("tx@*",)):
        found = utterances_of([tmp_path / name for name in names], tiers=tiers)
        return [(u.id, u.speaker, u.start, u.end, u.recording) for u in found]

    fill(tmp_path, {"a.wav": "", "a.eaf": TOOLBOX, "b.wav": "", "b.wav.annotations.eaf": TOOLBOX})
    assert places("a.wav", "b.wav") == places(".")
    assert {speaker for _, speaker, *_ in places("a.wav", "b.wav")} == {"Ann"}
    assert places("a.wav", tiers=()) == [("a", "a", 0, None, "a")]
    with pytest.raises(TbsrError, match="applies to nothing"):
        places(fill(tmp_path, pairs("c")) / "c.wav")
    with pytest.raises(TbsrError, match="name its recording and add --tier"):
        places("a.eaf", tiers=())


def test_a_table_that_a_spreadsheet_has_quoted_is_the_same(voice):
    table = '"Client ID"\t"Path"\t"Sentence"\n"s"\t"a.mp3"\t"Say ""go"""\n'
    assert summary(fill(voice, {"validated.tsv": table})) == [("a", "s", 'Say "go"')]
