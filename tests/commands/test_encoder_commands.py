import json
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tbsr import Recognizer, TbsrError
from tbsr.corpus.inputs import read_data_dir
from tbsr.enrol.enrolment import enrol
from tbsr.model.manifest import Model

WITHOUT_TORCH = """
import sys
sys.modules["torch"] = sys.modules["transformers"] = None
from tbsr.cli.main import main
sys.exit(main())
"""


def without_torch(*arguments):
    command = [sys.executable, "-c", WITHOUT_TORCH, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def test_without_the_extra_all_else_works(trained, corpus, run_arguments, tmp_path):
    done = without_torch("transcribe", trained / "model", corpus / "small/test")
    assert done.stdout == (trained / "details/test/hyp.txt").read_text()
    done = without_torch(*run_arguments(tmp_path / "exp", "--set=features.encoder=some/name"))
    assert done.stderr.endswith('run: pip install ".[encoder]"\n')
    assert not (tmp_path / "exp").exists()


def test_a_network_needs_an_encoder(run, tmp_path):
    assert "works on an encoder" in run(tmp_path / "exp", "--set=project.kind=network").stderr


def test_a_model_on_cepstra_takes_no_encoder(trained):
    with pytest.raises(TbsrError, match="works on MFCC"):
        Recognizer.load(trained / "model", encoder="openai/whisper-tiny")


@pytest.mark.slow
@pytest.mark.skipif(not find_spec("transformers"), reason="needs the extra 'encoder'")
@pytest.mark.parametrize(
    ("options", "layers"),
    [
        (["--set=features.layer=3"], [3]),
        (
            ["--preset=multilingual", "--set=features.layer=[2,4]", "--set=project.epochs=25"],
            [2, 4],
        ),
    ],
    ids=["lda", "network"],
)
def test_an_encoders_model_trains_transcribes_and_enrols(
    options, layers, run, corpus, workers, tmp_path
):
    exp = tmp_path / "exp"
    done = run(exp, "--set=features.encoder=openai/whisper-tiny", *options)
    assert done.returncode == 0, done.stderr
    assert json.loads((exp / "results.json").read_text())["sets"]["test"]["wer"] < 25
    record = json.loads((exp / "model/encoder/encoder.json").read_text())
    assert (record["source"]["name"], record["layer"]) == ("openai/whisper-tiny", layers)

    test = read_data_dir(corpus / "small/test", need_text=True)
    found = Recognizer.load(exp / "model").transcribe_all(test, workers, alternatives=True)
    lattices = "".join(transcript.format("slf") for transcript in found)
    assert lattices == (exp / "details/test/lattices.slf").read_text()
    aligned = Recognizer.load(exp / "model").align(test[0].source, text=test[0].words)
    assert tuple(word.text for word in aligned.words) == test[0].words
    enrol(exp / "model", test[:3], tmp_path / "new", workers)
    before, after = (Model(path).weights.hmm_weight for path in (exp / "model", tmp_path / "new"))
    assert (after < before) == ("--preset=multilingual" in options)
    explained = Recognizer.load(tmp_path / "new").explain(test[0].source)
    phones = [phone for word in explained.best.words for phone in word.phones]
    assert test[0].id in {match.clip.id for phone in phones for match in phone.matches}
    with pytest.raises(TbsrError, match="this is another encoder"):
        for name in ("config.json", "preprocessor_config.json"):
            (tmp_path / name).write_text("{}")
        (tmp_path / "model.safetensors").write_text("")
        Recognizer.load(exp / "model", encoder=tmp_path)


@pytest.mark.skipif(not find_spec("transformers"), reason="needs the extra 'encoder'")
def test_a_dry_run_says_what_a_preset_would_download_and_take(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "cache"))
    done = run(tmp_path / "exp", "--preset", "encoder", "--dry-run", "--nj=1")
    assert "will download facebook/wav2vec2-base-960h (378 MB)" in done.stderr
    assert re.search(r"will take about .*minutes? on 1 core,", done.stderr)
    assert not [*tmp_path.iterdir()]
