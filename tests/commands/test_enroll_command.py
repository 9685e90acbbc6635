from dataclasses import replace

import numpy as np
import pytest

from tbsr import Recognizer, TbsrError
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import write_data_dir
from tbsr.enrol.enrolment import enrol


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def said(corpus):
    """Some speech of one speaker who is new to the model."""
    utterances = read_data_dir(corpus / "test", need_text=True)
    theirs = [u for u in utterances if u.speaker == utterances[0].speaker]
    return [u for u in theirs if "<NOISE>" not in u.words][:6]


def renamed(utterance, old, new):
    return replace(utterance, words=tuple(new if word == old else word for word in utterance.words))


def test_recordings_become_templates_and_new_words_are_recognised(
    trained, corpus, said, tbsr, tmp_path
):
    word, before = max(said[0].words, key=len), contents(trained / "model")
    lines = map(str.split, (corpus / "lexicon.txt").read_text().splitlines())
    phones = " ".join(next(way for name, *way in lines if name == word))
    (tmp_path / "words.txt").write_text(f"Novel {phones}\n{word} K AA K AA K AA\nUNSAID OW OW\n")
    (tmp_path / "bad.wav").write_text("not audio")
    bad = replace(said[1], source=str(tmp_path / "bad.wav"))
    write_data_dir(
        tmp_path / "data", [renamed(u, word, "novel") for u in (said[0], bad, *said[2:])]
    )

    options = "--out", tmp_path / "new", "--lexicon", tmp_path / "words.txt"
    done = tbsr("enroll", trained / "model", tmp_path / "data", *options)

    assert done.returncode == 0, done.stderr
    assert "leaving out 1 utterances" in done.stderr
    assert contents(trained / "model") == before
    new = Recognizer.load(tmp_path / "new")
    assert None not in new.decoder.language.numbers(["unsaid"])
    found = new.explain(said[0].source)
    assert tuple(found.best.text.split()) == renamed(said[0], word, "Novel").words
    phones = [
        phone for found_word in found.best.words if found_word.text for phone in found_word.phones
    ]
    assert np.mean([phone.matches[0].clip.speaker == said[0].speaker for phone in phones]) > 0.5


def test_a_word_that_no_lexicon_has_comes_from_cmudict_and_enrolment_repeats(
    trained, said, workers, tmp_path
):
    first = replace(said[0], words=(*said[0].words[:-1], "kumquat"))
    assert not Recognizer.load(trained / "model").components.lexicon.find("kumquat")
    enrol(trained / "model", [first], tmp_path / "a", workers)
    enrol(tmp_path / "a", said[1:3], tmp_path / "b", workers)
    again = Recognizer.load(tmp_path / "b")
    assert None not in again.decoder.language.numbers(["kumquat"])
    assert again.components.training[-3:] == [first, *said[1:3]]
    assert tuple(again.transcribe(said[1].source).text.split()) == said[1].words


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(trained, said, workers, tmp_path):
    model, misfit = trained / "model", replace(said[0], words=said[0].words * 40)
    (tmp_path / "notes.txt").write_text("mine")
    for utterances, out, message in [
        (said, tmp_path, "something is there already"),
        (said, model, "never changed"),
        (said, model / "inside", "never changed"),
        ([misfit], tmp_path / "new", "no word could be enrolled: .* does not fit"),
        ([replace(said[0], words=())], tmp_path / "new", "its transcript is empty"),
        ([replace(said[0], words=("zyzzy",))], tmp_path / "new", "none has a pronunciation"),
    ]:
        with pytest.raises(TbsrError, match=message):
            enrol(model, utterances, out, workers)
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
