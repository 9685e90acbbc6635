"""The encoders' lower layers against the whole models of transformers, and their files."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest

from tbsr.errors import TbsrError
from tbsr.frontend.encoders.encoder import load_network
from tbsr.frontend.encoders.source import find_again, find_encoder
from tbsr.frontend.projection import fit_pca

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.slow

SMALL = {
    "hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 32,
    "conv_dim": [16] * 7, "num_conv_pos_embedding_groups": 2,
}  # fmt: skip


def noise(seconds):
    samples = np.random.default_rng(0).uniform(-1, 1, int(16000 * seconds)).astype(np.float32)
    samples -= samples.mean()
    return samples / (2 * np.abs(samples).max())


def save_small(folder, kind="wav2vec2", **changes):
    config = transformers.AutoConfig.for_model(kind, **SMALL, **changes)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    return folder


def whole_model(folder, samples, layer):
    model = transformers.AutoModel.from_pretrained(folder).eval()
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
    inputs = extractor(np.pad(samples, (0, 320)), sampling_rate=16000, return_tensors="pt")
    with torch.inference_mode():
        hidden = model(**inputs, output_hidden_states=True).hidden_states[layer]
        return (model.encoder.layer_norm(hidden) if model.config.do_stable_layer_norm else hidden)[
            0
        ]


def test_wav2vec2_gives_its_layer_at_the_times_of_the_cepstra():
    source, folder = find_encoder("facebook/wav2vec2-base-960h")
    frames, expected = (
        load_network(folder, [2]).encode(noise(1), 98),
        whole_model(folder, noise(1), 2),
    )
    np.testing.assert_allclose(frames[::2], expected[:49], atol=1e-3)
    np.testing.assert_allclose(frames[1::2], (expected[:49] + expected[1:50]) / 2, atol=1e-3)
    assert len(source.revision) == 40
    assert find_again(source) == folder


def test_whisper_on_thirty_seconds_is_its_own_encoder():
    _, folder = find_encoder("openai/whisper-tiny")
    samples, network = noise(29.98), load_network(folder, None)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
    inputs = extractor(samples, sampling_rate=16000, return_tensors="pt").input_features
    with torch.inference_mode():
        expected = transformers.AutoModel.from_pretrained(folder).encoder(inputs).last_hidden_state
    np.testing.assert_allclose(network._hidden(samples), expected[0], atol=0.02)
    assert network.encode(noise(35), 3498).shape == (3498, 384)
    assert np.isfinite(network.encode(np.zeros(720, np.float32), 3)).all()


@pytest.mark.parametrize(
    ("kind", "changes"),
    [("hubert", {}), ("wavlm", {}), ("wav2vec2", {"do_stable_layer_norm": True})],
    ids=["hubert", "wavlm", "xls-r"],
)
def test_the_family_loads_alike_and_without_the_layers_above(tmp_path, kind, changes):
    network = load_network(save_small(tmp_path, kind, **changes), None)
    assert network.layers == [len(network._adapter.model.encoder.layers)] == [2]
    expected = whole_model(tmp_path, noise(1), 2)[:49]
    np.testing.assert_allclose(network.encode(noise(1), 98)[::2], expected, atol=1e-3)


def test_several_layers_lie_side_by_side():
    _, folder = find_encoder("openai/whisper-tiny")
    both, top = (load_network(folder, layers).encode(noise(1), 98) for layers in ([1, 3], [3]))
    np.testing.assert_array_equal(both[:, 384:], top)
    assert both.shape == (98, 768)


def test_w2v_bert_gives_its_layers_at_the_times_of_the_cepstra(tmp_path):
    shape = {key: value for key, value in SMALL.items() if "conv" not in key}
    config = transformers.Wav2Vec2BertConfig(**shape)
    model = transformers.Wav2Vec2BertModel(config).eval()
    extractor = transformers.SeamlessM4TFeatureExtractor()
    model.save_pretrained(tmp_path)
    extractor.save_pretrained(tmp_path)
    inputs = extractor(np.pad(noise(1), (0, 320)), sampling_rate=16000, return_tensors="pt")
    with torch.inference_mode():
        layers = model(inputs.input_features, output_hidden_states=True).hidden_states
    network = load_network(tmp_path, [1, 2])
    expected = torch.cat(layers[1:3], 2)[0, :49]
    np.testing.assert_allclose(network.encode(noise(1), 98)[::2], expected, atol=0.08)
    assert np.isfinite(network.encode(np.zeros(720, np.float32), 3)).all()


def test_a_moved_encoder_is_accepted_and_another_refused(tmp_path):
    source, _ = find_encoder(str(save_small(tmp_path / "a")))
    shutil.move(tmp_path / "a", tmp_path / "b")
    with pytest.raises(TbsrError, match="name it with --encoder"):
        find_again(source)
    assert find_again(source, str(tmp_path / "b")) == tmp_path / "b"
    save_small(tmp_path / "a")
    with pytest.raises(TbsrError, match="this is another encoder"):
        find_again(source)


def test_remote_code_is_never_run(tmp_path):
    config = json.loads((save_small(tmp_path) / "config.json").read_text())
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    config |= {"model_type": "own", "auto_map": classes}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(TbsrError, match="cannot load this encoder"):
        load_network(tmp_path, None)
    assert not (tmp_path / "ran").exists()


class Trap:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickled_weights_that_would_run_code_or_are_cut_short_are_refused(tmp_path):
    (save_small(tmp_path) / "model.safetensors").unlink()
    with pytest.raises(TbsrError, match=r"found no model\.safetensors or pytorch_model\.bin"):
        find_encoder(str(tmp_path))
    torch.save({"weight": Trap(tmp_path / "ran")}, weights := tmp_path / "pytorch_model.bin")
    with pytest.raises(TbsrError, match="could run code"):
        load_network(tmp_path, None)
    assert not (tmp_path / "ran").exists()
    for content in (weights.read_bytes()[:200], b"", b"version https://git-lfs"):
        weights.write_bytes(content)
        with pytest.raises(TbsrError, match=r"damaged|cannot load"):
            load_network(tmp_path, None)


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A folder that stands for a repository on the Hub."""

    def download(name, revision, allow_patterns):
        (snapshot := tmp_path / "commit").mkdir(exist_ok=True)
        for pattern in allow_patterns:
            for path in (tmp_path / "hub").glob(pattern):
                shutil.copy(path, snapshot)
        return str(snapshot)

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    return save_small(tmp_path / "hub")


@pytest.mark.parametrize("form", ["processor", "shards", "pickled", "pickled long ago"])
def test_each_form_on_the_hub_gives_the_same_frames(hub, form):
    expected = load_network(hub, [2]).encode(noise(1), 98)
    model = transformers.Wav2Vec2ForPreTraining.from_pretrained(hub)
    weights = {name: value.clone() for name, value in model.state_dict().items()}
    if form == "processor":
        (hub / "vocab.json").write_text('{"<pad>": 0, "a": 1}')
        tokenizer = transformers.Wav2Vec2CTCTokenizer(str(hub / "vocab.json"))
        extractor = transformers.Wav2Vec2FeatureExtractor()
        transformers.Wav2Vec2Processor(extractor, tokenizer).save_pretrained(hub)
        (hub / "preprocessor_config.json").unlink()
    elif form == "shards":
        model.save_pretrained(hub / "parts", max_shard_size="100KB")
        shutil.copytree(hub / "parts", hub, dirs_exist_ok=True)
    elif form == "pickled":
        torch.save(weights, hub / "pytorch_model.bin")
    else:  # as XLS-R's are
        for new, old in (("original0", "weight_g"), ("original1", "weight_v")):
            weights = {
                k.replace(f"parametrizations.weight.{new}", old): v for k, v in weights.items()
            }
        torch.save(weights, hub / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    if form != "processor":
        (hub / "model.safetensors").unlink()
    source, folder = find_encoder("someone/small")
    np.testing.assert_array_equal(load_network(folder, [2]).encode(noise(1), 98), expected)
    assert find_again(source, str(hub)) == hub


def test_spare_forms_are_not_fetched_and_leave_the_digest_alone(hub):
    names = "config.json", "preprocessor_config.json", "model.safetensors"
    digests = b"".join(sha256((hub / name).read_bytes()).digest() for name in names)
    for spare in ("pytorch_model.bin", "processor_config.json"):
        (hub / spare).write_text("{}")
    source, folder = find_encoder("someone/small")
    assert {path.name for path in folder.iterdir()} == {*names}
    assert source.digest == find_encoder(str(hub))[0].digest == sha256(digests).hexdigest()[:16]


def test_a_layer_that_is_not_there_is_an_error(tmp_path):
    with pytest.raises(TbsrError, match="it has 3 layers"):
        load_network(save_small(tmp_path), [4])
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 4}))
    with pytest.raises(TbsrError, match=r"its weights lack encoder\.layers\.3"):
        load_network(tmp_path, [4])


def test_narrowing_keeps_what_varies_together_whatever_the_scales():
    random = np.random.default_rng(0)
    hidden = random.normal(size=(900, 2))
    frames = hidden @ random.normal(size=(2, 30)) + 0.1 * random.normal(size=(900, 30))
    frames[:, 0] = 1e4 * random.normal(size=900)
    narrow = fit_pca(np.split(frames, 3), 2).apply(frames)
    assert np.linalg.lstsq(narrow, hidden - hidden.mean(axis=0))[1].max() < 9
