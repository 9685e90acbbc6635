import pytest
from corpus_files import make_files

from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.prepare import an4
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError

CORPUS = {
    "etc/an4_train.fileids": "clstk/fabc/an1-fabc-b\r\nclstk/mxyz/an2-mxyz-b\r\n",
    "etc/an4_train.transcription": "<s> GO ON </s> (an2-mxyz-b)\n<s> YES </s> (an1-fabc-b)\n",
    "etc/an4_test.fileids": "test/mdef/an3-mdef-b",
    "etc/an4_test.transcription": "A B ONE (an3-mdef-b)",
    "wav/clstk/fabc/an1-fabc-b.wav": "",
    "wav/clstk/mxyz/an2-mxyz-b.flac": "",
    "wav/test/mdef/an3-mdef-b.sph": "",
}


def test_both_sets_get_words_speakers_and_genders(tmp_path):
    root = make_files(tmp_path.resolve() / "an4", CORPUS)
    an4.prepare(root, tmp_path / "out")
    first, second, third = (str(root / name) for name in CORPUS if name.startswith("wav/"))
    assert read_data_dir(tmp_path / "out/train", need_text=True) == [
        Utterance("an1-fabc-b", first, "fabc", words=("YES",), gender="f"),
        Utterance("an2-mxyz-b", second, "mxyz", words=("GO", "ON"), gender="m"),
    ]
    assert read_data_dir(tmp_path / "out/test", need_text=True) == [
        Utterance("an3-mdef-b", third, "mdef", words=("A", "B", "ONE"), gender="m")
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("etc/an4_test.transcription", "A (other)", "fileids:1: an3-mdef-b is not in"),
        ("etc/an4_test.transcription", "\nA B ONE", "transcription:2: this line has no id"),
        ("etc/an4_test.fileids", "", "lists no utterance"),
    ],
)
def test_a_damaged_list_is_named_before_anything_is_written(tmp_path, name, text, message):
    with pytest.raises(FileError, match=message):
        an4.prepare(make_files(tmp_path, {**CORPUS, name: text}), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_corpus_without_its_audio_is_an_error(tmp_path):
    make_files(tmp_path, {name: text for name, text in CORPUS.items() if name.startswith("etc/")})
    with pytest.raises(FileError, match=r"an1-fabc-b\.wav: .*train set"):
        an4.prepare(tmp_path, tmp_path / "out")


def test_a_wrong_path_is_an_error(tmp_path):
    with pytest.raises(FileError, match="no such folder"):
        an4.prepare(tmp_path / "nowhere", tmp_path / "out")
    with pytest.raises(FileError, match="name AN4's top folder"):
        an4.prepare(tmp_path, tmp_path / "out")
