"""`tbsr explain`."""

import re

import networkx as nx
import pytest
import soundfile

from tbsr.cli.parser import build_parser
from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.errors import TbsrError


@pytest.fixture
def utterance(corpus):
    return read_data_dir(corpus / "small" / "test", need_text=True)[0]


@pytest.fixture
def explain(tmp_path, monkeypatch):
    """The command in this process, which is quicker, and in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def call(*given):
        arguments = build_parser().parse_args(["explain", *map(str, given)])
        arguments.handler(arguments)

    return call


def test_a_recording_gets_a_page_and_a_graph(tbsr, trained, utterance, tmp_path):
    audio, page, graph = (tmp_path / name for name in ("a.wav", "new/a.html", "a.graphml"))
    soundfile.write(audio, read_audio(utterance, 16_000), 16_000)
    options = "--out", page, "--graph", graph, "--reference", "ZYX"
    done = tbsr("explain", trained / "model", audio, *options)
    assert done.returncode == 0, done.stderr
    name, *words = done.stdout.split()
    assert name == "a"
    assert re.findall('"heard">(.*?)<', page.read_text()) == words
    assert "does not know ZYX" in page.read_text()
    assert nx.read_graphml(graph).number_of_edges() > len(words) > 2


def test_an_utterance_is_explained_as_it_was_scored(explain, trained, utterance, tmp_path, capsys):
    words = read_transcripts(trained / "details" / "test" / "hyp.txt")[utterance.id]
    explain(trained, "--graph", "graph.json", utterance.id)
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["graph.json"]
    explain(trained, "--utterance", utterance.id, "--set-name", "test", "--out", "page.html")
    assert capsys.readouterr().out.split() == [utterance.id, *words] * 2
    assert f'<span class="said">{utterance.words[0]}<' in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("a.wav", "give --out"),
        ("a.wav --out mine.html", "did not write this file"),
        ("a.wav --out page.wav", "ends in .html"),
        ("a.wav --out mine.html/new/page.html", "cannot write here"),
        ("a.wav --out page.html --graph mine.json", "tbsr did not write this"),
        ("a.wav --out page.html --graph graph.dot", "must end in .graphml, .gexf or .json"),
        ("--out page.html", "name one thing"),
        ("a.wav --utterance a --out page.html", "name one thing"),
        ("a.wav --set-name dev --out page.html", "--set-name is for an utterance"),
        ("--utterance a --reference B --out page.html", "--reference is for an audio file"),
    ],
)
def test_mistakes_are_refused_before_the_model_is_read(explain, tmp_path, given, message):
    for name in ("mine.html", "mine.json"):
        (tmp_path / name).write_text("mine")
    with pytest.raises(TbsrError, match=message):
        explain("no model", *given.split())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine", "mine"]


@pytest.mark.parametrize("option", ["--lm", "--lexicon"])
def test_a_swapped_file_reaches_the_recogniser(explain, trained, utterance, option):
    with pytest.raises(TbsrError, match=r"missing\.txt"):
        explain(trained, utterance.source, option, "missing.txt", "--out", "page.html")
