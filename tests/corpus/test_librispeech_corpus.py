import logging

import pytest
from corpus_files import make_files

from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.prepare import librispeech
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError

SPEAKERS = ";ID |SEX| SUBSET | NAME\n1   | F | train-clean-100 | |A|B\n3 | M | dev-clean | C\n"


def make_corpus(root, subsets):
    """One speaker a subset, with two utterances."""
    files = {"SPEAKERS.TXT": SPEAKERS}
    for subset, speaker in subsets.items():
        stem = f"{subset}/{speaker}/7/{speaker}-7"
        files |= {f"{stem}-0.flac": "", f"{stem}-1.opus": ""}
        files[f"{stem}.trans.txt"] = f"{speaker}-7-0 IT'S ONE\n{speaker}-7-1 TWO\n"
    make_files(root / "LibriSpeech", files)
    return root.resolve()


def speakers(out):
    folders = (path.parent for path in out.glob("*/wav.scp"))
    return {f.name: {u.speaker for u in read_data_dir(f, need_text=True)} for f in folders}


@pytest.fixture
def root(tmp_path):
    subsets = {"train-clean-100": 1, "train-other-500": 2, "dev-clean": 3, "test-clean": 4}
    return make_corpus(tmp_path / "corpus", subsets)


@pytest.mark.parametrize("inner", ["", "LibriSpeech"])
def test_the_usual_subsets_are_chosen_and_logged(tmp_path, root, inner, caplog):
    caplog.set_level(logging.INFO)
    librispeech.prepare(root / inner, tmp_path / "out")
    assert speakers(tmp_path / "out") == {"train": {"1"}, "dev": {"3"}, "test": {"4"}}
    assert "the train set is train-clean-100" in caplog.text
    chapter = root / "LibriSpeech/train-clean-100/1/7"
    assert read_data_dir(tmp_path / "out/train", need_text=True) == [
        Utterance("1-7-0", str(chapter / "1-7-0.flac"), "1", words=("IT'S", "ONE"), gender="f"),
        Utterance("1-7-1", str(chapter / "1-7-1.opus"), "1", words=("TWO",), gender="f"),
    ]


def test_a_default_never_reuses_speakers_and_a_stale_dev_set_goes(tmp_path, root):
    librispeech.prepare(root, tmp_path / "out")
    librispeech.prepare(root, tmp_path / "out", train=["train-other-500", "dev-clean"])
    assert speakers(tmp_path / "out") == {"train": {"2", "3"}, "test": {"4"}}
    assert not (tmp_path / "out/dev").exists()


def test_mini_librispeech_tests_on_its_only_other_subset(tmp_path):
    root = make_corpus(tmp_path, {"train-clean-5": 1, "dev-clean-2": 3})
    librispeech.prepare(root, tmp_path / "out")
    assert speakers(tmp_path / "out") == {"train": {"1"}, "test": {"3"}}


def test_lists_pick_utterances_from_any_subset(tmp_path, root):
    make_files(root, {"train.list": "3-7-1\n1-7-0\n", "dev.list": "4-7-0", "test.list": "2-7-1"})
    sets = librispeech.read_sets(root, {})
    ids = {name: [u.id for u in utterances] for name, utterances in sets.items()}
    assert ids == {"train": ["3-7-1", "1-7-0"], "dev": ["4-7-0"], "test": ["2-7-1"]}


def test_mistakes_are_named_before_anything_is_written(tmp_path, root):
    out = tmp_path / "out"
    with pytest.raises(FileError, match="name the LibriSpeech folder"):
        librispeech.prepare(root / "LibriSpeech/dev-clean", out)
    with pytest.raises(FileError, match="no subset dev-other; choose among dev-clean, "):
        librispeech.prepare(root, out, dev=["dev-other"])
    with pytest.raises(FileError, match=r"found no train set; .*--train-subset"):
        librispeech.prepare(make_corpus(tmp_path / "small", {"dev-clean": 3}), out)
    with pytest.raises(FileError, match=r"test\.list:2: 9-7-0 is not in"):
        librispeech.prepare(make_files(root, {"test.list": "4-7-0\n9-7-0"}), out)
    assert not out.exists()
