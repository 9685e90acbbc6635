"""`tbsr score`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("ref", type=Path, metavar="REF", help="what was said")
    parser.add_argument("hyp", type=Path, metavar="HYP", help="what was recognised")
    parser.set_defaults(handler=score)


def score(arguments: Namespace) -> None:
    from tbsr.corpus.datadir import read_transcripts
    from tbsr.scoring import wer

    print(wer.score(read_transcripts(arguments.ref), read_transcripts(arguments.hyp)))
