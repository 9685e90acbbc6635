"""What several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace, _ActionsContainer
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tbsr.settings.presets import find_presets

if TYPE_CHECKING:
    from tbsr.corpus.utterance import Utterance


def add_work_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--nj", type=number(int, 1), metavar="N", help="threads (default: all usable cores)")
    add_data_options(parser)


def add_data_options(parser: _ActionsContainer) -> None:
    add = parser.add_argument
    add("--allow-pipes", action="store_true", help="run the commands in wav.scp")
    about = "a tier of the TextGrid or ELAN files to read; it may be repeated, and * is a wildcard"
    add("--tier", dest="tiers", action="append", default=[], metavar="NAME", help=about)


def read_transcribed(folder: Path, arguments: Namespace) -> "list[Utterance]":
    """A folder, as `add_data_options` says to read it."""
    from tbsr.corpus.inputs import read_data_dir

    pipes, tiers = arguments.allow_pipes, arguments.tiers
    return read_data_dir(folder, need_text=True, allow_pipes=pipes, tiers=tiers)


def add_settings_options(parser: ArgumentParser) -> None:
    about = "a file of settings that comes with tbsr; --config and --set change it"
    parser.add_argument("--preset", choices=find_presets(), help=about)
    about = "settings, as TOML; if repeated, each file changes those before it"
    parser.add_argument(
        "--config", type=Path, action="append", default=[], metavar="FILE", help=about
    )
    add_set_option(parser, "change a setting")


def settings_files(arguments: Namespace) -> list[Path]:
    """Those that `add_settings_options` names, in the order in which they apply."""
    preset = [find_presets()[arguments.preset]] if arguments.preset else []
    return [*preset, *arguments.config]


def add_set_option(parser: ArgumentParser, about: str) -> None:
    parser.add_argument(
        "--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help=about
    )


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
    parser: _ActionsContainer,
    about_lexicon: str = "a lexicon to replace the model's, or words to add",
) -> None:
    add = parser.add_argument
    add("--lexicon", type=Path, metavar="FILE", help=about_lexicon)
    add("--encoder", metavar="DIR", help="where the model's pretrained encoder is, if it has moved")


def add_output_options(
    parser: ArgumentParser, formats: Sequence[str], default: str, about_unit: str
) -> None:
    """What `transcribe` and `align` share."""
    add = parser.add_argument
    add("--format", choices=formats, default=default, help=f"what to write (default: {default})")
    add("--out", type=Path, metavar="DIR", help="write a file for each recording; overwrite none")
    add("--unit", choices=("word", "phone"), default="word", help=about_unit)
    add_model_options(parser)


def add_wsj_options(parser: ArgumentParser) -> None:
    parser.add_argument("--bigram", action="store_true", help="use the bigram, not the trigram")
    parser.add_argument("--spk2gender", type=Path, metavar="FILE", help="speakers' genders")
