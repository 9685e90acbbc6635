"""`tbsr enroll`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tbsr.cli.options import add_model_options, add_work_options, read_transcribed

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a model folder, which is never changed")
    add("data", type=Path, metavar="DATA", help="a data folder with transcripts")
    add("--out", type=Path, required=True, metavar="NEW_MODEL", help="a folder that is not there")
    add_model_options(parser, "pronunciations of new or old words, or a list of new ones")
    add_work_options(parser)
    parser.set_defaults(handler=enroll)


def enroll(arguments: Namespace) -> None:
    from tbsr.enrol.enrolment import enrol
    from tbsr.runtime.parallel import local_workers

    utterances = read_transcribed(arguments.data, arguments)
    with local_workers(arguments.nj) as workers:
        enrol(
            arguments.model,
            utterances,
            arguments.out,
            workers,
            arguments.lexicon,
            arguments.encoder,
        )
    log.info("wrote the model %s", arguments.out)
