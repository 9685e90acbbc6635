"""`tbsr align`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from tbsr.cli.options import add_output_options, add_work_options, read_transcribed
from tbsr.formats.form import SUFFIXES, Form


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="an experiment's model folder")
    parser.add_argument("data", type=Path, metavar="DATA", help="a data folder with transcripts")
    formats = [name for name in SUFFIXES if not Form(name).needs_lattice]
    add_output_options(parser, formats, "ctm", "what text, ctm, srt and vtt hold; others hold both")
    add_work_options(parser)
    parser.set_defaults(handler=align)


def align(arguments: Namespace) -> None:
    from tbsr.corpus.utterance import Utterance
    from tbsr.formats.export import export
    from tbsr.recognizer import Recognizer
    from tbsr.runtime.parallel import local_workers
    from tbsr.transcript import Transcript

    def decode(utterances: Sequence[Utterance]) -> Iterable[Transcript]:
        recognizer = Recognizer.load(
            arguments.model, lexicon=arguments.lexicon, encoder=arguments.encoder
        )
        return recognizer.align_all(utterances, workers)

    utterances = read_transcribed(arguments.data, arguments)
    with local_workers(arguments.nj) as workers:
        export(utterances, decode, Form(arguments.format, unit=arguments.unit), arguments.out)
