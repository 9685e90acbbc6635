import json
from dataclasses import replace

import numpy as np
import pympi
import pytest
import soundfile
import tgt

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import write_data_dir


@pytest.fixture
def meeting(corpus, tmp_path):
    """A data folder with two speakers' turns in one recording, the first also in a second."""
    everything = read_data_dir(corpus / "small/train", need_text=True)
    turns = [everything[0], everything[-1], everything[1]]
    parts = [read_audio(turn, 16000) for turn in turns]
    first, second = len(parts[0]) / 16000, len(parts[1]) / 16000
    silence = np.zeros(16000)
    soundfile.write(tmp_path / "a.wav", np.concatenate([silence, *parts[:2], silence]), 16000)
    soundfile.write(tmp_path / "b.wav", parts[2], 16000)
    files = {
        "wav.scp": ["meeting a.wav", "../memo b.wav"],
        "segments": [
            f"u0 meeting 1 {1 + first}",
            f"u1 meeting {1 + first} {1 + first + second}",
            "u2 ../memo 0 -1",
        ],
        "utt2spk": ["u0 ann", "u1 bob", "u2 ann"],
        "text": [f"u{n} {' '.join(turn.words)}" for n, turn in enumerate(turns)],
    }
    for name, lines in files.items():
        (tmp_path / name).write_text("\n".join(lines))
    return turns


def test_a_rerun_keeps_a_correction_and_makes_the_same_files(trained, meeting, tbsr, tmp_path):
    command = "transcribe", trained / "model", ".", "--format=json", "--nbest=2", "--out=out"
    assert tbsr(*command, cwd=tmp_path).returncode == 0
    memo, corrected = sorted((tmp_path / "out").glob("[!.]*"))
    before = memo.read_text()
    ann, bob = json.loads(corrected.read_text())["utterances"]
    assert ann["words"][-1]["end"] <= bob["start"] <= bob["words"][0]["start"]
    assert bob["nbest"][0]["text"] == bob["text"]
    memo.unlink()
    corrected.write_text("corrected")

    again = tbsr(*command, cwd=tmp_path)

    assert (again.returncode, again.stdout) == (0, "")
    assert "kept out/meeting.json" in again.stderr
    assert (memo.read_text(), corrected.read_text()) == (before, "corrected")


def test_an_alignment_is_a_textgrid_of_the_whole_recording(trained, meeting, tbsr, tmp_path):
    (tmp_path / "b.wav").write_text("not sound")
    done = tbsr("align", trained / "model", ".", "--format=textgrid", "--out=out", cwd=tmp_path)
    assert done.returncode == 1
    assert "no file for ../memo" in done.stderr
    (path,) = (tmp_path / "out").glob("[!.]*")
    grid = tgt.io.read_textgrid(str(path))
    assert abs(grid.end_time - soundfile.info(tmp_path / "a.wav").duration) < 1e-3
    for speaker, turn in zip(("ann", "bob"), meeting, strict=False):
        words, phones = (
            grid.get_tier_by_name(f"{speaker} - {kind}") for kind in ("words", "phones")
        )
        assert tuple(word.text for word in words) == turn.words
        assert len(phones) > len(words)
    assert len(grid.tiers) == 7  # three for each speaker, and the checksum


def test_phones_are_aligned_as_ctm_by_default(trained, corpus, tbsr, tmp_path):
    utterance = read_data_dir(corpus / "small/train", need_text=True)[0]
    write_data_dir(tmp_path, [replace(utterance, id="u", words=("NEWWORD", *utterance.words[1:]))])
    entries = [line.split() for line in (corpus / "lexicon.txt").read_text().splitlines()]
    phones = next(way for word, *way in entries if word == utterance.words[0])
    lexicon = tmp_path / "lexicon.txt"
    lexicon.write_text("\n".join(map(" ".join, [*entries, ["NEWWORD", *phones]])))
    done = tbsr("align", trained / "model", tmp_path, "--unit=phone", "--lexicon", lexicon)
    rows = [line.split() for line in done.stdout.splitlines()]
    assert {(row[0], len(row)) for row in rows} == {("u", 5)}
    assert [row[4] for row in rows[: len(phones)]] == [phone.rstrip("012") for phone in phones]


def test_unknown_words_are_aligned_by_cmudict_or_else_named(trained, corpus, tbsr, tmp_path):
    utterance = read_data_dir(corpus / "small/train", need_text=True)[0]
    assert "AARDVARK" not in (corpus / "lexicon.txt").read_text()
    write_data_dir(tmp_path, [replace(utterance, words=("AARDVARK", "QXZ", *utterance.words[2:]))])
    done = tbsr("align", trained / "model", tmp_path)
    assert [line.split()[4] for line in done.stdout.splitlines()[:2]] == ["AARDVARK", "QXZ"]
    assert "aligned as noise: QXZ" in done.stderr
    assert "from CMUdict: AARDVARK" in done.stderr


def test_one_recordings_phones_go_to_standard_output_as_eaf(trained, meeting, tbsr, tmp_path):
    done = tbsr("transcribe", trained / "model", tmp_path / "b.wav", "--format=eaf", "--unit=phone")
    (tmp_path / "b.eaf").write_text(done.stdout)
    file = pympi.Eaf(tmp_path / "b.eaf")
    assert file.media_descriptors[0]["MEDIA_URL"] == f"file://{tmp_path / 'b.wav'}"
    assert len(file.get_annotation_data_for_tier("phones")) > 2 * len(meeting[2].words)


def test_several_subtitle_files_need_a_folder_before_the_model_is_read(tbsr):
    done = tbsr("transcribe", "no-model", "a.wav", "b.wav", "--format=srt")
    assert (done.returncode, done.stdout) == (1, "")
    assert "--out DIR" in done.stderr
