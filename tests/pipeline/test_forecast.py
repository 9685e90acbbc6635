from types import SimpleNamespace

import numpy as np
import pytest
import soundfile

from tbsr.corpus.layouts.kaldi import write_data_dir
from tbsr.corpus.utterance import Utterance
from tbsr.pipeline import forecast
from tbsr.pipeline.advice import advice
from tbsr.pipeline.experiment import Experiment
from tbsr.pipeline.forecast import Weights, find_weights
from tbsr.pipeline.inputs import read_task
from tbsr.pipeline.plan import find_stage
from tbsr.pipeline.runner import Run
from tbsr.pipeline.task import Inputs
from tbsr.settings.config import load_settings

hub = pytest.importorskip("huggingface_hub")
W2V_BERT = "facebook/w2v-bert-2.0"


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """An empty cache, no network, and four cores with bfloat16."""

    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(hub, "model_info", offline)
    monkeypatch.setattr(forecast, "usable_cores", lambda: 4)
    monkeypatch.setattr(forecast, "has_bfloat16", lambda: True)
    for name, value in {"ENCODER_COST_BFLOAT16": 0.2, "ENCODER_COST_FLOAT32": 2}.items():
        monkeypatch.setattr(forecast, name, value)
    monkeypatch.setattr(forecast, "TRAINING_COST", 0.4)
    return tmp_path / "hub"


@pytest.fixture
def said(tmp_path):
    """What is said of a run on an hour of training speech, and half an hour of test speech."""
    soundfile.write(audio := tmp_path / "a.wav", np.zeros(60 * 8000), 8000)
    for name, count in (("train", 60), ("test", 30)):
        utterances = [Utterance(f"{name}{n}", str(audio), "s", words=("wó",)) for n in range(count)]
        write_data_dir(tmp_path / name, utterances)

    def sentences(encoder=W2V_BERT, *changes, **options):
        settings = load_settings(None, [f'features.encoder="{encoder}"', *changes])
        task = read_task(Inputs([tmp_path / "train"], tests=[tmp_path / "test"]), settings)
        run = Run(task, settings, Experiment(tmp_path / "exp"), **options)
        return "\n".join(forecast.forecast(run))

    return sentences


def test_the_time_follows_the_audio_the_cores_and_the_processor(said, monkeypatch):
    assert f"download {W2V_BERT} (2.3 GB)" in said()
    assert "about 42 minutes on 1 core," in said(jobs=1)  # 90 * 0.2 + 60 * 0.4
    assert "about 21 minutes on 2 cores" in said(jobs=2)
    assert said(jobs=64) == said()
    monkeypatch.setattr(forecast, "has_bfloat16", lambda: False)
    assert "about 1.7 hours on 2 cores" in said(jobs=2)


def test_a_network_adds_its_epochs_on_at_most_two_cores(said, monkeypatch):
    monkeypatch.setattr(forecast, "EPOCH_COST", 0.05)
    network = W2V_BERT, "project.kind=network", "project.epochs=10"
    assert "about 72 minutes" in said(*network, jobs=1)  # 42 + 60 * 10 * 0.05
    assert "about 29 minutes" in said(*network, jobs=3)  # 42 / 3 + 30 / 2


def test_only_the_stages_that_will_run_count(said, monkeypatch):
    assert said(last=find_stage("prepare")) == said(encoder="") == ""
    assert "about 18 minutes" in said(last=find_stage("features"), jobs=1)
    monkeypatch.setattr(Run, "_fault", lambda _, __, stage: "stale" * (stage.number > 1))
    assert said(jobs=1).startswith("this run will take about 24 minutes")


def test_a_folder_or_a_whole_cached_copy_is_not_downloaded(cache):
    repository = cache / "models--facebook--w2v-bert-2.0"
    (snapshot := repository / "snapshots/abc").mkdir(parents=True)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("abc")
    (snapshot / "config.json").write_text("{}")
    assert find_weights(W2V_BERT).must_download
    (snapshot / "model.safetensors").write_bytes(bytes(7))
    assert find_weights(W2V_BERT) == find_weights(str(snapshot)) == Weights(7, False)


@pytest.mark.parametrize("name", ["./gone", "a/b/c"])
def test_what_can_be_no_name_on_the_hub_is_not_downloaded(name):
    assert not find_weights(name).must_download


def test_the_hub_tells_another_encoders_size_if_it_can(said, monkeypatch):
    assert "download some/name (of unknown size)" in said("some/name")
    sizes = {"model.safetensors": 150 * 10**6, "pytorch_model.bin": 10**9, "tf_model.h5": 10**9}
    files = [SimpleNamespace(rfilename=name, size=size) for name, size in sizes.items()]
    monkeypatch.setattr(hub, "model_info", lambda *_, **__: SimpleNamespace(siblings=files))
    assert "download some/name (150 MB)" in said("some/name")


@pytest.mark.parametrize(
    ("wer", "encoder", "advised"), [(68, "", True), (12, "", False), (68, W2V_BERT, False)]
)
def test_high_errors_on_cepstra_get_advice(wer, encoder, advised):
    results = {"tuned_on": "dev", "sets": {"dev": {"wer": wer}, "test": {"wer": 90}}}
    line = advice(results, load_settings(None, [f'features.encoder="{encoder}"']))
    assert ("68%; try --preset multilingual" in (line or "")) == advised
