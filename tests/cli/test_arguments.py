"""No option is dropped, and paths are expanded where the shell has not done it."""

import ntpath
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

from tbsr.cli.options import settings_files
from tbsr.cli.parser import build_parser
from tbsr.errors import TbsrError
from tbsr.report import clips
from tbsr.settings.config import load_settings
from tbsr.settings.presets import find_presets

RECIPES = Path(__file__).parents[2] / "recipes"


def parse(line):
    return build_parser().parse_args(line.split())


@pytest.mark.parametrize(
    "line",
    [
        "run --train t --exp e --lm a --lm b",
        "run --train t --exp e --exp=f",
        "demo --exp e --stop-stage score --stop-stage align",
        "transcribe m a --format text --format srt",
        "align m d --out a --out b",
        "explain m a --reference x --reference y",
        "enroll m d --out n --lexicon a --lexicon b",
        "score r h --model a --model b",
        "prepare wsj c o --spk2gender a --spk2gender b",
        "study gaussian --out o --means 1 2 --means 1 3",
        "study eset --corpus a --corpus b --out o",
        "classify t --label a --label b",
    ],
)
def test_a_second_value_is_refused(line, capsys):
    with pytest.raises(SystemExit):
        parse(line)
    assert "given twice" in capsys.readouterr().err


def test_lists_add_and_a_value_may_be_restated():
    found = parse("run --train t --exp e --exp e --test a b --test c --tier x --tier y")
    assert (found.test, found.tiers) == ([*map(Path, "abc")], ["x", "y"])
    assert found.exp == Path("e")


def test_a_flag_and_its_opposite_are_refused(capsys):
    flags = "", "--header", "--no-header"
    assert [parse(f"classify t {flag}").header for flag in flags] == [None, True, False]
    with pytest.raises(SystemExit):
        parse("classify t --header --no-header")
    assert "not allowed with" in capsys.readouterr().err


def test_files_of_settings_add_in_order(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    Path("a").write_text("[search]\nbeam = 9\ntokens = 5")
    Path("b").write_text("[search]\nbeam = 7")
    found = parse("validate d --config a --config b --set graph.slack=1 --set graph.slack=2")
    settings = load_settings(found.config, found.set)
    assert (settings.search.beam, settings.search.tokens, settings.graph.slack) == (7, 5, 2)
    assert "graph.slack=2 overrides --set graph.slack=1" in caplog.text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("study gaussian --out o --samples 500", "--samples is for --learner batch"),
        ("transcribe m a --unit phone --set search.lm_weight=9", "its own search.lm_weight"),
        ("classify t.csv --folds 3", "--folds is for cross-validation"),
        ("classify t.csv --ignore x --keep 2", "both ignored and asked for"),
        ("classify t.csv --set edit=false", "needs n_neighbors=1"),
        ("classify t.csv --set distance=euclidean --set alpha=0", "needs a trained distance"),
        ("classify t.csv --set distance=euclidean --plot p.png", "--plot is for a distance"),
    ],
)
def test_an_option_that_cannot_act_is_refused(line, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{'train' if n % 3 else 'test'},{n % 5}.5,{'ab'[n % 2]}\n" for n in range(12)]
    Path("t.csv").write_text("".join(["split,x,class\n", *rows]))
    with pytest.raises(TbsrError, match=message):
        (arguments := parse(line)).handler(arguments)


def test_patterns_and_the_home_folder_are_expanded(tmp_path, monkeypatch, capsys):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (folder := tmp_path / "trip[1]").mkdir()
    for name in ("b.wav", "a.wav", "._a.wav", "a.txt"):
        (folder / name).touch()
    found = parse("transcribe ~/model ~/trip[1]/*.wav ~/trip[1]/?.txt gone.wav --out=~/why?")
    assert found.inputs == [folder / "a.wav", folder / "b.wav", folder / "a.txt", Path("gone.wav")]
    assert (found.model, found.out) == (tmp_path / "model", tmp_path / "why?")
    with pytest.raises(SystemExit):
        parse("transcribe m ~/*.mp3")
    assert "nothing matches" in capsys.readouterr().err


def test_a_name_that_exists_is_taken_as_it_is(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("~", "who?.wav", "whom.wav"):
        Path(name).touch()
    assert parse("transcribe m ~ who?.wav").inputs == [Path("~"), Path("who?.wav")]


def test_messages_are_utf_8_whatever_the_code_page(tmp_path):
    command = [sys.executable, "-m", "tbsr", "score", tmp_path / "ŋa", tmp_path / "ŋa"]
    done = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "ŋa".encode() in done.stderr


def test_a_page_links_to_audio_on_any_of_windows_drives(monkeypatch):
    class Resolved(PureWindowsPath):
        def resolve(self):
            return self

    monkeypatch.setattr(clips, "os", SimpleNamespace(path=ntpath))
    page = Resolved(r"C:\work\page.html")
    assert clips.link(Resolved(r"C:\my exp\0.flac"), page).url == "../my%20exp/0.flac"
    assert clips.link(Resolved(r"D:\my exp\0.flac"), page).url == "file:///D:/my%20exp/0.flac"


@pytest.fixture
def calls(tmp_path):
    """Run a recipe in an environment whose programs only print their arguments."""
    for name in ("tbsr", "python3"):
        (tmp_path / name).write_text('#!/bin/sh\n[ "$1" = -P ] || echo "$@" >&2\n')
        (tmp_path / name).chmod(0o755)
    (tmp_path / "e/data/dev").mkdir(parents=True)
    (tmp_path / "e/data/dev/wav.scp").touch()

    def run(line):
        script, *options = line.split()
        env = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
        command = [RECIPES / script, *options]
        return subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, env=env).stderr

    return run


def test_a_users_sets_take_the_place_of_a_recipes(calls):
    usual = calls("wsj/run.sh --corpus . --exp e")
    assert "--train e/data/train" in usual and "--dev e/data/dev" in usual
    changed = calls("wsj/run.sh --corpus . --exp e --train=a --train b --dev c")
    assert changed.endswith("--exp e --train a --train b --dev c\n")
    assert "data/train" not in changed and "data/dev" not in changed


@pytest.mark.parametrize("name", ["mboshi", "tusom"])
def test_a_field_recipe_takes_a_part_and_the_multilingual_preset_or_another(calls, name):
    prepared, usual = calls(f"{name}/run.sh --corpus . --minutes=10").splitlines()
    assert prepared.startswith(f"prepare {name} . ") and prepared.endswith("--minutes 10")
    assert f"exp/{name}_10min --dev" in usual and usual.endswith("--preset multilingual")
    line = f"{name}/run.sh --corpus . --exp e --preset cepstra --lm big"
    changed = parse(calls(line).splitlines()[1])
    assert (changed.preset, changed.lm, changed.dev[0].name) == ("cepstra", Path("big"), "dev")


@pytest.mark.parametrize(("preset", "extras"), [("encoder", "encoder"), ("cepstra", "")])
def test_a_recipe_asks_for_the_extra_that_its_preset_needs(calls, tmp_path, preset, extras):
    (tmp_path / "python3").write_text('#!/bin/sh\nprintf %s "$4" >extras\n')
    calls(f"an4/run.sh --corpus . --exp e --preset {preset}")
    assert (tmp_path / "extras").read_text() == extras


def test_files_and_assignments_apply_over_a_preset(tmp_path):
    (tmp_path / "mine.toml").write_text("project.dimensions = 30\nmetric.epochs = 2")
    found = parse(f"validate d --set metric.epochs=3 --config {tmp_path}/mine.toml --preset paper")
    settings = load_settings(settings_files(found), found.set)
    assert (settings.project.dimensions, settings.metric.epochs) == (30, 3)
    assert settings.metric.distance == "root"


def test_every_file_of_conf_is_a_preset():
    shipped = {name: load_settings(path) for name, path in find_presets().items()}
    assert shipped == {p.stem: load_settings(p) for p in RECIPES.parent.glob("conf/*.toml")}
    assert shipped["cepstra"] == load_settings(None)


def test_each_row_of_a_table_gets_the_options_and_one_folder(calls):
    said = calls("table3.sh wsj --exp e --corpus . --lm big --bigram --config paper.toml")
    rows = [parse(line) for line in said.splitlines() if line.startswith("run ")]
    assert [row.exp.name for row in rows] == [
        "euclidean",
        "mahalanobis",
        "mce-diagonal",
        "mce-sparse",
    ]
    assert {(row.lm, *row.config) for row in rows} == {(Path("big"), Path("paper.toml"))}
    assert said.count("--bigram") == 4


@pytest.mark.parametrize("script", ["wsj/run.sh", "table4.sh an4"])
@pytest.mark.parametrize("option", ["--corpus", "--exp", "--lm", "--lexicon"])
def test_a_recipe_refuses_a_second_value(calls, script, option):
    assert f"{option} is given twice" in calls(f"{script} {option} . {option}=e")
