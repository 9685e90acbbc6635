"""Explaining an utterance of a finished experiment, by the very recogniser that decoded it."""

from functools import partial
from pathlib import Path

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.utterance import is_command, load_utterances
from tbsr.errors import FileError
from tbsr.explain.explaining import check_length, explain
from tbsr.explain.explanation import Explanation
from tbsr.explain.readings import Explainer
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.model.assembly import Components
from tbsr.model.manifest import Model
from tbsr.pipeline.experiment import Experiment
from tbsr.pipeline.job import View, locate
from tbsr.pipeline.layout import MODEL, RESULTS
from tbsr.pipeline.plan import STAGES, find_stage
from tbsr.pipeline.stages import search, select
from tbsr.pipeline.task import is_blind, is_held_out
from tbsr.runtime.parallel import local_workers


def explain_utterance(
    experiment: Experiment, name: str, set_name: str | None = None, allow_pipes: bool = False
) -> Explanation:
    """The set is needed only if several have an utterance of this name."""

    def folder(stage: str) -> Path:
        return experiment.folder(find_stage(stage))

    if not (experiment.root / RESULTS).is_file() or not experiment.record(STAGES[-1]):
        raise FileError(experiment.root, None, "this is no finished experiment; run it to the end")
    results = experiment.results()
    found = [
        (candidate, number, utterance)
        for candidate in results["sets"]
        for number, utterance in enumerate(
            load_utterances(folder("search") / "sets" / candidate / search.UTTERANCES)
        )
        if utterance.id == name and set_name in (None, candidate)
    ]
    if len(found) != 1:
        sets = ", ".join([candidate for candidate, _, _ in found] or results["sets"])
        problem = "is in several sets; choose with --set-name" if found else "is not in the sets"
        asked = f"{name} of {set_name}" if set_name else name
        raise FileError(experiment.root, None, f"the utterance {asked} {problem}: {sets}")
    ((set_name, number, utterance),) = found
    if is_command(utterance.source) and not allow_pipes:
        problem = f"the audio of {name} comes from a command; if you trust it, pass --allow-pipes"
        raise FileError(experiment.root, None, problem)

    model, blind = Model(folder("search") / MODEL), any(map(is_held_out, results["sets"]))
    view: View = "blind" if blind and is_blind(set_name) else "final"
    components = Components(partial(locate, folder, view), model.settings)
    segments = select.read_segments(folder("select") / set_name)
    frames = list(segments.each(segments.frames))[number]
    check_length(sum(map(len, frames)) / FRAMES_PER_SECOND)
    explainer = Explainer.of(components, components.decoder(), model.weights)
    with local_workers(1):
        samples = read_audio(utterance, explainer.rate)
        return explain(explainer, name, samples, frames, utterance.words)
