"""`tbsr classify`, as a real process."""

import re

import numpy as np
import pytest


@pytest.fixture
def table(tmp_path):
    """Two classes that x tells apart, sorted and numbered, and a third of one row."""
    noise = np.random.default_rng(0).normal(size=(41, 2))
    rows = [
        f"{i + 1};{'train' if i % 4 else 'test'};{kind};{x + 50 * (i // 20):.2f};{y:.2f}"
        for i, (kind, (x, y)) in enumerate(zip("a" * 20 + "b" * 20 + "c", noise, strict=True))
    ]
    rows[5] = rows[5].rpartition(";")[0] + ";?"
    path = tmp_path / "my table.csv"
    path.write_text("\n".join(["Plants", "id;split;kind;x;y", *rows]).replace(".", ","))
    return path


def test_cross_validation_of_an_untidy_table(tbsr, table):
    options = "--label=kind", "--ignore=split", "--folds=4", "--seed=2"
    done = tbsr("classify", table, *options, "--set=distance=euclidean", "--set=n_neighbors=1")
    assert done.returncode == 0, done.stderr
    assert "41 rows, 2 features, 3 classes" in done.stdout
    assert "4-fold cross-validation, seed 2" in done.stdout
    ours, plain, commonest = re.findall(r"% +(\d+) / 41 +[\d.]+ to", done.stdout)
    assert ours == plain and int(ours) <= 3 and commonest == "21"
    assert "Density of the matrices: 50.0%" in done.stdout
    assert re.search(r"^c +100.0% +1 / 1 +b \(1\)$", done.stdout, re.MULTILINE)
    for note in ("left out column id", "1 missing cell", "'c' on line 43"):
        assert note in done.stderr


def test_a_fixed_split_and_its_learning_curve(tbsr, table, tmp_path):
    plot = tmp_path / "new" / "curve.png"
    done = tbsr("classify", table, "--label=kind", "--set=max_iter=5", "--plot", plot)
    assert "own split: 30 training rows, 11 test rows" in done.stdout
    assert re.search(r"MCE nearest neighbour +9.1% +1 / 11", done.stdout)
    assert "--ignore split" in done.stderr
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "such as --label 'kind'"),
        (["--label=knid"], "did you mean kind?"),
        (["--label=kind", "--set=n_neighbours=1"], "did you mean n_neighbors?"),
        (["--label=kind", "--set=n_neighbors=0"], "n_neighbors must be"),
        (["--folds=1"], "a whole number of 2 or more"),
        (["--plot=curve.txt"], "ends in .png"),
    ],
)
def test_a_mistake_gets_one_message(tbsr, table, options, message):
    done = tbsr("classify", table, *options, cwd=table.parent)
    assert done.returncode != 0 and not done.stdout
    assert message in done.stderr.splitlines()[-1]


def test_the_plot_never_replaces_the_table(tbsr, table):
    table, before = table.rename(table.with_suffix(".png")), table.with_suffix(".png").read_bytes()
    done = tbsr("classify", table, "--label=kind", "--plot", table.name, cwd=table.parent)
    assert done.returncode == 1 and "did not write this file" in done.stderr
    assert table.read_bytes() == before
