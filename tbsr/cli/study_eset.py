"""`tbsr study eset`."""

from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path

from tbsr.analysis.eset.settings import EsetSettings
from tbsr.cli.options import add_work_options, number

HELP = {
    "states": "states of each word's HMM",
    "passes": "passes of MCE/GPD over the training tokens",
    "step_size": "the constant step size",
    "penalty": "weight of the regulariser in the second run; 0 leaves that run out",
    "eta": "how much the best rival counts above the others",
    "slope": "slope of the loss's sigmoid",
    "seed": "seed of the order of the training tokens",
}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--corpus",
        type=Path,
        required=True,
        metavar="DIR",
        help="AN4, a data folder of isolated words, or a folder with train/ and test/",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="where the curves and figure go")
    add(
        "--test",
        type=Path,
        metavar="DIR",
        help="a data folder to test on (default: the corpus's test set, or held-out speakers)",
    )
    for field in fields(EsetSettings):
        kind = int if field.type is int else float
        add(
            f"--{field.name.replace('_', '-')}",
            type=number(kind, *field.metadata["range"]),
            default=field.default,
            metavar="N" if kind is int else "X",
            help=f"{HELP[field.name]} (default: %(default)s)",
        )
    add_work_options(parser)
    parser.set_defaults(handler=study)


def study(arguments: Namespace) -> None:
    from tbsr.analysis.eset.study import read_corpus, run_study
    from tbsr.runtime.parallel import local_workers

    settings = EsetSettings(**{f.name: getattr(arguments, f.name) for f in fields(EsetSettings)})
    corpus = read_corpus(arguments.corpus, arguments.test, arguments.allow_pipes, arguments.tiers)
    with local_workers(arguments.nj) as workers:
        print(run_study(corpus, arguments.out, settings, workers), end="")
