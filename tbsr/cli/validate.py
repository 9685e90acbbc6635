"""`tbsr validate`."""

import logging
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from tbsr.cli.options import add_settings_options, add_work_options, settings_files
from tbsr.errors import TbsrError

log = logging.getLogger(__name__)

#: The commonest OOV words that are shown.
SHOWN = 20


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, metavar="DATA", help="a data folder with transcripts")
    add("--lexicon", type=Path, metavar="FILE", help="pronunciations, or a word list")
    add("--rules", type=Path, metavar="FILE", help="letter-to-sound rules, as for tbsr run")
    add("--lm", type=Path, metavar="FILE", help="an ARPA model")
    add_settings_options(parser)
    add_work_options(parser)
    parser.set_defaults(handler=validate)


def validate(arguments: Namespace) -> None:
    from tbsr import validation
    from tbsr.runtime.parallel import local_workers
    from tbsr.settings.config import load_settings

    settings = load_settings(settings_files(arguments), arguments.set).prepare
    if idle := [text for text in arguments.set if not text.lstrip().startswith("prepare.")]:
        log.warning("only the settings of prepare bear on validation, and not %s", " ".join(idle))
    files = arguments.data, arguments.lexicon, arguments.rules, arguments.lm
    with local_workers(arguments.nj) as workers:
        options = arguments.allow_pipes, arguments.tiers
        found = validation.validate(*files, settings, workers, *options)
    problems = dict.fromkeys(map(str, found.problems))
    print(*problems, sep="\n", end="\n\n" * bool(problems))
    lines = {
        "utterances": f"{len(found.utterances)}",
        "speakers": f"{len({u.speaker for u in found.utterances})}",
        "hours": f"{found.seconds / 3600:.2f} ({found.seconds / 60:.1f} minutes)",
    }
    if empty := [u.id for u in found.utterances if u.words == ()]:
        lines["empty transcripts, taken for silence"] = f"{len(empty)}: {' '.join(empty[:SHOWN])}"
    if found.lexicon_setup and found.utterances:
        lines["words"] = f"{found.said.total()} ({len(found.said)} distinct)"
        lines["pronunciations"] = f"from {found.lexicon_setup.origin}"
        if marks := found.lexicon_setup.orthography.marks:
            lines["marks that are letters"] = " ".join(marks)
        if found.lexicon_setup.orthography.unspaced:
            lines["script"] = "without spaces, so characters stand in for words"
        lines["unknown words"] = _by_count(found.oov, found.said)
    if found.perplexity:
        lines["other words not in the language model"] = _by_count(found.unlisted, found.said)
        lines["perplexity"] = f"{found.perplexity:.1f}"
    print(*(f"{name}: {value}" for name, value in lines.items()), sep="\n", flush=True)
    if problems:
        raise TbsrError(f"found {len(problems)} problem(s)")


def _by_count(words: Counter[str], said: Counter[str]) -> str:
    shown = ", ".join(f"{word} {count}" for word, count in words.most_common(SHOWN))
    more = f", and {len(words) - SHOWN} more" if len(words) > SHOWN else ""
    return f"{words.total()} ({words.total() / said.total():.1%}): {shown}{more}" if words else "0"
