"""The commands and their options."""

from argparse import ArgumentParser
from pathlib import Path

from tbsr.cli import classify, commands, study_eset, study_gaussian
from tbsr.cli.options import add_work_options, number

STAGE_HELP = (
    "Stages: 0 prepare, 1 features, 2 align, 3 project, 4 segment, 5 metric, 6 select, 7 graph, "
    "8 search, 9 score."
)


def build_parser() -> ArgumentParser:
    parser = ArgumentParser(prog="tbsr", description="A template-based speech recogniser.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        own = subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        own.set_defaults(handler=getattr(commands, name))
        return own

    run = command("run", "train a recogniser on Kaldi data folders, and score it")
    run.add_argument("--train", type=Path, required=True, metavar="DIR", help="training data")
    run.add_argument(
        "--dev",
        type=Path,
        metavar="DIR",
        help="data to tune on (default: held-out training speakers)",
    )
    run.add_argument(
        "--test",
        type=Path,
        required=True,
        nargs="+",
        action="extend",
        metavar="DIR",
        help="data to report on",
    )
    run.add_argument("--lexicon", type=Path, required=True, metavar="FILE", help="pronunciations")
    run.add_argument("--lm", type=Path, required=True, metavar="FILE", help="an ARPA model")
    _add_experiment_options(run)

    demo = command("demo", "run the WSJ recipe on the synthetic speech that ships with tbsr")
    _add_wsj_options(demo)
    _add_experiment_options(demo)

    transcribe = command("transcribe", "print an 'id words' line for each recording")
    transcribe.add_argument(
        "model", type=Path, metavar="MODEL", help="an experiment's model folder"
    )
    transcribe.add_argument(
        "inputs", type=Path, nargs="+", metavar="INPUT", help="an audio file or a Kaldi data folder"
    )
    transcribe.add_argument(
        "--format",
        choices=("text", "ctm", "json", "slf"),
        default="text",
        help="ctm and json have word times and confidences; slf is the word lattice",
    )
    transcribe.add_argument(
        "--nbest",
        type=number(int, 1),
        metavar="N",
        help="give the N best sentences, in text or json",
    )
    _add_decoding_options(transcribe)

    score = command("score", "print the word error rate of 'id words' lines")
    score.add_argument("ref", type=Path, metavar="REF", help="what was said")
    score.add_argument("hyp", type=Path, metavar="HYP", help="what was recognised")

    prepare = command("prepare", "write the Kaldi data folders of a corpus")
    corpora = prepare.add_subparsers(required=True, dest="name")
    wsj, an4, librispeech = map(corpora.add_parser, ("wsj", "an4", "librispeech"))
    for corpus in (wsj, an4, librispeech):
        corpus.add_argument("corpus", type=Path, metavar="CORPUS", help="the corpus's folder")
        corpus.add_argument("out", type=Path, metavar="OUT", help="where the data folders go")
    _add_wsj_options(wsj)
    for role in ("train", "dev", "test"):
        librispeech.add_argument(
            f"--{role}-subset",
            action="append",
            default=[],
            metavar="NAME",
            help=f"a subset to use as {role} data; may be repeated",
        )

    summary = "cross-validate the MCE nearest-neighbour classifier on a table"
    classify.configure(
        subparsers.add_parser("classify", help=summary, description=summary, allow_abbrev=False)
    )

    summary = "study how MCE/GPD learns"
    studies = subparsers.add_parser("study", help=summary, description=summary)
    kinds = studies.add_subparsers(required=True, metavar="STUDY")
    for name, module, summary in (
        ("gaussian", study_gaussian, "two Gaussian classes: theory against simulation"),
        ("eset", study_eset, "whole-word HMMs for the letters B C D E G P T V Z"),
    ):
        own = kinds.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.configure(own)
    return parser


def _add_experiment_options(parser: ArgumentParser) -> None:
    parser.epilog = STAGE_HELP
    add = parser.add_argument
    add("--exp", type=Path, required=True, metavar="DIR", help="the experiment's folder")
    add("--config", type=Path, metavar="FILE", help="settings, as TOML")
    add("--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="change a setting")
    add("--stage", metavar="S", help="rerun from this stage, given by number or name")
    add("--stop-stage", default="score", metavar="S", help="stop after this stage")
    add(
        "--from",
        dest="donors",
        type=Path,
        action="append",
        default=[],
        metavar="EXP",
        help="take over the stages that match in this experiment",
    )
    add("--dry-run", action="store_true", help="show what would run, and why")
    _add_decoding_options(parser)


def _add_decoding_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rescore-lm",
        type=Path,
        metavar="FILE",
        help="rescore the lattices with a larger ARPA or KenLM binary model",
    )
    add_work_options(parser)


def _add_wsj_options(parser: ArgumentParser) -> None:
    parser.add_argument("--bigram", action="store_true", help="use the bigram, not the trigram")
    parser.add_argument("--spk2gender", type=Path, metavar="FILE", help="speakers' genders")
