import json
import os
import re
import shutil
from pathlib import Path

import pytest
import soundfile
import yaml

ROOT = Path(__file__).parents[2]
AN4 = os.environ.get("TBSR_AN4")


def wer(exp, name):
    return json.loads((exp / "results.json").read_text())["sets"][name]["wer"]


@pytest.fixture
def little(corpus, tmp_path_factory):
    """Options that run the WSJ recipe on a part of each set, with little training."""
    discs = shutil.copytree(corpus / "discs", tmp_path_factory.mktemp("little") / "discs")
    index = next(discs.rglob("si_et_05.ndx"))
    index.write_text("".join(index.read_text().splitlines(keepends=True)[-3:]))
    small = [f"--{name}={corpus / 'small' / name}" for name in ("train", "dev")]
    quick = ["--set=align.flat_iterations=8", "--set=metric.epochs=1", "--set=metric.checkpoints=1"]
    return "--corpus", discs, *small, *quick


@pytest.mark.slow
def test_the_main_job_runs_the_demo_and_says_that_it_is_synthetic(recipe, tmp_path):
    done = recipe("wsj/run.sh", "--exp", "my demo", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "synthetic" in done.stdout
    assert wer(tmp_path / "my demo", "dev") < 6
    assert recipe("wsj/run.sh", "--exp=my demo", cwd=tmp_path).stdout == done.stdout


@pytest.mark.slow
def test_table_3_in_the_papers_form_on_wsj_discs(recipe, little, tmp_path):
    done = recipe(
        "table3.sh", "wsj", *little, "--exp", tmp_path, "--config", ROOT / "conf/paper.toml"
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("stage 2 (align): run") == 1
    assert done.stderr.count("stage 8 (search): run") == 4
    rows = re.findall(r"^\| (\S+) +\| ([\d.]+) \(.*\| (\d\.\d) +\|$", done.stdout, re.MULTILINE)
    published = {"euclidean": 9.8, "mahalanobis": 9.4, "mce-diagonal": 9.3, "mce-sparse": 8.9}
    assert {kind: float(rate) for kind, _, rate in rows} == published
    assert all(float(rate) == wer(tmp_path / kind, "dev") < 15 for kind, rate, _ in rows)


@pytest.mark.slow
def test_table_4_trains_each_model_once(recipe, little, tmp_path):
    done = recipe("table4.sh", "wsj", *little, "--exp", tmp_path)
    assert done.returncode == 0, done.stderr
    runs = [
        done.stderr.count(f"({stage}): run") for stage in ("align", "project", "metric", "search")
    ]
    assert runs == [1, 2, 3, 7]
    rows = dict(re.findall(r"^\| (\S+) +\| ([\d.]+) \(", done.stdout, re.MULTILINE))
    assert len(rows) == 7
    assert all(float(rate) == wer(tmp_path / name, "dev") < 25 for name, rate in rows.items())


@pytest.mark.slow
@pytest.mark.skipif(not AN4, reason="set TBSR_AN4 to AN4's folder")
def test_an4_is_recognised(recipe, tmp_path):
    done = recipe("an4/run.sh", "--corpus", AN4, "--exp", tmp_path)
    assert done.returncode == 0, done.stderr
    assert wer(tmp_path, "held-out") < 12


def test_table_2_stands_beside_the_published_figures(recipe, tmp_path):
    rows = [f"{n % 7},{n % 2 * 9 + n % 3},{n % 2}\n" for n in range(36)]
    (tmp_path / "liver.csv").write_text("".join(["a,b,class\n", *rows]))
    done = recipe("uci/run.sh", "--corpus", tmp_path, "--seeds", "5")
    assert re.search(r"\| liver \| [\d.]+ \(39.13\) .* 0.00 \(26.03\) +\|", done.stdout), (
        done.stderr
    )
    assert "| plain 1-NN | NCA" in done.stdout


@pytest.mark.parametrize("name", ["wsj", "an4", "librispeech", "mboshi", "tusom"])
@pytest.mark.parametrize("corpus_path", ["missing", "."])
def test_a_wrong_corpus_path_is_an_error_before_any_work(recipe, tmp_path, name, corpus_path):
    options = "--corpus", corpus_path, "--exp", "exp", "--preset", "cepstra"  # it installs nothing
    done = recipe(f"{name}/run.sh", *options, cwd=tmp_path)
    assert done.returncode != 0
    assert len(done.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_a_recipe_passes_its_other_options_on(recipe, corpus, tmp_path):
    options = ["--bigram", "--stop-stage", "prepare", "--set", "metric.gammas=[2, 1, 2]"]
    done = recipe("wsj/run.sh", "--corpus", corpus / "discs", "--exp", tmp_path, *options)
    assert done.returncode == 0, done.stderr
    assert [path.name for path in (tmp_path / "log").iterdir()] == ["0-prepare.log"]
    assert re.search(r"gammas = \[\s*2.0", (tmp_path / "settings.toml").read_text())
    bigram = next((corpus / "discs").rglob("bcb05cnp.z"))
    assert (tmp_path / "data/lm.arpa").read_bytes() == bigram.read_bytes()


def test_tusoms_recipe_takes_its_phones_from_the_letters(recipe, tmp_path):
    (tmp_path / "data/wav").mkdir(parents=True)
    words = {"train": ["kʰə́ mù", "mù"], "dev": ["mə́"], "test": ["kʰù"]}
    for name, texts in words.items():
        entries = {f"{name}{n}.wav": {"tone_dias": text} for n, text in enumerate(texts)}
        (tmp_path / f"data/{name}.yml").write_text(yaml.dump(entries))
        for file in entries:
            soundfile.write(tmp_path / "data/wav" / file, [0.0] * 8000, 8000)
    options = "--exp", tmp_path / "exp", "--preset", "cepstra", "--stop-stage", "prepare"
    done = recipe("tusom/run.sh", "--corpus", tmp_path, *options)
    assert done.returncode == 0, done.stderr
    assert "\tkʰ ə́\n" in (tmp_path / "exp/lang/lexicon.txt").read_text()
