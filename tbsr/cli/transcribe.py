"""`tbsr transcribe`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path

from tbsr.cli.options import add_decoding_options, add_output_options, add_set_option, number
from tbsr.errors import TbsrError
from tbsr.formats.form import SUFFIXES, WHOLE_FILE, Form

#: The settings of select and search that the phone loop fixes.
WORDS_ONLY = "lm_weight", "word_penalty", "beam", "lattice_beam"


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="an experiment's model folder")
    add("inputs", type=Path, nargs="+", metavar="INPUT", help="an audio file or a data folder")
    add_output_options(parser, list(SUFFIXES), "text", "phone recognises phones, with no word list")
    add("--nbest", type=number(int, 1), metavar="N", help="the N best sentences, in text or json")
    add("--lm", type=Path, metavar="FILE", help="an ARPA model to use in place of the model's own")
    add_set_option(parser, "change a setting of select, graph or search")
    add_decoding_options(parser)
    parser.set_defaults(handler=transcribe)


def transcribe(arguments: Namespace) -> None:
    from tbsr.corpus.inputs import utterances_of
    from tbsr.corpus.utterance import Utterance
    from tbsr.formats.export import export
    from tbsr.formats.recordings import distinct_inputs
    from tbsr.recognizer import Recognizer
    from tbsr.runtime.parallel import local_workers
    from tbsr.transcript import Transcript

    def decode(utterances: Sequence[Utterance]) -> Iterable[Transcript]:
        recognizer = Recognizer.load(
            arguments.model,
            lm=arguments.lm,
            lexicon=arguments.lexicon,
            rescore_lm=arguments.rescore_lm,
            unit=arguments.unit,
            encoder=arguments.encoder,
            settings=arguments.set,
        )
        return recognizer.transcribe_all(utterances, workers, alternatives=form.needs_lattice)

    if arguments.unit == "phone":
        for name in (assignment.partition("=")[0].strip() for assignment in arguments.set):
            if name.startswith(("select.", "search.")) and name.partition(".")[2] in WORDS_ONLY:
                raise TbsrError(f"--unit phone has its own {name}; leave out that --set")
    form = Form(arguments.format, arguments.nbest, arguments.unit)
    by_recording = arguments.out or form.name in WHOLE_FILE
    inputs = distinct_inputs(arguments.inputs) if by_recording else arguments.inputs
    utterances = utterances_of(inputs, arguments.allow_pipes, arguments.tiers)
    with local_workers(arguments.nj) as workers:
        export(utterances, decode, form, arguments.out)
