import random

import numpy as np
import pytest
import soundfile
import yaml
from corpus_files import make_files
from hypothesis import given, settings
from hypothesis import strategies as st

from tbsr.corpus.audio.duration import duration, estimate_duration
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.prepare import mboshi, tusom
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError

TRAIN = [f"{speaker}_day_{n}" for speaker in ("ana", "ben") for n in range(15)]
TEST = ["ana_night_1", "cid_night_1"]


def record(path, seconds=10):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.zeros(8000 * seconds), 8000)
    return str(path)


def ids(utterances):
    return {u.id for u in utterances}


@pytest.fixture(scope="module")
def mboshi_root(tmp_path_factory):
    root = tmp_path_factory.mktemp("mboshi")
    for folder, names in (("train", TRAIN), ("dev", TEST)):
        for name in names:
            stem = f"full_corpus_newsplit/{folder}/{name}"
            record(root / f"{stem}.wav")
            make_files(root, {f"{stem}.mb": "Wó, lέ!", f"{stem}.mb.cleaned": "wó lέ\r\n"})
    (root / "full_corpus_newsplit/dev/._ana_night_1.mb.cleaned").write_bytes(b"\0\5\x16\7")
    return root


def test_mboshi_is_tested_on_its_dev_and_tuned_on_a_part_of_its_train(mboshi_root, tmp_path):
    mboshi.prepare(mboshi_root, tmp_path)
    train, dev, test = (read_data_dir(tmp_path / name, need_text=True) for name in mboshi.SETS)
    assert sorted(u.id for u in train + dev) == sorted(TRAIN)
    assert len(dev) == 4
    assert [(u.id, u.speaker, u.words) for u in test] == [
        (name, name[:3], ("wó", "lέ")) for name in TEST
    ]
    assert mboshi.read_sets(mboshi_root / "full_corpus_newsplit") == mboshi.read_sets(mboshi_root)


def test_a_part_is_the_start_of_the_published_order_and_changes_no_other_set(mboshi_root, caplog):
    order, whole = sorted(TRAIN), mboshi.read_sets(mboshi_root)
    random.Random(0).shuffle(order)
    for minutes, count in ((1, 6), (2.1, 13), (60, 26)):
        part = mboshi.read_sets(mboshi_root, minutes)
        assert [u.id for u in part["train"]] == order[:count]
        assert (part["dev"], part["test"]) == (whole["dev"], whole["test"])
    assert "only 4.3 minutes" in caplog.text


def test_a_list_replaces_its_set_and_is_kept_out_of_the_others(mboshi_root, tmp_path):
    make_files(tmp_path, {"dev.list": f"{TRAIN[0]}\r\n\r\n{TEST[0]}"})
    sets = mboshi.read_sets(mboshi_root, lists=tmp_path)
    assert [*map(ids, sets.values())] == [{*TRAIN[1:]}, {TRAIN[0], TEST[0]}, {TEST[1]}]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "found no train.list"),
        ({"dev.list": "\nana.wav"}, r"dev.list:2: the corpus has no ana\.wav"),
        ({"train.list": TRAIN[0], "test.list": TRAIN[0]}, "test.list:1: .* also in train.list"),
        ({"train.list": "\n".join(TRAIN)}, "no utterance is left for the dev set"),
    ],
)
def test_a_wrong_list_is_named(mboshi_root, tmp_path, files, message):
    with pytest.raises(FileError, match=message):
        mboshi.read_sets(mboshi_root, lists=make_files(tmp_path, files))


def tusom_files(root, train):
    other = "b-1.wav:\n  tone_dias: no\n"
    return make_files(
        root, {"data/train.yml": train, "data/dev.yml": other, "data/test.yml": other}
    )


def test_tusom_has_tones_as_diacritics_and_no_stray_controls(tmp_path):
    entry = 'a-1.wav:\n  gloss: dog\n  no_tones: ki mu\n  tone_dias: "kɯ\\x1D̂ mù"\n'
    root = tusom_files(tmp_path.resolve(), entry)
    first, second = record(root / "data/wav/a-1.wav"), record(root / "data/wav/b-1.flac")
    tusom.prepare(root, root / "out")
    assert [read_data_dir(root / "out" / name, need_text=True) for name in ("train", "test")] == [
        [Utterance("a-1", first, "tusom", words=("kɯ̂", "mù"))],
        [Utterance("b-1", second, "tusom", words=("no",))],
    ]


def test_a_part_of_tusom(tmp_path):
    tusom_files(tmp_path, yaml.dump({f"{n}.wav": {"tone_dias": "a"} for n in range(9)}))
    for n in range(9):
        record(tmp_path / f"data/wav/{n}.wav", 25)
    assert len(tusom.read_sets(tmp_path / "data", minutes=1)["train"]) == 3


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.text("nolu1ʔəɯ:'#", min_size=1), min_size=1, max_size=4), st.booleans())
def test_tusoms_words_come_back_however_yaml_quotes_them(tmp_path_factory, words, unicode):
    text = yaml.dump({"a.wav": {"tone_dias": " ".join(words)}}, allow_unicode=unicode)
    root = tusom_files(tmp_path_factory.mktemp("tusom"), text)
    assert tusom.read_sets(root)["train"][0].words == tuple(words)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no recording"),
        ("a.wav:\n  gloss: dog", "a.wav has no tone_dias"),
        ("a.wav: dog", "a.wav has no tone_dias"),
        ("a.wav:\n  gloss: a: b", "train.yml:2: this is not YAML"),
    ],
)
def test_a_damaged_table_of_tusom_is_named(tmp_path, text, message):
    with pytest.raises(FileError, match=message):
        tusom.read_sets(tusom_files(tmp_path, text))


def test_durations_come_from_times_headers_or_decoding(tmp_path):
    wav, mp3 = record(tmp_path / "a.wav", 3), record(tmp_path / "a.mp3", 3)
    utterances = [
        Utterance("whole", wav, "s"),
        Utterance("rest", wav, "s", start=1),
        Utterance("segment", wav, "s", start=1, end=1.5),
        Utterance("decoded", mp3, "s"),
        Utterance("unreadable", str(tmp_path / "none.wav"), "s"),
    ]
    assert [*map(duration, utterances)] == pytest.approx([3, 2, 0.5, 3, 0], abs=0.1)
    assert estimate_duration(utterances * 50) == pytest.approx(50 * 8.5, rel=0.1)
    assert estimate_duration([]) == 0
