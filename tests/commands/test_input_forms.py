"""The forms that real files take, many at once, through each command that reads them."""

import gzip
import json
import re
import shutil
from contextlib import chdir

import av
import numpy as np
import pytest
import soundfile
from annotation_files import RATE, write_eaf, write_recording, write_textgrid
from forked import tbsr

from tbsr import Recognizer
from tbsr.analysis.eset.study import LEFT_OUT
from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import read_transcripts, write_data_dir
from tbsr.corpus.utterance import Utterance
from tbsr.enrol.enrolment import enrol
from tbsr.formats.registry import format_hypotheses
from tbsr.lang.compression import open_model

LANGUAGE = "--lexicon=lexicon.txt", "--lm=lm.gz"


def contents(folder):
    found = (path for path in folder.rglob("*.*") if path.name != "stage.json")
    return {path.relative_to(folder): path.read_bytes() for path in found}


def save_untidily(path, lines):
    """Backwards, with a byte-order mark, CRLF, blank lines and no final newline."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(("\ufeff" + " \r\n\r\n".join(reversed([*lines]))).encode())


def typed(words):
    first, *others = (word.lower().replace("'", "’") for word in words)
    return f"“{first.capitalize()},\u00a0" + "\t\u2009".join(others) + "!”"


@pytest.fixture(scope="module")
def messy(once, corpus):
    """The small corpus again, as a working directory. Only the form of its files differs."""

    def fill(folder):
        (folder / "my audio").mkdir(parents=True)
        for name in ("train", "dev", "test"):
            utterances = read_data_dir(corpus / "small" / name, need_text=True)
            for u in utterances:
                shutil.copy(u.source, folder / f"my audio/{u.id} .wv1")
            ends = [
                -1 if n % 2 else len(read_audio(u, RATE)) / RATE + 0.03
                for n, u in enumerate(utterances)
            ]
            tables = {
                "wav.scp": (f"r{u.id}\tmy audio/{u.id} .wv1" for u in utterances),
                "segments": (
                    f"{u.id} r{u.id}\t0 {e}" for u, e in zip(utterances, ends, strict=True)
                ),
                "text": (f"{u.id}\u00a0{typed(u.words)}" for u in utterances),
                "utt2spk": (f"{u.id}\u3000{u.speaker}" for u in utterances),
                "spk2gender": sorted({f"{u.speaker} {u.gender.upper()}" for u in utterances}),
            }
            for table, lines in tables.items():
                save_untidily(folder / name / table, lines)
        entries = [
            line.split(maxsplit=1) for line in (corpus / "lexicon.txt").read_text().splitlines()
        ]
        lines = (
            f"{w}({n})\t1.0  {phones.strip()} # checked" for n, (w, phones) in enumerate(entries)
        )
        save_untidily(folder / "lexicon.txt", [*lines, ";;; made by hand"])
        (folder / "lm.gz").write_bytes(gzip.compress(arpa_of(corpus).encode(), 1))

    return once("messy", fill)


def arpa_of(corpus):
    """With a header, CRLF, small letters and an unknown word."""
    with open_model(corpus / "lm.arpa") as stream:
        text = "\n".join(stream).lower().replace("\\1-grams:\n", "\\1-grams:\n-9 <UNK>\n")
    text = re.sub(r"(?<=ngram 1=)\d+", lambda count: str(int(count[0]) + 1), text)
    return f"Built in 1993; see \\data\\ below.\n{text}".replace("\n", "\r\n")


def test_run_makes_the_same_of_untidy_files(messy, trained, run_arguments, tmp_path):
    names = {name: name for name in ("train", "dev", "test")}
    done = tbsr(
        *run_arguments(
            tmp_path, "--stop-stage=1", "--nj=64", *LANGUAGE, **names, lexicon=None, lm=None
        ),
        cwd=messy,
    )
    assert done.returncode == 0, done.stderr
    for stage in ("stages/0-prepare", "stages/1-features"):
        assert contents(tmp_path / stage) == contents(trained / stage)


def test_validate_finds_the_same_in_untidy_files(messy, corpus):
    clean = tbsr("validate", "small/test", "--lexicon=lexicon.txt", "--lm=lm.arpa", cwd=corpus)
    assert "perplexity" in clean.stdout
    assert tbsr("validate", "test", *LANGUAGE, cwd=messy).stdout == clean.stdout


def test_transcribe_and_score_give_the_same_for_untidy_files(messy, trained, tmp_path):
    done = tbsr("transcribe", trained / "model", "test", *LANGUAGE, "--nj=64", cwd=messy)
    assert done.stdout == (trained / "details/test/hyp.txt").read_text()
    save_untidily(tmp_path / "hyp", done.stdout.splitlines())
    line = json.loads((trained / "results.json").read_text())["sets"]["test"]["line"]
    for ref in ("test", "test/text"):
        done = tbsr("score", ref, tmp_path / "hyp", "--model", trained / "model", cwd=messy)
        assert done.stdout == f"{line}\n"


def test_align_and_enroll_give_the_same_for_untidy_files(messy, corpus, trained, workers, tmp_path):
    model, clean = trained / "model", read_data_dir(corpus / "small/test", need_text=True)
    found = Recognizer.load(model).align_all(clean, workers)
    done = tbsr("align", model, "test", LANGUAGE[0], cwd=messy)
    assert done.stdout.upper() == format_hypotheses([*found], "ctm").upper()

    enrol(model, clean, tmp_path / "clean", workers, corpus / "lexicon.txt")
    tbsr("enroll", model, "test", LANGUAGE[0], "--out", tmp_path / "messy", cwd=messy)
    first, second = contents(tmp_path / "clean"), contents(tmp_path / "messy")
    differing = {str(name) for name in first if first[name] != second[name]}
    assert differing == {"utterances.json", "model.json"}


def write_m4a(path, samples, rate):
    with av.open(path, "w") as container:
        stream = container.add_stream("aac", rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])


#: One sentence in many forms, by ids that would lead out of a folder.
SPOKEN = ["../stereo.wav", "../float.wav", "../../a.mp3", "../a.ogg", "../a.m4a", "../clipped.flac"]
SOUNDLESS, BROKEN = ["../silent.wav", "../tiny.wav"], ["../cut.wav", "../junk.wav"]


@pytest.fixture(scope="module")
def sentence(corpus):
    utterances = read_data_dir(corpus / "small/train", need_text=True)
    return min(
        (u for u in utterances if all(map(str.isalpha, u.words))), key=lambda u: len(u.words)
    )


@pytest.fixture
def awkward(once, sentence):
    """A data folder with no spk2gender, whose speakers would lead out of a folder too."""

    def fill(folder):
        folder.mkdir()
        samples, fast = read_audio(sentence, RATE), read_audio(sentence, 48000)
        soundfile.write(folder / "stereo.wav", np.column_stack([fast, 0 * fast]), 48000, "PCM_24")
        soundfile.write(folder / "float.wav", samples / 9 + 0.4, RATE, "FLOAT")
        soundfile.write(folder / "a.mp3", read_audio(sentence, 44100), 44100)
        soundfile.write(folder / "a.ogg", read_audio(sentence, 22050), 22050)
        write_m4a(folder / "a.m4a", fast, 48000)
        soundfile.write(folder / "clipped.flac", (2 * samples / samples.max()).clip(-1, 1), RATE)
        soundfile.write(folder / "silent.wav", np.zeros(8000), 8000)
        soundfile.write(folder / "tiny.wav", samples[:50], RATE)
        (folder / "cut.wav").write_bytes((folder / "stereo.wav").read_bytes()[:9000])
        (folder / "junk.wav").write_text("not audio")
        said = dict.fromkeys(SPOKEN + BROKEN, sentence.words) | dict.fromkeys(SOUNDLESS, ())
        utterances = [
            Utterance(key, str(folder / key.rpartition("/")[2]), f"../{key}", words=words)
            for key, words in said.items()
        ]
        write_data_dir(folder, utterances)

    return once("awkward", fill)


@pytest.fixture
def out(awkward, tmp_path):
    """A place for output, outside which nothing may be written."""
    before, place = contents(awkward), tmp_path / "a/b/c/out"
    place.parent.mkdir(parents=True)
    with chdir(place.parent):
        yield place
    assert all(p.is_relative_to(place) or place.is_relative_to(p) for p in tmp_path.rglob("*"))
    assert contents(awkward) == before


def named(text):
    """The recordings that a message speaks of."""
    return [key for key in SPOKEN + SOUNDLESS + BROKEN if f"/{key.rpartition('/')[2]}:" in text]


def test_run_and_explain_decode_awkward_audio(awkward, out, sentence, trained, run_arguments):
    done = tbsr(*run_arguments(out, "--from", trained, test=awkward))
    assert (done.returncode, named(done.stderr)) == (1, BROKEN)
    found = read_transcripts(out / "details/awkward/hyp.txt")
    assert {key for key, words in found.items() if words == sentence.words} == set(SPOKEN)
    lost = 2 * len(sentence.words)
    assert f"[ {lost} / {4 * lost}, 0 ins, {lost} del, 0 sub ] awkward" in done.stdout

    done = tbsr("explain", out, "--utterance", "../../a.mp3", "--out", out / "page.html")
    assert done.stdout.split() == ["../../a.mp3", *sentence.words], done.stderr


def test_training_skips_and_lists_what_it_cannot_read(awkward, out, run_arguments):
    done = tbsr(*run_arguments(out, "--stop-stage=1", train=awkward, dev=None, test=None))
    assert (done.returncode, "train: skipping 2 unreadable" in done.stderr) == (0, True)
    assert [*json.loads((out / "stages/1-features/unreadable.json").read_text())["train"]] == BROKEN
    assert np.isfinite(np.load(out / "stages/1-features/train/mfcc/values.npy")).all()


@pytest.mark.parametrize("command", ["transcribe", "align"])
def test_each_readable_recording_gets_its_file(awkward, out, sentence, trained, command):
    done = tbsr(command, trained / "model", awkward, "--format=text", "--out", out)
    assert (done.returncode, named(done.stderr)) == (1, BROKEN)
    found = {
        key: words for path in out.glob("[!.]*") for key, words in read_transcripts(path).items()
    }
    assert found == dict.fromkeys(SPOKEN, sentence.words) | dict.fromkeys(SOUNDLESS, ())


def test_enroll_takes_the_recordings_that_have_speech(awkward, out, trained):
    done = tbsr("enroll", trained / "model", awkward, "--out", out)
    assert "leaving out 4 utterances" in done.stderr
    assert [u.id for u in Recognizer.load(out).components.training[-6:]] == sorted(SPOKEN)


def test_validate_and_score_name_only_the_broken_recordings(awkward, out):
    assert named(tbsr("validate", awkward).stdout) == BROKEN
    options = "--html", out / "page.html", "--data", awkward, "--audio"
    assert (
        "2 utterance(s) have no clip" in tbsr("score", awkward, awkward / "text", *options).stderr
    )
    assert len([*out.rglob("*.flac")]) == 8


def test_explain_reads_untidy_files_and_a_typed_reference(awkward, messy, sentence, trained, out):
    options = f"--reference={typed(sentence.words)}", "--out", out / "page.html", *LANGUAGE
    done = tbsr("explain", trained / "model", awkward / "a.m4a", *options, cwd=messy)
    assert done.stdout.split() == ["a", *sentence.words], done.stderr


def test_the_study_reads_annotations_and_an_untidy_data_folder(awkward, out, sentence, once):
    def fill(folder):
        parts = np.split(read_audio(sentence, RATE)[RATE // 2 : 3 * RATE // 2], 2) * 3
        for name, write in (("a.TextGrid", write_textgrid), ("b.eaf", write_eaf)):
            path = folder / "train" / name
            labels = write_recording(path.with_suffix(".flac"), parts, ["Ça!", "“Non.”"] * 3)
            write(path, "../x", labels)
        tables = {
            "wav.scp": [f"../r {folder}/train/a.flac", f"../cut {awkward}/cut.wav"],
            "segments": ["../1 ../r 0 0.5", "../2 ../r 2.5 -1", "../3 ../cut 0 -1"],
            "text": ["../1\tC\u0327A", "../2\u00a0non", "../3 non"],
        }
        for name, lines in tables.items():
            save_untidily(folder / "test" / name, lines)

    options = "--tier=../x", "--passes=1", "--out", out
    done = tbsr("study", "eset", "--corpus", once("isolated words", fill), *options)
    assert "train: 12 tokens" in done.stdout, done.stderr
    assert "test: 2 tokens by 2 speaker(s)" in done.stdout
    assert "cut.wav" in (out / LEFT_OUT).read_text()


def commands(model, data):
    return {
        "run": ["run", "--train", data, "--exp=out", "--stop-stage=1"],
        "validate": ["validate", data],
        "transcribe": ["transcribe", model, data],
        "align": ["align", model, data],
        "enroll": ["enroll", model, data, "--out=out"],
        "study": ["study", "eset", "--corpus", data, "--out=out"],
    }


@pytest.mark.parametrize("name", commands("", ""))
def test_a_command_in_wav_scp_needs_leave_and_its_failure_is_shown(name, trained, tmp_path):
    source = "touch ran; echo out of $((1+1)) >&2; false |"
    write_data_dir(tmp_path, [Utterance(key, source, key, words=("a",)) for key in "abc"])
    refused = tbsr(*commands(trained / "model", ".")[name], cwd=tmp_path)
    assert (refused.returncode, "--allow-pipes" in refused.stdout + refused.stderr) == (1, True)
    assert not (tmp_path / "ran").exists()
    failed = tbsr(*commands(trained / "model", ".")[name], "--allow-pipes", cwd=tmp_path)
    assert (failed.returncode, "out of 2" in failed.stdout + failed.stderr) == (1, True)


@pytest.mark.parametrize("name", ["validate", "align", "enroll"])
def test_a_wrong_path_is_an_error_before_any_work(name, tmp_path):
    done = tbsr(*commands("no model", "nowhere")[name], cwd=tmp_path)
    assert (done.returncode, done.stdout, [*tmp_path.iterdir()]) == (1, "", [])
    assert "nowhere: there is no such folder" in done.stderr
