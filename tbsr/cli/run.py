"""`tbsr run` and `tbsr demo`."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Collection
from pathlib import Path

from tbsr.cli.options import add_decoding_options, add_wsj_options
from tbsr.errors import TbsrError

log = logging.getLogger(__name__)

STAGE_HELP = (
    "Stages: 0 prepare, 1 features, 2 align, 3 project, 4 segment, 5 metric, 6 select, 7 graph, "
    "8 search, 9 score."
)
SYNTHETIC = "The demo's speech is synthetic: these figures say nothing about real speech."


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--train", type=Path, required=True, metavar="DIR", help="training data")
    parser.add_argument(
        "--dev",
        type=Path,
        metavar="DIR",
        help="data to tune on (default: held-out training speakers)",
    )
    parser.add_argument(
        "--test",
        type=Path,
        required=True,
        nargs="+",
        action="extend",
        metavar="DIR",
        help="data to report on",
    )
    parser.add_argument(
        "--lexicon", type=Path, required=True, metavar="FILE", help="pronunciations"
    )
    parser.add_argument("--lm", type=Path, required=True, metavar="FILE", help="an ARPA model")
    _add_experiment_options(parser)
    parser.set_defaults(handler=run)


def configure_demo(parser: ArgumentParser) -> None:
    add_wsj_options(parser)
    _add_experiment_options(parser)
    parser.set_defaults(handler=demo)


def run(arguments: Namespace) -> None:
    from tbsr.config import load_settings
    from tbsr.pipeline.experiment import Experiment
    from tbsr.pipeline.plan import STAGES, find_stage
    from tbsr.pipeline.runner import Run
    from tbsr.pipeline.task import read_task

    settings = load_settings(arguments.config, arguments.set)
    first = None if arguments.stage is None else find_stage(arguments.stage)
    last = find_stage(arguments.stop_stage)
    files = arguments.train, arguments.dev, arguments.test, arguments.lexicon, arguments.lm
    task = read_task(*files, arguments.rescore_lm, settings.align.held_out, arguments.allow_pipes)
    if task.rescore_lm:
        from tbsr.decode.rescoring import import_kenlm

        import_kenlm()  # rather now than after training
    experiment, donors = Experiment(arguments.exp), [*map(Experiment, arguments.donors)]
    request = Run(task, settings, experiment, first, last, donors)
    if arguments.dry_run:
        print(*request.plan(), sep="\n")
        return
    request.execute(arguments.command_line, arguments.nj)
    if last == STAGES[-1]:
        sets = experiment.results()["sets"]
        for name, result in sets.items():
            print(result["line"], name, flush=True)
        log.info("the report is %s", experiment.report)
        _check_read([problem for own in sets.values() for problem in own["unreadable"].values()])


def demo(arguments: Namespace) -> None:
    from tbsr.corpus import wsj
    from tbsr.corpus.demo import unpack

    discs, data = arguments.exp / "demo_discs", arguments.exp / "data"
    print(SYNTHETIC, flush=True)
    unpack(discs)
    wsj.prepare(discs, data, bigram=arguments.bigram, spk2gender=arguments.spk2gender)
    sets = {"train": data / "train", "dev": data / "dev", "test": [data / "test"]}
    run(Namespace(**vars(arguments), **sets, lexicon=data / "lexicon.txt", lm=data / "lm.arpa"))


def _add_experiment_options(parser: ArgumentParser) -> None:
    parser.epilog = STAGE_HELP
    add = parser.add_argument
    add("--exp", type=Path, required=True, metavar="DIR", help="the experiment's folder")
    add("--config", type=Path, metavar="FILE", help="settings, as TOML")
    add("--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="change a setting")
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
    add_decoding_options(parser)


def _check_read(problems: Collection[str]) -> None:
    if problems:
        summary = f"found no words in {len(problems)} utterance(s) whose audio cannot be read:"
        raise TbsrError("\n  ".join([summary, *problems]))
