"""Print the paper's Table 2 for each CSV file in a folder, beside the published figures."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tbsr import MCEClassifier
from tbsr.classify.evaluation import held_out_predictions, seen_in_training
from tbsr.classify.table import Table, read_table
from tbsr.cli.arguments import Parser
from tbsr.errors import FileError, TbsrError
from tbsr.runtime.parallel import local_workers

PAPERS = ("Eucl", "Diag", "LDA Eucl", "LDA Diag", "Block diag")
#: Error in %, from Table 2 of Matton, Van Compernolle and Cools (2009).
PUBLISHED = {
    "diabetes": (32.03, 30.99, 31.51, 29.81, 29.31),
    "balance": (25.26, 18.52, 20.10, 18.35, 16.02),
    "dna": (23.44, 4.91, 6.12, 4.80, 4.53),
    "ionosphere": (18.06, 15.23, 15.46, 12.21, 11.72),
    "liver": (39.13, 33.33, 34.12, 29.71, 26.03),
    "satimage": (10.55, 12.01, 11.04, 12.20, 11.22),
    "vehicle": (37.23, 30.61, 32.12, 30.71, 28.23),
}
OTHERS = ("plain 1-NN", "NCA", "tbsr, 1-NN unedited", "tbsr, 1-NN", "tbsr")
#: The paper's ionosphere figures look like cross-validation within the 200 training rows.
APPARENT = "ionosphere, 6-fold on its training rows"


def system(name: str, table: Table, seed: int) -> BaseEstimator:
    """The paper's five have fixed linear transforms, and no editing."""
    ours = partial(MCEClassifier, 1, unskew=False, edit=False, random_state=seed)

    # The paper does not say how many LDA dimensions it keeps: all, or those in which means differ.
    sizes = {"n_components": [None, len(set(table.labels)) - 1]}
    inner = StratifiedKFold(3, shuffle=True, random_state=seed)
    nca = NeighborhoodComponentsAnalysis(random_state=seed)
    return {
        "Eucl": ours(distance="euclidean", standardize=False),
        "Diag": ours(distance="mce-diagonal", decorrelation=None),
        "LDA Eucl": GridSearchCV(ours(distance="euclidean", decorrelation="lda"), sizes, cv=inner),
        "LDA Diag": ours(distance="mce-diagonal", decorrelation="lda"),
        "Block diag": ours(decorrelation="lda", threshold="auto"),
        "plain 1-NN": KNeighborsClassifier(1),
        "NCA": make_pipeline(StandardScaler(), nca, KNeighborsClassifier(1)),
        "tbsr, 1-NN unedited": MCEClassifier(1, edit=False, random_state=seed),
        "tbsr, 1-NN": MCEClassifier(1, random_state=seed),
        "tbsr": MCEClassifier(random_state=seed),
    }[name]


def read_tables(folder: Path, names: Sequence[str]) -> dict[str, Table]:
    found = sorted(path.stem for path in folder.glob("*.csv"))
    names = names or [*(name for name in PUBLISHED if name in found), *found]
    if not names:
        raise FileError(folder, None, "found no .csv file here; name the folder of tables")
    tables = {name: read_table(folder / f"{name}.csv") for name in dict.fromkeys(names)}
    if (whole := tables.get("ionosphere")) and whole.test is not None:
        features, labels = whole.features[~whole.test], whole.labels[~whole.test]
        tables[APPARENT] = replace(whole, features=features, labels=labels, test=None)
    return tables


def measure(
    tables: Mapping[str, Table], seeds: Sequence[int], jobs: int | None
) -> dict[str, dict[str, float]]:
    """The mean error of each system on each table."""

    def error(task: tuple[str, str]) -> float:
        table, name = tables[task[0]], task[1]
        # NCA is slow, and does not use the seed: on a fixed split, once will do.
        run_seeds = seeds[:1] if name == "NCA" and table.test is not None else seeds
        runs = [held_out_predictions(system(name, table, s), table, seed=s) for s in run_seeds]
        return float(np.mean([run.error for run in runs]))

    tasks, errors = list(product(tables, PAPERS + OTHERS)), {name: {} for name in tables}
    with local_workers(jobs) as workers:
        for (table, name), value in zip(tasks, workers.map(error, tasks, "Table 2"), strict=True):
            errors[table][name] = value
    return errors


def print_table(errors: Mapping[str, Mapping[str, float]], systems: Sequence[str]) -> None:
    sets = [name for name in errors if name != APPARENT]
    rows = [["", *systems]]
    for title, names in [
        *((name, [name]) for name in sets),
        ("mean", sets),
        (APPARENT, [APPARENT]),
    ]:
        if names[0] in errors:
            rows.append([title, *(cell(errors, names, system_name) for system_name in systems)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in [rows[0], ["-" * width for width in widths], *rows[1:]]:
        print("|", " | ".join(map(str.ljust, row, widths)), "|")


def cell(errors: Mapping[str, Mapping[str, float]], sets: Sequence[str], name: str) -> str:
    text = f"{np.mean([errors[table][name] for table in sets]):.2f}"
    published = [PUBLISHED.get("ionosphere" if table == APPARENT else table) for table in sets]
    if name in PAPERS and all(published):
        text += f" ({np.mean([figures[PAPERS.index(name)] for figures in published]):.2f})"
    return text


def main() -> None:
    parser = Parser(prog="run.sh", description=__doc__)
    parser.add_argument("corpus", type=Path)
    add_list = partial(parser.add_argument, nargs="+", action="extend", default=[])
    add_list("--seeds", type=int, metavar="N", help="default: 0 1 2")
    add_list("--sets", metavar="NAME", help="default: all")
    parser.add_argument("--nj", type=int, metavar="N", help="threads (default: all usable cores)")
    arguments = parser.parse_args()
    arguments.seeds = arguments.seeds or [0, 1, 2]
    try:
        tables = read_tables(arguments.corpus, arguments.sets)
        errors = measure(tables, arguments.seeds, arguments.nj)
    except (TbsrError, ValueError) as error:
        sys.exit(f"tbsr: error: {error}")
    seeds = ", ".join(map(str, arguments.seeds))
    print(f"Error in %, by 6-fold cross-validation or on a table's own split; seeds {seeds}.")
    for name, table in tables.items():
        if (seen := seen_in_training(table)).any():
            print(f"In {name}, {seen.sum()} of the {len(seen)} test rows are training rows too.")
    print("The paper's five systems, with the published figure in brackets:\n")
    print_table(errors, PAPERS)
    print("\nscikit-learn's, and MCEClassifier at its defaults but for n_neighbors and edit:\n")
    print_table(errors, OTHERS)


if __name__ == "__main__":
    main()
