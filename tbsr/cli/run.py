"""`tbsr run` and `tbsr demo`."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from tbsr.cli.options import (
    add_decoding_options,
    add_settings_options,
    add_wsj_options,
    settings_files,
)
from tbsr.errors import TbsrError

log = logging.getLogger(__name__)

STAGE_HELP = (
    "Stages: 0 prepare, 1 features, 2 align, 3 project, 4 segment, 5 metric, 6 select, 7 graph, "
    "8 search, 9 score."
)
SYNTHETIC = "The demo's speech is synthetic: these figures say nothing about real speech."


def configure(parser: ArgumentParser) -> None:
    add = partial(parser.add_argument, type=Path, metavar="DIR")
    add = partial(add, nargs="+", action="extend", default=[])
    add("--train", required=True, help="training data: folders of recordings, or Kaldi's files")
    add("--dev", help="data to tune on (default: held-out training speech)")
    about = "data to report on (default: other held-out training speech)"
    add("--test", help=about)
    add = partial(parser.add_argument, type=Path, metavar="FILE")
    about = "pronunciations, or a word list (default: CMUdict's, or else the letters)"
    add("--lexicon", help=about)
    add("--rules", help="letter-to-sound rules, such as 'ng N', one on each line")
    add("--lm", help="an ARPA model (default: one made from the training transcripts)")
    about = "more text for that default, a sentence on each line"
    add("--lm-text", nargs="+", action="extend", default=[], help=about)
    _add_experiment_options(parser)
    parser.set_defaults(handler=run)


def configure_demo(parser: ArgumentParser) -> None:
    add_wsj_options(parser)
    _add_experiment_options(parser)
    parser.set_defaults(handler=demo)


def run(arguments: Namespace) -> None:
    from tbsr.pipeline.experiment import Experiment

    with nullcontext() if arguments.dry_run else Experiment(arguments.exp).reserved():
        _run(arguments)


def _run(arguments: Namespace) -> None:
    from tbsr.pipeline.experiment import Experiment
    from tbsr.pipeline.plan import STAGES, find_stage
    from tbsr.settings.config import load_settings

    settings = load_settings(settings_files(arguments), arguments.set)
    experiment = Experiment(arguments.exp)
    first = None if arguments.stage is None else find_stage(arguments.stage)
    last = find_stage(arguments.stop_stage)

    from tbsr.pipeline.advice import advice
    from tbsr.pipeline.forecast import forecast
    from tbsr.pipeline.inputs import read_task
    from tbsr.pipeline.runner import Run
    from tbsr.pipeline.task import Inputs
    from tbsr.report.phrasing import overlap

    data = arguments.train, arguments.dev, arguments.test
    language = arguments.lexicon, arguments.lm, arguments.lm_text, arguments.rescore_lm
    inputs = Inputs(*data, *language, arguments.allow_pipes, arguments.tiers, arguments.rules)
    task = read_task(inputs, settings)
    if arguments.rescore_lm:
        from tbsr.decode.lattices.rescoring import import_kenlm

        import_kenlm()  # rather now than after training
    donors = [*map(Experiment, arguments.donors)]
    where = arguments.nj, arguments.scheduler
    request = Run(task, settings, experiment, first, last, donors, *where, arguments.config)
    for sentence in forecast(request):
        log.info("%s", sentence)
    if arguments.dry_run:
        print(*request.plan(), sep="\n")
        return
    try:
        request.execute(arguments.command_line)
    except TbsrError as error:
        raise TbsrError(
            "; ".join(filter(None, [str(error), request.too_little_speech()]))
        ) from None
    if last == STAGES[-1]:
        results = experiment.results()
        sets = results["sets"]
        for name, result in sets.items():
            shared = overlap(result)
            for line in filter(None, (result["line"], result.get("cer_line"))):
                print(line, name, *[f"(overlap: {shared})"] * bool(shared), flush=True)
        if results["too_little_speech"]:
            log.warning("%s", results["too_little_speech"])
        if hint := advice(results, settings):
            log.info("%s", hint)
        log.info("the report is %s", experiment.report)
        _check_read(
            [problem for result in sets.values() for problem in result["unreadable"].values()]
        )


def demo(arguments: Namespace) -> None:
    from tbsr.corpus.prepare import wsj
    from tbsr.corpus.prepare.demo import unpack
    from tbsr.pipeline.experiment import Experiment

    discs, data = arguments.exp / "demo_discs", arguments.exp / "data"
    sets = {"train": [data / "train"], "dev": [data / "dev"], "test": [data / "test"]}
    language = {"lexicon": data / "lexicon.txt", "lm": data / "lm.arpa", "lm_text": []}
    with Experiment(arguments.exp).in_use():
        print(SYNTHETIC, flush=True)
        unpack(discs)
        wsj.prepare(discs, data, bigram=arguments.bigram, spk2gender=arguments.spk2gender)
        _run(Namespace(**vars(arguments), **sets, **language, rules=None))


def _add_experiment_options(parser: ArgumentParser) -> None:
    parser.epilog = STAGE_HELP
    add = parser.add_argument
    add("--exp", type=Path, required=True, metavar="DIR", help="the experiment's folder")
    add_settings_options(parser)
    add("--stage", metavar="S", help="rerun from this stage, given by number or name")
    add("--stop-stage", default="score", metavar="S", help="stop after this stage")
    add(
        "--from",
        dest="donors",
        type=Path,
        action="append",
        default=[],
        metavar="EXP",
        help="take over the stages that match in this experiment",
    )
    add("--dry-run", action="store_true", help="show what would run, and why")
    add("--scheduler", metavar="ADDRESS", help="run the heavy steps on this Dask cluster")
    add_decoding_options(parser)


def _check_read(problems: Collection[str]) -> None:
    if problems:
        summary = f"found no words in {len(problems)} utterance(s) whose audio cannot be read:"
        raise TbsrError("\n  ".join([summary, *problems]))
