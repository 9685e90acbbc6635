"""What a run with an encoder will download, and about how long it will take."""

from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from tbsr.corpus.audio.duration import estimate_duration
from tbsr.frontend.encoders.source import CONFIG, PICKLED, SAFETENSORS, local_folder
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.pipeline.runner import Run
from tbsr.pipeline.task import Task, is_held_out
from tbsr.runtime.parallel import usable_cores
from tbsr.runtime.processor import has_bfloat16
from tbsr.train.network.schedule import SHARDS, scaled_epochs

#: The bytes of the presets' encoders, for which the Hub need not be asked.
W2V_BERT_SIZE = 2_322_000_000
SIZES = {"facebook/w2v-bert-2.0": W2V_BERT_SIZE, "facebook/wav2vec2-base-960h": 378_000_000}
#: w2v-BERT's CPU seconds for a second of audio. Another encoder's are taken to follow its size.
ENCODER_COST_BFLOAT16, ENCODER_COST_FLOAT32 = 0.19, 0.55
#: The CPU seconds of all the later stages for a second of training speech, and their shares of it.
TRAINING_COST = 0.1
SHARES = {"align": 0.1, "project": 0.4, "metric": 0.25, "select": 0.15, "search": 0.1}
#: The same for an epoch of any network.
EPOCH_COST = 0.007
HUB_TIMEOUT = 5


class Weights(NamedTuple):
    size: int  # in bytes, or 0 if that is not known
    must_download: bool


def forecast(run: Run) -> Iterator[str]:
    """Sentences for the user, about the stages that are not up to date."""
    if not (encoder := run.settings.features.encoder):
        return
    stages = {step.stage.name for step in run.plan() if step.action == "run"}
    weights = find_weights(encoder) if "features" in stages else Weights(0, False)
    if weights.must_download:
        size = _format_size(weights.size) if weights.size else "of unknown size"
        yield f"this run will download {encoder} ({size}) into Hugging Face's cache"
    speech = estimate_duration(run.task.train) if stages & {"features", *SHARES} else 0
    if seconds := _cpu_seconds(run.task, speech, stages, weights.size or W2V_BERT_SIZE):
        cores = min(run.jobs or usable_cores(), usable_cores())
        seconds /= cores
        if "project" in stages and run.settings.project.kind == "network":
            epochs = run.settings.project.epochs or scaled_epochs(round(speech * FRAMES_PER_SECOND))
            seconds += EPOCH_COST * epochs * speech / min(cores, SHARDS)
        yield (
            f"this run will take about {_format_time(seconds)} on "
            f"{cores} core{'s' * (cores > 1)}, or less with a GPU"
        )


def _cpu_seconds(task: Task, training: float, stages: Collection[str], encoder_size: int) -> float:
    """`training` is the seconds of training speech."""
    seconds = training * TRAINING_COST * sum(SHARES.get(stage, 0) for stage in stages)
    if "features" in stages:
        others = [part for name, part in task.evaluated.items() if not is_held_out(name)]
        cost = ENCODER_COST_BFLOAT16 if has_bfloat16() else ENCODER_COST_FLOAT32
        audio = training + sum(map(estimate_duration, others))
        seconds += audio * cost * encoder_size / W2V_BERT_SIZE
    return seconds


def find_weights(encoder: str) -> Weights:
    """Without fetching anything. A wrong name is left for the stage that loads it to report."""
    from huggingface_hub import try_to_load_from_cache

    if folder := local_folder(encoder):
        return Weights(_size_in(folder), False)
    try:
        cached = try_to_load_from_cache(encoder, CONFIG)
    except ValueError:
        return Weights(0, False)
    if isinstance(cached, str) and (size := _size_in(Path(cached).parent)):
        return Weights(size, False)
    return Weights(SIZES.get(encoder) or _size_on_hub(encoder), True)


def _size_in(folder: Path) -> int:
    return _size_of({path.name: path.stat().st_size for path in folder.glob("*") if path.is_file()})


def _size_on_hub(name: str) -> int:
    from huggingface_hub import model_info

    try:
        files = model_info(name, files_metadata=True, timeout=HUB_TIMEOUT).siblings or ()
    except Exception:  # which ones depends on the Hub's HTTP library, and none should stop a run
        return 0
    return _size_of({file.rfilename: file.size or 0 for file in files})


def _size_of(files: Mapping[str, int]) -> int:
    """Of the one form of the weights that is read."""

    def total(patterns: Collection[str]) -> int:
        return sum(size for name, size in files.items() if any(fnmatch(name, p) for p in patterns))

    return total(SAFETENSORS) or total(PICKLED)


def _format_size(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _format_time(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes >= 100:
        return f"{minutes / 60:.1f} hours"
    return f"{minutes} minutes" if minutes > 1 else "a minute"
