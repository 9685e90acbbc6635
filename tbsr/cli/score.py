"""`tbsr score`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tbsr.errors import TbsrError


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("ref", type=Path, metavar="REF", help="what was said")
    add("hyp", type=Path, metavar="HYP", help="what was recognised")
    add("--cer", action="store_true", help="count characters, spaces included, in place of words")
    add("--html", type=Path, metavar="FILE", help="also write a report to open in a browser")
    add = parser.add_argument_group("with --html").add_argument
    add("--data", type=Path, metavar="PATH", help="a data folder or utt2spk, for the speakers")
    add("--audio", action="store_true", help="put the data folder's audio in FILE.audio, to play")
    add("--allow-pipes", action="store_true", help="run the commands in wav.scp")
    parser.set_defaults(handler=score)


def score(arguments: Namespace) -> None:
    from tbsr.corpus.datadir import read_transcripts
    from tbsr.scoring import wer

    if arguments.audio and not arguments.data:
        raise TbsrError("--audio needs a data folder; add --data DIR")
    if arguments.data and not arguments.html:
        raise TbsrError("--data is only for the report; add --html FILE")
    refs: wer.Transcripts = read_transcripts(arguments.ref)
    hyps: wer.Transcripts = read_transcripts(arguments.hyp)
    if arguments.cer:
        refs, hyps = wer.spell_out(refs), wer.spell_out(hyps)
    total = wer.score(refs, hyps)
    if arguments.html:
        from tbsr.report.scored import Scored
        from tbsr.report.scores import CHARACTERS, WORDS
        from tbsr.report.standalone import write_report

        unit, scored = CHARACTERS if arguments.cer else WORDS, Scored(refs, hyps)
        extras = arguments.data, arguments.audio, arguments.allow_pipes
        write_report(arguments.html, str(arguments.hyp), scored, unit, *extras)
    print(total.line("CER" if arguments.cer else "WER"))
