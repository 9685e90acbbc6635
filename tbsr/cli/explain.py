"""`tbsr explain`."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from tbsr.cli.arguments import refuse_idle, with_home
from tbsr.cli.options import add_model_options
from tbsr.errors import FileError, TbsrError

if TYPE_CHECKING:
    from tbsr.explain.explanation import Explanation

log = logging.getLogger(__name__)


def configure(parser: ArgumentParser) -> None:
    parser.epilog = "The page holds snippets of the training speakers' audio, with their names."
    parser.set_defaults(handler=explain)
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL|EXP", help="a model folder, or an experiment")
    # With nargs="?", argparse would not find it after an option.
    add("input", metavar="[AUDIO|ID]", help="a recording, or an utterance of EXP").required = False
    add("--out", type=Path, metavar="FILE.html", help="where the page goes")
    add("--graph", type=Path, metavar="FILE", help="export the phone graph: .graphml, .gexf, .json")
    add("--allow-pipes", action="store_true", help="run the commands that audio came from")
    recording = parser.add_argument_group("for a recording")
    add = recording.add_argument
    add("--reference", metavar="TEXT", help="what was really said")
    add("--lm", type=Path, metavar="FILE", help="an ARPA model to use instead of the model's")
    add_model_options(recording)
    add = parser.add_argument_group("for an utterance of an experiment").add_argument
    add("--utterance", metavar="ID", help="its id, even if a file has that name")
    add("--set-name", metavar="SET", help="its set, if several have the id")


def explain(arguments: Namespace) -> None:
    from tbsr.explain.export import check_graph_path, write_graph
    from tbsr.runtime.outputs import check_output

    page, graph = arguments.out, arguments.graph
    if not (page or graph):
        raise TbsrError("give --out FILE.html for the page, --graph FILE for the graph, or both")
    if page:
        if page.suffix.lower() not in (".html", ".htm"):
            raise FileError(page, None, "give --out a file that ends in .html")
        check_output(page)
    if graph:
        check_graph_path(graph)

    explanation = _explanation(arguments)
    print(f"{explanation.id} {explanation.best.text}".rstrip(), flush=True)
    if page:
        explanation.save_html(page, arguments.allow_pipes)
        log.info("wrote the page %s", page)
    if graph:
        write_graph(explanation.graph, graph)
        log.info("wrote the phone graph %s", graph)


def _explanation(arguments: Namespace) -> "Explanation":
    from tbsr.pipeline.experiment import Experiment

    experiment, given = Experiment(arguments.model), arguments.input
    if (given is None) == (arguments.utterance is None):
        raise TbsrError("name one thing to explain: MODEL AUDIO, or EXP --utterance ID")
    if given is not None and (
        (audio := with_home(Path(given))).is_file() or not experiment.exists()
    ):
        from tbsr.recognizer import Recognizer

        refuse_idle(arguments, ["--set-name"], "an utterance of an experiment")
        model = experiment.root / "model" if experiment.exists() else arguments.model
        recognizer = Recognizer.load(
            model, lm=arguments.lm, lexicon=arguments.lexicon, encoder=arguments.encoder
        )
        return recognizer.explain(audio, reference=arguments.reference)

    from tbsr.pipeline.explained import explain_utterance

    name = arguments.utterance if given is None else given
    for_audio = "--reference", "--lm", "--lexicon", "--encoder"
    refuse_idle(arguments, for_audio, f"an audio file, and {name} is not one")
    return explain_utterance(experiment, name, arguments.set_name, arguments.allow_pipes)
