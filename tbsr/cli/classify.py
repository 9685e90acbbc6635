"""`tbsr classify`."""

import ast
import logging
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tbsr.cli.arguments import refuse_idle
from tbsr.cli.options import number
from tbsr.errors import FileError, TbsrError

if TYPE_CHECKING:
    from tbsr.classify.table import Table

log = logging.getLogger(__name__)

DECIMAL_MARKS = {"point": ".", "comma": ","}
PICTURES = (".png", ".pdf", ".svg")


def configure(parser: ArgumentParser) -> None:
    parser.epilog = (
        "A column is given by its name, or by its position from 1. A column named split, holding "
        "train and test, takes the place of the folds."
    )
    parser.set_defaults(handler=classify)
    add = parser.add_argument
    add("table", type=Path, metavar="FILE.csv", help="a row for each example")
    add("--label", metavar="NAME", help="the column of classes (default: the last)")
    add("--folds", type=number(int, 2), default=6, metavar="N", help="folds (default: %(default)s)")
    add(
        "--seed",
        type=number(int, 0, 2**32 - 1),
        default=0,
        metavar="N",
        help="of the folds and fits (default: 0)",
    )
    for option, metavar, summary in (
        ("--set", "PARAMETER=VALUE", "change a parameter of MCEClassifier"),
        ("--ignore", "NAME", "leave a column out"),
        ("--keep", "NAME", "use a column that looks like an id"),
        ("--categorical", "NAME", "read a column's values as categories"),
    ):
        add(
            option, action="append", default=[], metavar=metavar, help=f"{summary}; may be repeated"
        )
    add("--decimal", choices=DECIMAL_MARKS, help="the decimal mark, if the file leaves it open")
    either = partial(
        parser.add_mutually_exclusive_group().add_argument, dest="header", default=None
    )
    either("--header", action="store_true", help="the first row names the columns")
    either("--no-header", action="store_false", help="it does not")
    add("--plot", type=Path, metavar="FILE.png", help="draw the learning curve of a fit")


def classify(arguments: Namespace) -> None:
    from tbsr.classify.table import read_table

    if arguments.plot:
        _check_plot(arguments.plot)
    table = read_table(
        arguments.table,
        arguments.label,
        ignore=arguments.ignore,
        keep=arguments.keep,
        categorical=arguments.categorical,
        decimal=DECIMAL_MARKS.get(arguments.decimal),
        header=arguments.header,
    )
    estimator = _estimator(arguments.set, arguments.seed)
    for note in table.notes:
        log.info("%s", note)
    if not str(estimator.distance).startswith("mce"):
        refuse_idle(arguments, ["--plot"], "a distance that is trained")
    if table.test is not None:
        refuse_idle(arguments, ["--folds"], "cross-validation, which needs --ignore split here")
        log.info("column split fixes the test rows; --ignore split cross-validates all rows")

    from tbsr.classify.evaluation import report

    try:
        print(report(estimator, table, arguments.folds, arguments.seed), flush=True)
        if arguments.plot:
            _plot(estimator, table, arguments.plot)
    except ValueError as error:
        raise TbsrError(f"cannot fit {arguments.table}: {error}") from None


def _estimator(assignments: list[str], seed: int) -> Any:
    from tbsr.classify.estimator import MCEClassifier
    from tbsr.classify.parameters import idle_parameters
    from tbsr.classify.table import suggest
    from tbsr.settings.config import split_assignments

    estimator = MCEClassifier(random_state=seed)
    known = list(estimator.get_params())
    pairs = split_assignments(assignments, "parameter=value")
    for name, text in pairs:
        if name not in known:
            problem = f"there is no parameter {name}; {suggest(name, known)}"
            raise TbsrError(f"--set {name}={text}: {problem}")
        estimator.set_params(**{name: _value(text)})
    idle = idle_parameters(estimator.get_params())
    for name, text in pairs:
        if name in idle:
            raise TbsrError(f"--set {name}={text} needs {idle[name]}; leave it out, or set that")
    return estimator


def _value(text: str) -> Any:
    """A Python literal, or else a word that needed no quotes."""
    try:
        return ast.literal_eval(text.title() if text.lower() in ("true", "false", "none") else text)
    except (SyntaxError, ValueError):
        return float(text) if text == "inf" else text


def _check_plot(plot: Path) -> None:
    from tbsr.runtime.outputs import check_output

    if plot.suffix.lower() not in PICTURES:
        raise FileError(plot, None, f"give --plot a file that ends in {' or '.join(PICTURES)}")
    check_output(plot)


def _plot(estimator: Any, table: "Table", path: Path) -> None:
    from tbsr.classify.evaluation import fit_rows, training_rows
    from tbsr.metric.curves import draw
    from tbsr.pages.plots import panels, picture
    from tbsr.runtime.outputs import save_output

    figure, axes = panels(2)
    draw(fit_rows(estimator, table, training_rows(table))[-1].learning_curve_, axes)
    save_output(path, picture(figure, path.suffix[1:].lower()))
    log.info("drew the learning curve in %s", path)
