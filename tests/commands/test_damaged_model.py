import json
import pickle
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from tbsr import Recognizer, TbsrError
from tbsr.corpus.inputs import read_data_dir
from tbsr.model.manifest import FORMAT, OLDEST_FORMAT, Model, _checksum, write_manifest


class Trap:
    """Unpickling it makes a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.fixture
def model(trained, tmp_path):
    return shutil.copytree(trained / "model", tmp_path / "model")


def flipped(content):
    """In the last character that is no white space."""
    place = len(content.rstrip()) - 1
    return content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]


def edit_manifest(model, **changes):
    manifest = json.loads((model / "model.json").read_text())
    (model / "model.json").write_text(json.dumps(manifest | changes))


@pytest.mark.parametrize("damage", ["flipped", "cut", "missing", "pickled"])
def test_damage_to_any_file_is_named(model, tmp_path, damage):
    files = [path for path in model.rglob("*") if path.is_file()]
    assert len(files) > 50
    for path in files:
        whole = path.read_bytes()
        trap = pickle.dumps(Trap(tmp_path / "ran"))
        path.unlink()
        if content := {"flipped": flipped(whole), "cut": whole[:-2], "pickled": trap}.get(damage):
            path.write_bytes(content)
        with pytest.raises(TbsrError, match=re.escape(path.relative_to(model).as_posix())):
            Recognizer.load(model)
        path.write_bytes(whole)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weights": {"lm_weight": 1, "word_penalty": 0, "hmm_weight": 0}}, "is damaged"),
        ({"files": {}}, "is damaged"),
        ({"format": str(FORMAT)}, "is damaged"),
        ({"format": FORMAT + 1}, f"has format {FORMAT + 1}.*upgrade tbsr"),
        ({"format": OLDEST_FORMAT - 1}, f"has format {OLDEST_FORMAT - 1}.*rerun its experiment"),
    ],
)
def test_an_edited_manifest_or_another_format_is_refused(model, changes, message):
    edit_manifest(model, **changes)
    with pytest.raises(TbsrError, match=message):
        Recognizer.load(model)


def test_a_pickle_does_not_run_even_with_the_right_checksums(model, tmp_path):
    old = Model(model)
    np.save(model / "index/keys.npy", np.array([Trap(tmp_path / "ran")]))
    (model / "model.json").unlink()
    write_manifest(model, old.settings, old.weights)
    with pytest.raises(TbsrError, match="no plain array"):
        Recognizer.load(model)
    assert not (tmp_path / "ran").exists()


def test_a_manifest_names_no_file_outside_its_folder(model):
    manifest = json.loads((model / "model.json").read_text())
    del manifest["checksum"]
    shutil.copy(model / "words.json", model.parent)
    manifest["files"]["../words.json"] = manifest["files"]["words.json"]
    edit_manifest(model, files=manifest["files"], checksum=_checksum(manifest))
    with pytest.raises(TbsrError, match=r"\.\./words\.json: this file is missing or damaged"):
        Model(model)


@pytest.mark.parametrize("command", ["transcribe", "align", "explain", "enroll"])
def test_each_command_gives_one_error_and_writes_nothing(model, corpus, tbsr, tmp_path, command):
    path, data = model / "index/keys.npy", corpus / "small/test"
    path.write_bytes(flipped(path.read_bytes()))
    speech = read_data_dir(data, need_text=True)[0].source if command == "explain" else data
    out = ["--out", tmp_path / "out.html"] if command in ("explain", "enroll") else []
    done = tbsr(command, model, speech, *out)
    assert (done.returncode, done.stdout) == (1, "")
    assert re.fullmatch(
        r"tbsr: error: .*keys\.npy: this file is missing or damaged.*\n", done.stderr
    )
    assert [*tmp_path.iterdir()] == [model]


def test_a_rerun_makes_again_each_stage_that_shares_a_damaged_file(trained, run, tmp_path):
    exp = shutil.copytree(trained, tmp_path / "exp", copy_function=shutil.copyfile)
    for folder in ("model", "stages/8-search/model", "stages/5-metric/final"):
        path = exp / folder / "index/keys.npy"
        path.write_bytes(flipped(path.read_bytes()))
    assert re.findall(r"stage (\d).*: run", run(exp, "--dry-run").stdout) == ["5", "8"]
