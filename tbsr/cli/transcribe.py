"""`tbsr transcribe`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tbsr.cli.options import add_decoding_options, check_read, number
from tbsr.errors import TbsrError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="an experiment's model folder")
    parser.add_argument(
        "inputs", type=Path, nargs="+", metavar="INPUT", help="an audio file or a Kaldi data folder"
    )
    parser.add_argument(
        "--format",
        choices=("text", "ctm", "json", "slf"),
        default="text",
        help="ctm and json have word times and confidences; slf is the word lattice",
    )
    parser.add_argument(
        "--nbest",
        type=number(int, 1),
        metavar="N",
        help="give the N best sentences, in text or json",
    )
    add_decoding_options(parser)
    parser.set_defaults(handler=transcribe)


def transcribe(arguments: Namespace) -> None:
    from tbsr.corpus.datadir import utterances_of
    from tbsr.parallel import local_workers
    from tbsr.recognizer import Recognizer

    if arguments.nbest and arguments.format not in ("text", "json"):
        raise TbsrError(f"{arguments.format} cannot hold N-best lists; use --format text or json")
    recognizer = Recognizer.load(arguments.model, arguments.rescore_lm)
    utterances = utterances_of(arguments.inputs, arguments.allow_pipes)
    problems = []
    with local_workers(arguments.nj) as workers:
        for transcript in recognizer.transcribe_all(utterances, workers):
            if transcript.problem:
                problems.append(transcript.problem)
            else:
                print(transcript.format(arguments.format, arguments.nbest), end="", flush=True)
    check_read(problems)
