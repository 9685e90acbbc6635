"""A model that a release has saved keeps opening.

released/format-N.tar.xz was trained on a fifth of the demo by the commit that released format N,
and format-N.txt is what that commit recognised in the demo's test set.
"""

import tarfile
from pathlib import Path

import pytest

from tbsr import Recognizer
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.scoring.wer import score

RELEASED = Path(__file__).parent / "released"


@pytest.fixture(params=["format-4"])
def released(request, tmp_path):
    with tarfile.open(RELEASED / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "model", read_transcripts(RELEASED / f"{request.param}.txt")


def test_it_recognises_what_it_did_and_stays_as_it_is(released, corpus, tbsr, contents, tmp_path):
    (model, expected), before = released, contents(released[0])
    (tmp_path / "hyp").write_text(tbsr("transcribe", model, corpus / "test").stdout)
    counts = score(expected, read_transcripts(tmp_path / "hyp"))
    assert counts.words > 400 and counts.errors <= 2
    assert contents(model) == before


def test_it_aligns_explains_and_enrols(released, corpus, tbsr, tmp_path):
    model, said = released[0], read_data_dir(corpus / "small/dev", need_text=True)[0]
    assert tbsr("enroll", model, corpus / "small/dev", "--out", tmp_path / "new").returncode == 0
    for recognizer in map(Recognizer.load, (model, tmp_path / "new")):
        assert recognizer.align(said.source, text=said.words).text.split() == [*said.words]
        explanation = recognizer.explain(said.source)
        assert explanation.best.text == recognizer.transcribe(said.source).text != ""
        assert all(phone.matches for word in explanation.best.words for phone in word.phones)
