"""The commands. Each imports what it needs only when it runs, so that all start fast."""

from argparse import ArgumentParser
from collections.abc import Callable, Mapping

from tbsr.cli import (
    align,
    classify,
    compare,
    enroll,
    explain,
    prepare,
    run,
    score,
    study_eset,
    study_gaussian,
    transcribe,
    validate,
)
from tbsr.cli.arguments import Parser

#: By name: what adds a command's options, and its summary.
Commands = Mapping[str, tuple[Callable[[ArgumentParser], None], str]]

STUDIES: Commands = {
    "gaussian": (study_gaussian.configure, "two Gaussian classes: theory against simulation"),
    "eset": (study_eset.configure, "whole-word HMMs for the letters B C D E G P T V Z"),
}
COMMANDS: Commands = {
    "run": (run.configure, "train a recogniser, and score it"),
    "demo": (run.configure_demo, "run the WSJ recipe on the synthetic speech that ships with tbsr"),
    "prepare": (prepare.configure, "write the Kaldi data folders of a corpus"),
    "validate": (validate.configure, "list every problem in a folder of data, and what it holds"),
    "transcribe": (transcribe.configure, "write down the words in recordings"),
    "align": (align.configure, "find when the words and phones of transcripts were said"),
    "explain": (explain.configure, "show the templates behind a decision, to see and hear"),
    "enroll": (enroll.configure, "add transcribed recordings to a model, with no retraining"),
    "score": (score.configure, "print the word error rate of 'id words' lines"),
    "compare": (compare.configure, "show how two experiments differ, and whether that is real"),
    "classify": (classify.configure, "cross-validate the MCE classifier on a table"),
    "study": (lambda parser: _add_commands(parser, STUDIES, "STUDY"), "study how MCE/GPD learns"),
}


def build_parser() -> ArgumentParser:
    parser = Parser(prog="tbsr", description="A template-based speech recogniser.")
    _add_commands(parser, COMMANDS, "COMMAND")
    return parser


def _add_commands(parser: ArgumentParser, commands: Commands, metavar: str) -> None:
    subparsers = parser.add_subparsers(required=True, metavar=metavar)
    for name, (configure, summary) in commands.items():
        configure(
            subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        )
