"""What stage 9 gathers from the other stages for the experiment's report."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tbsr.corpus.layouts.kaldi import read_transcripts
from tbsr.decode.lattices.lattice import Weights
from tbsr.metric.curves import read_curve
from tbsr.metric.sparse import SparseMetric
from tbsr.model.parts import Part
from tbsr.pipeline.job import Job
from tbsr.pipeline.layout import DETAILS, REPORT
from tbsr.pipeline.stages import features, metric, select
from tbsr.report.causes import advise
from tbsr.report.clips import Clip, clip_name, write_clip
from tbsr.report.figures import Plot, learning_plot, sparsity_plot, tuning_plot
from tbsr.report.phrasing import overlap
from tbsr.report.scored import AUDIO, read_details
from tbsr.report.scores import Diagnosis, Section, Setting, Setup, report_page
from tbsr.runtime import arrays
from tbsr.runtime.files import read_json
from tbsr.settings.config import to_table
from tbsr.settings.sections import Settings
from tbsr.text.words import fold


def write_report(job: Job, results: Mapping[str, Any]) -> None:
    """The page and its clips, once the sets' details are written."""
    sections = [_section(job, name, result) for name, result in results["sets"].items()]
    weights, defaults = Weights(**results["weights"]), to_table(Settings())
    settings = [
        Setting(f"{section}.{key}", value, defaults[section][key])
        for section, values in to_table(job.settings).items()
        for key, value in values.items()
    ]
    advice, plots = advise(job.settings, weights), _plots(job, weights)
    setup = Setup(
        settings,
        results["weights"],
        results["seconds"],
        advice,
        plots,
        results["too_little_speech"],
    )
    (job.out / REPORT).write_bytes(
        report_page("Experiment", sections, setup).encode(errors="replace")
    )


def _section(job: Job, name: str, result: Mapping[str, Any]) -> Section:
    folder = job.out / DETAILS / name
    diagnosis = Diagnosis(
        {key: cause for key, (cause,) in read_transcripts(folder / "causes").items()},
        _oov_words(job, name),
        result["graph_oracle_error"],
        result["speech_seconds"],
        tuned=name == job.task.tuning_name,
        overlap=overlap(result),
    )
    scored = replace(read_details(folder), clips=_write_clips(job, name))
    return Section(name, scored, result["interval"], diagnosis, result.get("cer_interval"))


def _write_clips(job: Job, name: str) -> dict[str, Clip]:
    """At the recogniser's sampling rate, so that a clip has just the band that was decoded."""
    utterances = sorted(features.load_scored(job, name), key=lambda utterance: utterance.id)
    folder, rate = job.out / DETAILS / name / AUDIO, select.components_for(job, name).rate

    def write(number: int) -> Clip:
        return write_clip(utterances[number], folder / clip_name(number), job.out / REPORT, rate)

    clips = job.workers.map(write, range(len(utterances)), f"clips, {name}")
    return {utterance.id: clip for utterance, clip in zip(utterances, clips, strict=True)}


def _oov_words(job: Job, name: str) -> dict[str, str]:
    """Why the recogniser cannot output some of the words of a set."""
    components, utterances = select.components_for(job, name), job.task.evaluated[name]
    said = list({fold(word) for utterance in utterances for word in utterance.words or ()})
    numbers = zip(said, components.language.tokens_of(said), strict=True)
    listed = set(map(fold, components.language.words))

    def reason(word: str) -> str:
        if word in listed or components.language.is_open:
            return "has a phone that the training speech lacks"
        return f"is not in the {'language model' if components.lexicon.find(word) else 'lexicon'}"

    return {word: reason(word) for word, tokens in numbers if None in tokens}


def _plots(job: Job, weights: Weights) -> list[Plot]:
    tuned_on, curve = job.task.tuning_name, job.folder("metric") / metric.CURVE
    grid = read_json(job.folder("search") / "tuning.json")["grid"]
    points = read_curve(curve) if curve.exists() else None
    rate = "CER" if job.task.is_spelt else "WER"
    return [
        tuning_plot(grid, weights, tuned_on, rate),
        learning_plot(points, job.settings.metric, tuned_on, rate),
        sparsity_plot(arrays.load(job.part(Part.METRIC), SparseMetric).mask),
    ]
