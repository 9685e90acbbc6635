"""`tbsr study gaussian`, as a process."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tbsr.analysis.gaussian.curves import run_study
from tbsr.analysis.gaussian.regulariser import penalty_for_gap
from tbsr.analysis.gaussian.report import curves_csv, write_study
from tbsr.analysis.gaussian.setting import Setting, Simulation
from tbsr.errors import TbsrError


def test_the_default_is_the_papers_example(tbsr, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    done = tbsr("study", "gaussian", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "Iteration estimate: 2836 (the paper prints 2915" in done.stdout
    assert "Convergence condition: holds" in done.stdout
    last = np.genfromtxt(tmp_path / "curves.csv", delimiter=",", names=True)[-1]
    assert last["iteration"] == 10000
    assert last["mean0_theory"] == pytest.approx(-0.122113, abs=1e-6)
    assert 0 < abs(last["mean0_simulated"] - last["mean0_theory"]) < 0.03
    assert last["bayes_error"] == pytest.approx(0.308538, abs=1e-6)
    for name in ("means", "errors", "variance"):
        assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_every_option_reaches_the_study(tbsr, tmp_path):
    options = (
        "--means -1 2 --variance 2 --priors 0.7 0.3 --start 0 1 --step-size 0.5 --hold-gap 2 "
        "--learner batch --steps 30 --runs 4 --samples 50 --seed 7"
    )
    done = tbsr("study", "gaussian", "--out", tmp_path, *options.split())
    assert done.returncode == 0, done.stderr
    assert "does not hold (the priors are unequal)" in done.stdout
    assert "at a gap of 2 " in done.stdout
    assert "2915" not in done.stdout
    setting = Setting((-1, 2), variance=2, priors=(0.7, 0.3), step_size=0.5, start=(0, 1))
    setting = replace(setting, penalty=penalty_for_gap(setting, 2))
    study = run_study(setting, Simulation("batch", steps=30, runs=4, samples=50, seed=7))
    assert (tmp_path / "curves.csv").read_text() == curves_csv(study)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--penalty nan", "the penalty must be"),
        ("--steps 1000000000", "from 1 to 1,000,000"),
        ("--penalty 1 --hold-gap 1", "not allowed with"),
    ],
)
def test_a_bad_option_gets_a_message_and_no_files(tbsr, tmp_path, options, message):
    done = tbsr("study", "gaussian", "--out", tmp_path / "out", *options.split())
    assert done.returncode != 0
    assert message in done.stderr
    assert not (tmp_path / "out").exists()


def test_a_users_file_of_the_same_name_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr("tbsr.analysis.gaussian.report.FIGURES", {})  # they are slow to draw
    (tmp_path / "curves.csv").write_text("mine")
    with pytest.raises(TbsrError, match="did not write this file"):
        write_study(run_study(Setting(), Simulation(steps=1)), tmp_path)
    assert (tmp_path / "curves.csv").read_text() == "mine"


def test_the_options_are_built_without_numpy():
    code = "import sys, tbsr.cli.study_gaussian; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
