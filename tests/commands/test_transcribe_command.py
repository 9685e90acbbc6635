import json
import shutil

import librosa
import numpy as np
import pytest
import soundfile

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.inputs import read_data_dir
from tbsr.scoring.wer import count_errors


@pytest.fixture(scope="module")
def said(corpus):
    """Some training speech by one speaker, and its words."""
    utterances = read_data_dir(corpus / "small/train", need_text=True)[:3]
    words = [word for u in utterances for word in u.words if word != "<NOISE>"]
    return np.concatenate([read_audio(u, 16000) for u in utterances]), words


def transcripts(done):
    return {name: words for name, *words in map(str.split, done.stdout.splitlines())}


def test_a_moved_model_gives_the_experiments_hypotheses(trained, corpus, tbsr, tmp_path):
    model = shutil.copytree(trained / "model", tmp_path / "moved")
    done = tbsr("transcribe", model, corpus / "small/test")
    assert done.stdout == (trained / "details/test/hyp.txt").read_text()
    assert {path.suffix for path in model.rglob("*.*")} == {".json", ".npy"}


def test_settings_of_decoding_can_change_and_no_others(trained, corpus, tbsr):
    def transcribe(setting):
        return tbsr("transcribe", trained / "model", corpus / "small/test", "--set", setting)

    usual = (trained / "details/test/hyp.txt").read_text()
    assert 0 < len(transcribe("search.word_penalty=1000").stdout) < len(usual) / 2
    assert "only the settings of select" in transcribe("align.gaussians=3").stderr
    assert "select.beam" in transcribe("select.baem=3").stderr


def test_every_format_tells_of_the_same_words(wide, corpus, tbsr):
    def output(*options):
        return tbsr("transcribe", wide / "model", corpus / "small/test", *options).stdout

    details = wide / "details/test"
    assert output("--format=slf") == (details / "lattices.slf").read_text()
    assert output("--nbest=10") == (details / "nbest.txt").read_text()
    records = [json.loads(line) for line in output("--format=json", "--nbest=3").splitlines()]
    assert [f"{r['id']} {r['text']}" for r in records] == (
        details / "hyp.txt"
    ).read_text().splitlines()
    assert all(record["nbest"][0] == {"text": record["text"], "cost": 0} for record in records)
    assert max(len(record["nbest"]) for record in records) == 3
    assert [
        "{} 1 {start:.2f} {:.2f} {word} {confidence:.3f}".format(
            r["id"], w["end"] - w["start"], **w
        )
        for r in records
        for w in r["words"]
    ] == (details / "hyp.ctm").read_text().splitlines()


def test_any_form_of_a_recording_gives_its_words(trained, said, tbsr, tmp_path):
    samples, words = said
    fast = librosa.resample(samples, orig_sr=16000, target_sr=44100)
    soundfile.write(tmp_path / "plain.wav", samples, 16000)
    soundfile.write(tmp_path / "stereo.flac", np.column_stack([fast, fast]), 44100, "PCM_24")
    soundfile.write(tmp_path / "offset.wav", samples / 20 + 0.3, 16000, "FLOAT")
    soundfile.write(tmp_path / "padded.wav", np.pad(samples, 5 * 16000), 16000)
    soundfile.write(tmp_path / "long.wav", np.tile(samples, 9), 16000)
    soundfile.write(tmp_path / "silent.wav", np.zeros(32000), 16000)
    soundfile.write(tmp_path / "tiny.wav", samples[:100], 16000)

    found = transcripts(tbsr("transcribe", trained / "model", *tmp_path.iterdir()))

    assert count_errors(words, found["plain"]).wer < 10
    assert found["stereo"] == found["offset"] == found["padded"] == found["plain"]
    assert count_errors(9 * found["plain"], found["long"]).wer < 3
    assert found["silent"] == found["tiny"] == []


def test_an_unreadable_recording_is_named_and_the_others_finish(trained, said, tbsr, tmp_path):
    soundfile.write(tmp_path / "good one.wav", said[0], 16000)
    (tmp_path / "cut.wav").write_bytes((tmp_path / "good one.wav").read_bytes()[:9000])
    (tmp_path / "wav.scp").write_text("a cut.wav\nb good one.wav\n")
    done = tbsr("transcribe", trained / "model", ".", cwd=tmp_path)
    assert done.returncode == 1
    assert "cut.wav" in done.stderr
    assert count_errors(said[1], transcripts(done)["b"]).wer < 10


def test_a_command_in_wav_scp_runs_only_when_allowed(trained, said, tbsr, tmp_path):
    soundfile.write(tmp_path / "a.wav", said[0], 16000)
    (tmp_path / "wav.scp").write_text("a touch ran; cat a.wav |\n")
    refused = tbsr("transcribe", trained / "model", ".", cwd=tmp_path)
    assert "--allow-pipes" in refused.stderr
    assert not (tmp_path / "ran").exists()
    assert transcripts(tbsr("transcribe", trained / "model", ".", "--allow-pipes", cwd=tmp_path))[
        "a"
    ]
