import gzip
import shutil
from importlib import resources

import pytest
import soundfile
from corpus_files import snapshot

from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.prepare import demo, wsj
from tbsr.lang.arpa import read_vocabulary
from tbsr.lang.lexicon import read_lexicon

DATA = resources.files("tbsr.corpus") / "demo_data"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    demo.unpack(folder / "discs")
    wsj.prepare(folder / "discs", folder)
    return folder


@pytest.fixture(scope="module")
def sets(folder):
    return {name: read_data_dir(folder / name, need_text=True) for name in ("train", "dev", "test")}


def test_the_package_holds_less_than_5_megabytes():
    assert sum(len(file.read_bytes()) for file in DATA.iterdir()) < 5e6


def test_all_the_speech_reaches_the_data_folders(sets):
    sounds = [soundfile.info(u.source) for utterances in sets.values() for u in utterances]
    assert len(sounds) == len((DATA / demo.MANIFEST).read_text().splitlines())
    assert {(sound.format, sound.samplerate) for sound in sounds} == {("NIST", 16000)}
    assert 20 < sum(sound.duration for sound in sounds) / 60 < 25
    assert all({u.gender for u in utterances} == {"f", "m"} for utterances in sets.values())


def test_dev_and_test_have_voices_and_sentences_of_their_own(sets):
    lines = (DATA / demo.MANIFEST).read_text().splitlines()
    places = {tuple(line.split()[:2]) for line in lines}
    assert len(places) == len({voice for _, voice in places})
    sentences = [
        tuple(word for word in u.words if word[0].isalpha())
        for utterances in sets.values()
        for u in utterances
    ]
    assert len(set(sentences)) == len(sentences)


def test_the_lexicon_and_the_model_cover_the_words(folder, sets):
    words = {name: {word for u in s for word in u.words} for name, s in sets.items()}
    pronounced = set(read_lexicon(folder / "lexicon.txt").entries)
    vocabulary = set(read_vocabulary(folder / "lm.arpa")) - {"<s>", "</s>"}
    assert words["train"] - pronounced == {"<NOISE>"}
    assert {",COMMA", ".PERIOD"} <= words["train"]
    assert words["dev"] | words["test"] <= vocabulary <= pronounced


@pytest.mark.parametrize("name", demo.MODELS.values())
def test_a_model_is_normalised(name):
    lines = gzip.decompress((DATA / name).read_bytes()).decode().splitlines()
    rows = [line.split("\t") for line in lines if "\t" in line]
    probabilities = {tuple(row[1].split()): 10 ** float(row[0]) for row in rows}
    backoffs = {tuple(row[1].split()): 10 ** float(row[2]) for row in rows if len(row) == 3}

    def probability(ngram):
        return probabilities.get(ngram) or backoffs.get(ngram[:-1], 1) * probability(ngram[1:])

    words = [ngram for ngram in probabilities if len(ngram) == 1]
    for history in [(), *list(backoffs)[::20]]:
        assert sum(probability(history + word) for word in words) == pytest.approx(1, abs=1e-4)


def test_unpacking_again_reads_no_audio_and_touches_nothing(folder, monkeypatch):
    before = snapshot(folder)
    monkeypatch.delattr("tbsr.corpus.prepare.wsj_tree.read_audio")
    demo.unpack(folder / "discs")
    assert snapshot(folder) == before


@pytest.mark.slow
def test_a_lost_file_is_unpacked_again(tmp_path, folder):
    discs = shutil.copytree(folder / "discs", tmp_path / "discs")
    lost = next(discs.rglob("*.wv1"))
    content = lost.read_bytes()
    lost.unlink()
    demo.unpack(discs)
    assert lost.read_bytes() == content
