"""The encoders' lower layers against the whole models of transformers, and their files."""

import json
import shutil

import numpy as np
import pytest

from tbsr.encoder.encoder import fit_narrowing, load_network
from tbsr.encoder.source import find_again, find_encoder
from tbsr.errors import TbsrError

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
        load_network(folder, 2).encode(noise(1), 98),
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
    assert network.layer == len(network._model.encoder.layers) == 2
    expected = whole_model(tmp_path, noise(1), 2)[:49]
    np.testing.assert_allclose(network.encode(noise(1), 98)[::2], expected, atol=1e-3)


def test_a_moved_encoder_is_accepted_and_another_refused(tmp_path):
    source, _ = find_encoder(str(save_small(tmp_path / "a")))
    shutil.move(tmp_path / "a", tmp_path / "b")
    with pytest.raises(TbsrError, match="name it with --encoder"):
        find_again(source)
    assert find_again(source, str(tmp_path / "b")) == tmp_path / "b"
    save_small(tmp_path / "a")
    with pytest.raises(TbsrError, match="this is another encoder"):
        find_again(source)


def test_pickled_weights_and_remote_code_are_never_run(tmp_path):
    config = json.loads((save_small(tmp_path) / "config.json").read_text())
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    config |= {"model_type": "own", "auto_map": classes}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(TbsrError, match="cannot load this encoder"):
        load_network(tmp_path, None)
    assert not (tmp_path / "ran").exists()
    (tmp_path / "model.safetensors").rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(TbsrError, match=r"found no model\.safetensors"):
        find_encoder(str(tmp_path))


def test_a_layer_that_is_not_there_is_an_error(tmp_path):
    with pytest.raises(TbsrError, match="it has 3 layers"):
        load_network(save_small(tmp_path), 4)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 4}))
    with pytest.raises(TbsrError, match=r"its weights lack encoder\.layers\.3"):
        load_network(tmp_path, 4)


def test_narrowing_keeps_what_varies_together_whatever_the_scales():
    random = np.random.default_rng(0)
    hidden = random.normal(size=(900, 2))
    frames = hidden @ random.normal(size=(2, 30)) + 0.1 * random.normal(size=(900, 30))
    frames[:, 0] = 1e4 * random.normal(size=900)
    narrow = fit_narrowing(np.split(frames, 3), 2).apply(frames)
    assert np.linalg.lstsq(narrow, hidden - hidden.mean(axis=0))[1].max() < 9
