"""What several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, _ActionsContainer
from collections.abc import Callable, Collection
from pathlib import Path

from tbsr.errors import TbsrError


def add_work_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--nj", type=number(int, 1), metavar="N", help="threads (default: all usable cores)")
    add("--allow-pipes", action="store_true", help="run the commands in wav.scp")


def number(kind: Callable[[str], float], low: float, high: float = math.inf) -> Callable:
    """An option's type: a number of this kind, within a range."""
    limits = f"from {low:.10g} to {high:.10g}" if high < math.inf else f"of {low:g} or more"

    def parse(text: str) -> float:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        raise ArgumentTypeError(f"give a {'whole ' * (kind is int)}number {limits}")

    return parse


def add_decoding_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--rescore-lm",
        type=Path,
        metavar="FILE",
        help="rescore the lattices with a larger ARPA or KenLM binary model",
    )
    add_work_options(parser)


def add_model_options(
    parser: _ActionsContainer, about_lexicon: str = "a lexicon to use in place of the model's own"
) -> None:
    add = parser.add_argument
    add("--lexicon", type=Path, metavar="FILE", help=about_lexicon)
    add("--encoder", metavar="DIR", help="where the model's pretrained encoder is, if it has moved")


def add_wsj_options(parser: ArgumentParser) -> None:
    parser.add_argument("--bigram", action="store_true", help="use the bigram, not the trigram")
    parser.add_argument("--spk2gender", type=Path, metavar="FILE", help="speakers' genders")


def check_read(problems: Collection[str]) -> None:
    if problems:
        summary = f"found no words in {len(problems)} utterance(s) whose audio cannot be read:"
        raise TbsrError("\n  ".join([summary, *problems]))
