import logging
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from corpus_files import make_files, snapshot
from shorten_sphere import shortened_sphere

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.prepare import wsj
from tbsr.corpus.prepare.wsj_discs import BIGRAM, SPEAKER_INFO, TEST_INDEX, TRAIN_INDEX, TRIGRAM
from tbsr.corpus.prepare.wsj_tree import DOCUMENTS, write_tree
from tbsr.corpus.utterance import Utterance
from tbsr.errors import FileError
from tbsr.lang.arpa import read_vocabulary
from tbsr.lang.lexicon import read_lexicon

PCM = np.arange(-400, 400, dtype=np.int16)
SPOKEN = {
    "train": [("f", r"[loud_breath] Sales rose \.PERIOD"), ("m", r"Mr\. Lee . left")],
    "dev": [("m", "[tongue_click] Sales fell"), ("m", "Sales soared")],
    "test": [("f", "Sales: *rose* [door_slam]")],
}
EXPECTED = {
    "train": [
        ("011c0101", "011", "f", "<NOISE> SALES ROSE .PERIOD"),
        ("012c0101", "012", "m", "MR. LEE LEFT"),
    ],
    "dev": [("211c0101", "211", "m", "SALES FELL")],
    "test": [("411c0101", "411", "f", "SALES ROSE")],
}


def model(*words):
    unigrams = "".join(f"-1 {word}\n" for word in ("<s>", "</s>", *words))
    return f"\\data\\\nngram 1={len(words) + 2}\n\n\\1-grams:\n{unigrams}\n\\end\\\n".encode()


@pytest.fixture
def discs(tmp_path):
    audio = tmp_path / "sound.wav"
    soundfile.write(audio, PCM, 16000)
    sets = {
        name: [
            Utterance("", str(audio), g, words=tuple(text.split()), gender=g) for g, text in rows
        ]
        for name, rows in SPOKEN.items()
    }
    models = {TRIGRAM: model("sales", "ROSE", "FELL", "BONDS"), BIGRAM: model("SALES", "SOARED")}
    write_tree(tmp_path / "discs", sets, models)
    return tmp_path / "discs"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def read_sets(out):
    return {p.parent.name: read_data_dir(p.parent, need_text=True) for p in out.glob("*/wav.scp")}


def summary(out):
    return {
        name: [(u.id, u.speaker, u.gender, " ".join(u.words)) for u in utterances]
        for name, utterances in read_sets(out).items()
    }


def merged(name):
    return name.partition("/")[2]


LAYOUTS = {
    "a folder a disc": lambda name: name,
    "below csr_1": lambda name: f"csr_1/{name}",
    "merged": merged,
    "inside wsj0": lambda name: merged(merged(name)),
    "upper case": str.upper,
    "transcripts apart": lambda name: (
        f"11-4.1/wsj0/transcrp/dots/{merged(merged(name))}" if name.endswith(".dot") else name
    ),
    "converted": lambda name: name.replace(".wv1", ".wav"),
    "converted, with both suffixes": lambda name: name.replace(".wv1", ".wv1.wav"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_corpus(tmp_path, discs, out, layout):
    for path in filter(Path.is_file, discs.glob("*/**/*")):
        copy = tmp_path / "my copy" / LAYOUTS[layout](path.relative_to(discs).as_posix())
        copy.parent.mkdir(parents=True, exist_ok=True)
        if copy.suffix == ".wav":
            soundfile.write(copy, PCM, 16000)
        else:
            shutil.copy(path, copy)
    wsj.prepare(tmp_path / "my copy", out)
    assert summary(out) == EXPECTED
    for utterances in read_sets(out).values():
        np.testing.assert_array_equal(read_audio(utterances[0], 16000), PCM / 32768)


def test_the_first_microphone_is_read_from_shorten(discs, out):
    for path in discs.rglob("*.wv1"):
        path.write_bytes(shortened_sphere(PCM))
        path.with_suffix(".wv2").write_bytes(shortened_sphere(-PCM))
    wsj.prepare(discs, out)
    assert summary(out) == EXPECTED
    np.testing.assert_array_equal(read_audio(read_sets(out)["dev"][0], 16000), PCM / 32768)


def test_the_lexicon_covers_the_transcripts_and_the_model(discs, out):
    wsj.prepare(discs, out)
    words = {"SALES", "ROSE", "FELL", "BONDS", ".PERIOD", "MR.", "LEE", "LEFT"}
    assert set(read_lexicon(out / "lexicon.txt").entries) == words
    assert "BONDS" in read_vocabulary(out / "lm.arpa")


def test_the_bigram_brings_its_own_vocabulary(discs, out):
    wsj.prepare(discs, out, bigram=True)
    assert "SOARED" in read_vocabulary(out / "lm.arpa")
    assert summary(out)["dev"] == [("211c0102", "211", "m", "SALES SOARED")]


def test_speaker_401_is_left_out(discs, out):
    index = discs / DOCUMENTS / TRAIN_INDEX
    index.write_text(f"{index.read_text()}11_2_1: wsj0/si_tr_s/401/401c0201.wv1\n")
    files = {"401c0201.wv1": "", "401c0200.dot": "Sales fell (401c0201)"}
    make_files(discs / "11-2.1/wsj0/si_tr_s/401", files)
    wsj.prepare(discs, out)
    assert summary(out) == EXPECTED


def test_the_latest_disc_has_the_documents_that_count(discs, out):
    make_files(discs / "11-2.1/wsj0", {TEST_INDEX: "11_14_1:wsj0/si_et_05/440/440c0201"})
    wsj.prepare(discs, out)
    assert summary(out) == EXPECTED


def test_training_genders_may_be_missing_or_given(tmp_path, discs, out, caplog):
    make_files(discs / DOCUMENTS, {SPEAKER_INFO: "; Speakers\nID Sex\n--- ---\n411 F 31\n"})
    wsj.prepare(discs, out)
    assert [u.gender for u in read_sets(out)["train"]] == [None, None]
    assert "2 training speakers, such as 011, have no known gender" in caplog.text

    make_files(tmp_path, {"genders": "011 f\n012 M\n211 m\n", "prose": "They are all women.\n"})
    wsj.prepare(discs, out, spk2gender=tmp_path / "genders")
    assert summary(out) == EXPECTED
    with pytest.raises(FileError, match="prose: found no gender"):
        wsj.prepare(discs, out, spk2gender=tmp_path / "prose")


@pytest.mark.parametrize("lost", ["012c0101.wv1", "012c0100.dot"])
def test_a_partial_copy_is_used_and_its_counts_are_logged(discs, out, caplog, lost):
    caplog.set_level(logging.INFO)
    next(discs.rglob(lost)).unlink()
    wsj.prepare(discs, out)
    assert summary(out)["train"] == EXPECTED["train"][:1]
    assert lost in caplog.text
    assert "found 1 training utterances; the published corpus has 7138" in caplog.text


def test_a_rerun_changes_nothing_until_the_discs_do(discs, out):
    wsj.prepare(discs, out)
    before = snapshot(out)
    wsj.prepare(discs, out)
    assert snapshot(out) == before
    shutil.rmtree(discs / "11-6.1")
    wsj.prepare(discs, out)
    assert not (out / "dev").exists()


@pytest.mark.parametrize(
    ("lost", "message"),
    [
        (".", "no such folder"),
        ("11-13.1", f"found no wsj0/{TRAIN_INDEX}"),
        (f"{DOCUMENTS}/doc/lng_modl", f"found no wsj0/{TRIGRAM}"),
        ("11-14.1", r"si_et_05.ndx: found none .* wsj0/si_et_05/411/411c0101.wv1, below .*discs"),
    ],
)
def test_a_missing_part_is_named_before_anything_is_written(discs, out, lost, message):
    shutil.rmtree(discs / lost)
    with pytest.raises(FileError, match=message):
        wsj.prepare(discs, out)
    assert not out.exists()


def test_another_folder_or_a_damaged_index_is_an_error(discs, out):
    with pytest.raises(FileError, match="found no wsj0, DISC/wsj0"):
        wsj.prepare(discs / "11-1.1/wsj0/si_tr_s", out)
    make_files(discs / DOCUMENTS, {TEST_INDEX: ";; Index\nnonsense\n"})
    with pytest.raises(FileError, match=r"si_et_05\.ndx:2: expected a line like"):
        wsj.prepare(discs, out)
