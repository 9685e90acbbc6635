"""How well a classifier does on the rows of a table that it was not fitted to."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tbsr.classify.repeats import first_equal, originals
from tbsr.classify.table import Table


@dataclass(frozen=True)
class Predictions:
    """The tested rows, in the table's order."""

    rows: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    #: The mean ``density_`` of the fits, for an estimator that has one.
    density: float | None = None

    @property
    def mistakes(self) -> int:
        return int((self.predicted != self.truth).sum())

    @property
    def error(self) -> float:
        """In percent."""
        return 100 * self.mistakes / len(self.rows)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the error, in percent."""
        low, high = binomtest(self.mistakes, len(self.rows)).proportion_ci(method="wilson")
        return 100 * low, 100 * high


def splits(table: Table, folds: int = 6, seed: int = 0) -> list[tuple[np.ndarray, np.ndarray]]:
    """Pairs of training and test rows: the table's own, or else stratified shuffled folds.

    A row's copies share its fold. There are no more folds than the largest class has rows.
    """
    if table.test is not None:
        return [(training_rows(table), np.flatnonzero(table.test))]
    firsts, owners = np.unique(originals(table.features, table.labels), return_inverse=True)
    largest = np.unique(table.labels[firsts], return_counts=True)[1].max()
    if largest < 2:
        raise ValueError("no class has two different rows, one to learn from and one to test")
    splitter = StratifiedKFold(min(folds, largest), shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The (least populated class|number of unique classes)")
        tested = [np.isin(owners, test) for _, test in splitter.split(firsts, table.labels[firsts])]
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in tested]


def training_rows(table: Table) -> np.ndarray:
    """All the rows, less the test rows of a fixed split."""
    return np.arange(len(table.labels)) if table.test is None else np.flatnonzero(~table.test)


def seen_in_training(table: Table) -> np.ndarray:
    """For each test row of a fixed split, whether a training row has the same features."""
    firsts, train = first_equal(table.features), training_rows(table)
    return np.isin(np.delete(firsts, train), firsts[train])


def held_out_predictions(
    estimator: Any, table: Table, folds: int = 6, seed: int = 0
) -> Predictions:
    """Predict the test rows of each of `splits` with a copy fitted to its training rows."""
    predicted, tested = table.labels.copy(), np.zeros(len(table.labels), bool)
    densities = []
    for train, test in splits(table, folds, seed):
        one_class = len(np.unique(table.labels[train])) == 1
        model = fit_rows(DummyClassifier() if one_class else estimator, table, train)
        predicted[test], tested[test] = model.predict(table.features[test]), True
        if hasattr(model[-1], "density_"):
            densities.append(np.mean(model[-1].density_))
    density = float(np.mean(densities)) if densities else None
    return Predictions(np.flatnonzero(tested), table.labels[tested], predicted[tested], density)


def fit_rows(estimator: Any, table: Table, rows: np.ndarray) -> Any:
    """A pipeline that fills missing cells and ends in the estimator, fitted to these rows alone."""
    gaps = np.isnan(table.features).any()
    filler = SimpleImputer(strategy="median", keep_empty_features=True) if gaps else "passthrough"
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        return make_pipeline(filler, clone(estimator)).fit(table.features[rows], table.labels[rows])


def report(estimator: Any, table: Table, folds: int = 6, seed: int = 0) -> str:
    """The estimator's held-out error beside two baselines', and its errors in each class."""
    contenders = {
        "MCE nearest neighbour": estimator,
        "plain 1-NN": make_pipeline(StandardScaler(), KNeighborsClassifier(1)),
        "commonest class": DummyClassifier(),
    }
    results = {
        name: held_out_predictions(classifier, table, folds, seed)
        for name, classifier in contenders.items()
    }
    ours = next(iter(results.values()))
    count, tested = len(table.labels), len(ours.rows)
    if table.test is None:
        protocol = (
            f"Stratified {len(splits(table, folds, seed))}-fold cross-validation, seed {seed}"
        )
    else:
        protocol = f"The table's own split: {count - tested} training rows, {tested} test rows"
    sizes = f"{count} rows, {len(table.names)} features, {len(np.unique(table.labels))} classes"
    errors = [
        [name, f"{result.error:.1f}%", f"{result.mistakes} / {tested}", _span(*result.interval)]
        for name, result in results.items()
    ]
    parts = [
        "\n".join([f"{sizes} in column {table.label}", protocol, *_overlap(ours, table)]),
        _aligned([["", "error", "wrong", "95% interval"], *errors]),
        _aligned([["class", "error", "wrong", "most often taken for"], *_by_class(ours, table)]),
    ]
    if ours.density is not None:
        parts.insert(2, f"Density of the matrices: {ours.density:.1%}")
    return "\n\n".join(parts)


def _overlap(result: Predictions, table: Table) -> list[str]:
    """What equal rows mean for the figures."""
    if table.test is not None:
        if not (seen := seen_in_training(table)).any():
            return []
        wrong = (result.predicted != result.truth)[~seen]
        rest = (
            f"; on the other {len(wrong)}, MCE's error is {wrong.mean():.1%}" if len(wrong) else ""
        )
        return [f"Overlap: {seen.sum()} of the {len(seen)} test rows are training rows too{rest}"]
    firsts = first_equal(table.features)
    if not (repeats := len(firsts) - len(np.unique(firsts))):
        return []
    found = f"{repeats} row(s) repeat the features of an earlier row"
    if np.array_equal(originals(table.features, table.labels), firsts):
        return [f"{found}, and share its fold"]
    return [f"Overlap: {found}; they seem to be separate examples, so they fall in any fold"]


def _by_class(result: Predictions, table: Table) -> list[list[str]]:
    rows = []
    for name in sorted(map(str, np.unique(table.labels)), key=_numbers_in_order):
        answers = result.predicted[result.truth == name]
        rivals, counts = np.unique(answers[answers != name], return_counts=True)
        error = f"{counts.sum() / len(answers):.1%}" if len(answers) else "untested"
        rival = f"{rivals[counts.argmax()]} ({counts.max()})" if len(rivals) else ""
        rows.append([name, error, f"{counts.sum()} / {len(answers)}", rival])
    return rows


def _numbers_in_order(name: str) -> tuple[int, str]:
    return len(name) if name.isdecimal() else 0, name


def _span(low: float, high: float) -> str:
    return f"{low:.1f} to {high:.1f}%"


def _aligned(rows: list[list[str]]) -> str:
    """Columns of text, the first and last to the left and the figures between to the right."""
    first, *widths, _ = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join(
        "   ".join([name.ljust(first), *map(str.rjust, figures, widths), last]).rstrip()
        for name, *figures, last in rows
    )
