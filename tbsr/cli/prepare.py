"""`tbsr prepare`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tbsr.cli.options import add_wsj_options, number


def configure(parser: ArgumentParser) -> None:
    corpora = parser.add_subparsers(required=True, dest="name")
    names = "wsj", "an4", "librispeech", "mboshi", "tusom"
    wsj, an4, librispeech, mboshi, tusom = map(corpora.add_parser, names)
    for corpus in (wsj, an4, librispeech, mboshi, tusom):
        corpus.add_argument("corpus", type=Path, metavar="CORPUS", help="the corpus's folder")
        corpus.add_argument("out", type=Path, metavar="OUT", help="where the data folders go")
    add_wsj_options(wsj)
    for role in ("train", "dev", "test"):
        librispeech.add_argument(
            f"--{role}-subset",
            action="append",
            default=[],
            metavar="NAME",
            help=f"a subset to use as {role} data; may be repeated",
        )
    for corpus in (mboshi, tusom):
        about = "take only this much of the training speech"
        corpus.add_argument("--minutes", type=number(float, 1), metavar="N", help=about)
    about = "a folder whose train.list, dev.list or test.list names the recordings of that set"
    mboshi.add_argument("--lists", type=Path, metavar="DIR", help=about)
    parser.set_defaults(handler=prepare)


def prepare(arguments: Namespace) -> None:
    from tbsr.pipeline.experiment import Experiment

    Experiment(arguments.out.absolute().parent).check_idle()  # a recipe prepares EXP/data
    folders = arguments.corpus, arguments.out
    if arguments.name == "wsj":
        from tbsr.corpus.prepare import wsj

        wsj.prepare(*folders, bigram=arguments.bigram, spk2gender=arguments.spk2gender)
    elif arguments.name == "an4":
        from tbsr.corpus.prepare import an4

        an4.prepare(*folders)
    elif arguments.name == "mboshi":
        from tbsr.corpus.prepare import mboshi

        mboshi.prepare(*folders, arguments.minutes, arguments.lists)
    elif arguments.name == "tusom":
        from tbsr.corpus.prepare import tusom

        tusom.prepare(*folders, arguments.minutes)
    else:
        from tbsr.corpus.prepare import librispeech

        subsets = arguments.train_subset, arguments.dev_subset, arguments.test_subset
        librispeech.prepare(*folders, *subsets)
