"""`tbsr run` keeps what the user put in an experiment, uses all of its inputs, and is candid."""

import json
import re
import shutil
from dataclasses import replace

import pytest
import soundfile

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import write_data_dir


@pytest.fixture
def exp(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "exp")


def test_what_the_user_added_survives_any_rerun(exp, run):
    places = (
        "model/LICENCE",
        "model/enrolled/model.json",
        "details/drafts/a.txt",
        "stages/8-search/x",
    )
    for place in places:
        (exp / place).parent.mkdir(exist_ok=True)
        (exp / place).write_text(place)
    assert "up to date" in run(exp).stderr
    assert "stage 8 (search): run" in run(exp, "--set=search.lm_weight=7").stderr
    assert [(exp / place).read_text() for place in places] == [*places]
    assert not [*exp.rglob("*.kept*")]


def test_edited_results_stay_until_they_are_outdated_and_then_are_kept(exp, run):
    places = "details/test/per_utt", "report.html", "settings.toml"
    for place in places:
        with (exp / place).open("a") as file:
            file.write("# my note")
    assert "up to date" in run(exp).stderr
    assert all("my note" in (exp / place).read_text() for place in places[:2])
    done = run(exp, "--set=search.lm_weight=7")
    assert done.returncode == 0 and "details.kept/test/per_utt" in done.stderr
    for place in ("details.kept/test/per_utt", "report.kept.html", "settings.kept.toml"):
        assert "my note" in (exp / place).read_text()
    assert not any("my note" in (exp / place).read_text() for place in places)


def test_an_edit_does_not_reach_the_experiment_that_was_taken_over(exp, run, contents, tmp_path):
    before = contents(exp)
    assert run(tmp_path / "new", "--from", exp).returncode == 0
    for path in (tmp_path / "new").rglob("*"):
        if path.is_file() and path.suffix not in (".npy", ".npz"):
            path.write_text("edited")
    assert contents(exp) == before


def test_the_generated_lexicon_is_safe_to_edit(run, tmp_path):
    def prepare(lexicon=None):
        return run(tmp_path, "--stop-stage=0", lexicon=lexicon)

    offered, inner = tmp_path / "lang/lexicon.txt", tmp_path / "stages/0-prepare/lexicon.txt"
    assert f"--lexicon {offered}" in prepare().stderr
    edited = offered.read_text() + "ZYZZYVA Z IH Z IH V AH\n"
    for path in (offered, inner):
        path.write_text(edited)
    assert "cannot be an input" in prepare(inner).stderr
    assert "kept, but not used" in prepare().stderr
    assert prepare(offered).returncode == 0
    assert "ZYZZYVA" in (tmp_path / "stages/0-prepare/lexicon.json").read_text()
    assert (
        offered.read_text()
        == (tmp_path / "stages/0-prepare.kept/lexicon.txt").read_text()
        == edited
    )


def test_an_input_is_never_an_output(exp, run, contents):
    before = contents(exp)
    refused = run(exp, "--lm-text", exp / "details/test/hyp.txt", lm=None)
    assert refused.returncode == 1 and "cannot be an input" in refused.stderr
    assert contents(exp) == before
    settings = (exp / "settings.toml").read_text()
    run(exp, "--config", exp / "settings.toml", "--set=search.lm_weight=7", "--stop-stage=0")
    assert (exp / "settings.toml").read_text() == settings
    assert "lm_weight = 7" in (exp / "settings-used.toml").read_text()


def test_several_training_folders_are_all_trained_on(run, corpus, tmp_path):
    done = run(tmp_path, "--train", corpus / "dev", "--dev", corpus / "test", "--stop-stage=1")
    sizes = {
        name: len(read_data_dir(corpus / name, need_text=True))
        for name in ("small/train", "dev", "small/dev", "test")
    }
    assert f"train: {sizes['small/train'] + sizes['dev']} utterances" in done.stderr
    assert f"dev: {sizes['small/dev'] + sizes['test']} utterances" in done.stderr


def test_overlap_is_named_beside_the_figure_even_in_another_format(
    exp, run, corpus, tbsr, tmp_path
):
    train, dev, test = (
        read_data_dir(corpus / "small" / name, need_text=True) for name in ("train", "dev", "test")
    )
    assert not any(
        s["overlap"] for s in json.loads((exp / "results.json").read_text())["sets"].values()
    )
    soundfile.write(tmp_path / "copy.mp3", read_audio(train[1], 44100) / 2, 44100)
    copy = replace(train[1], id="copy", source=str(tmp_path / "copy.mp3"))
    write_data_dir(tmp_path / "test", [train[0], copy, dev[0], test[0]])
    said = "2 of its 4 utterances are also in the training data; "
    said += "1 of its 4 utterances are also in the tuning set"
    assert run(exp, test=tmp_path / "test").stdout.endswith(f"] test (overlap: {said})\n")
    assert said in (exp / "report.html").read_text()
    assert said in tbsr("compare", exp, exp).stdout


@pytest.mark.slow
def test_five_utterances_get_one_sentence_on_how_much_is_needed(run, corpus, trained, tmp_path):
    write_data_dir(tmp_path / "few", read_data_dir(corpus / "train", need_text=True)[:5])
    done = run(tmp_path / "exp", train=tmp_path / "few", dev=None, test=None)
    assert len(re.findall(r"\d+ seconds .* too little: .* 5 minutes", done.stderr)) == 1
    assert "too little" in (tmp_path / "exp/report.html").read_text()
    assert "too little" not in (trained / "report.html").read_text()
