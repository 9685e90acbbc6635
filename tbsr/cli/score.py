"""`tbsr score`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from tbsr.cli.options import add_data_options
from tbsr.errors import TbsrError

if TYPE_CHECKING:
    from tbsr.scoring.wer import Transcripts

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("ref", type=Path, metavar="REF", help="what was said: 'id words' lines, or a folder")
    add("hyp", type=Path, metavar="HYP", help="what was recognised: such lines, or their folder")
    add("--cer", action="store_true", help="count characters, spaces included, in place of words")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--model", type=Path, metavar="MODEL", help="clean both texts as this model's were")
    add("--exact", action="store_true", help="leave punctuation and tags in both texts")
    add = parser.add_argument
    add("--html", type=Path, metavar="FILE", help="also write a report to open in a browser")
    add = parser.add_argument_group("with --html").add_argument
    add("--data", type=Path, metavar="PATH", help="a data folder or utt2spk, for the speakers")
    add("--audio", action="store_true", help="put the data folder's audio in FILE.audio, to play")
    add_data_options(parser)
    parser.set_defaults(handler=score)


def score(arguments: Namespace) -> None:
    from tbsr.corpus.hypotheses import read_pair
    from tbsr.corpus.inputs import check_tiers, takes_tiers
    from tbsr.scoring import wer

    if arguments.audio and not arguments.data:
        raise TbsrError("--audio needs a data folder; add --data DIR")
    if arguments.data and not arguments.html:
        raise TbsrError("--data is only for the report; add --html FILE")
    check_tiers([*filter(None, (arguments.ref, arguments.data))], arguments.tiers)
    ref_tiers, data_tiers = (
        arguments.tiers if arguments.tiers and path and takes_tiers(path) else ()
        for path in (arguments.ref, arguments.data)
    )
    refs, hyps = read_pair(arguments.ref, arguments.hyp, ref_tiers)
    refs, hyps = (refs, hyps) if arguments.exact else _cleaned(refs, hyps, arguments.model)
    if arguments.cer:
        refs, hyps = wer.spell_out(refs), wer.spell_out(hyps)
    total = wer.score(refs, hyps)
    if arguments.html:
        from tbsr.report.scored import Scored
        from tbsr.report.scores import CHARACTERS, WORDS
        from tbsr.report.standalone import write_report

        unit, scored = CHARACTERS if arguments.cer else WORDS, Scored(refs, hyps)
        extras = arguments.data, arguments.audio, arguments.allow_pipes, data_tiers
        write_report(arguments.html, str(arguments.hyp), scored, unit, *extras)
    print(total.line("CER" if arguments.cer else "WER"))


def _cleaned(
    refs: "Transcripts", hyps: "Transcripts", model: Path | None
) -> "tuple[Transcripts, Transcripts]":
    from tbsr.text.orthography import learn_orthography, load_orthography

    if model:
        from tbsr.model.manifest import Model
        from tbsr.model.parts import Part

        rules = load_orthography(Model(model).find(Part.ORTHOGRAPHY))
    else:
        rules = learn_orthography(refs.values())
    clean = [{key: rules.spoken(words) for key, words in texts.items()} for texts in (refs, hyps)]
    if clean != [refs, hyps] and not model:
        log.info("punctuation and tags are not scored; see --model and --exact")
    return clean[0], clean[1]
