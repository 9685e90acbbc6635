"""`tbsr study gaussian`."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from tbsr.analysis.gaussian.setting import LEARNERS, OFFSET, Setting, Simulation
from tbsr.cli.arguments import refuse_idle


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "The defaults are the example of Afify, Li and Jiang (2007)."
    parser.set_defaults(handler=study)
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where the curves and figures go"
    )
    defaults = asdict(Setting()) | asdict(Simulation())

    def option(name: str, summary: str, group: Any = parser, **details: Any) -> None:
        default = defaults.get(name)
        if default is not None:
            shown = " ".join(map(str, default)) if isinstance(default, tuple) else default
            summary += f" (default: {shown})"
        group.add_argument(f"--{name.replace('_', '-')}", default=default, help=summary, **details)

    def pair(letters: str) -> dict[str, Any]:
        return {"type": float, "nargs": 2, "metavar": (f"{letters}0", f"{letters}1")}

    option("means", "the classes' true means, the lower first", **pair("MU"))
    option("variance", "the classes' common variance", type=float, metavar="V")
    option("priors", "the classes' shares of the samples", **pair("P"))
    raised = f"the true means plus {OFFSET} standard deviations"
    option("start", f"where the learnt means start (default: {raised})", **pair("M"))
    option("step_size", "the constant size of a step", type=float, metavar="EPS")
    either = parser.add_mutually_exclusive_group()
    option("penalty", "the weight of the penalty on the gap", either, type=float, metavar="LAMBDA")
    option("hold_gap", "use the penalty that holds this gap", either, type=float, metavar="G")
    option("learner", "a step for each sample, or for each pass over a set", choices=LEARNERS)
    option("steps", "steps in each run", type=int, metavar="N")
    option("runs", "independent runs to simulate", type=int, metavar="N")
    option("samples", "the size of the batch learner's training set", type=int, metavar="N")
    option("seed", "the seed of the samples", type=int, metavar="N")


def study(arguments: Namespace) -> None:
    def given(kind: type) -> dict[str, Any]:
        return {field.name: getattr(arguments, field.name) for field in fields(kind)}

    setting, simulation = Setting(**given(Setting)), Simulation(**given(Simulation))
    if simulation.learner != "batch":
        refuse_idle(arguments, ["--samples"], "--learner batch")
    if arguments.hold_gap is not None:
        from tbsr.analysis.gaussian.regulariser import penalty_for_gap

        setting = replace(setting, penalty=penalty_for_gap(setting, arguments.hold_gap))

    from tbsr.analysis.gaussian.curves import run_study
    from tbsr.analysis.gaussian.report import summary, write_study

    result = run_study(setting, simulation)
    names = write_study(result, arguments.out)
    print(summary(result), f"Wrote {', '.join(names)} in {arguments.out}", sep="\n\n")
