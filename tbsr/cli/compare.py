"""`tbsr compare`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

LISTED = 5


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("first", type=Path, metavar="EXP1", help="the baseline, called A")
    add("second", type=Path, metavar="EXP2", help="the experiment to set against it, called B")
    add("--all", action="store_true", help=f"list every changed utterance, not {LISTED} a set")
    add("--html", type=Path, metavar="FILE", help="also write a page, with the audio to play")
    parser.set_defaults(handler=compare)


def compare(arguments: Namespace) -> None:
    from tbsr.report import comparison
    from tbsr.report.comparison_text import comparison_lines

    found = comparison.compare(arguments.first, arguments.second)
    if arguments.html:
        from tbsr.pages.rendering import save_page
        from tbsr.report.comparison_page import comparison_page

        save_page(arguments.html, comparison_page(found, arguments.html))
    print(*comparison_lines(found, None if arguments.all else LISTED), sep="\n")
