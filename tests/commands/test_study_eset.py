"""`tbsr study eset` on words made of tones. Most cases run in this process, to save its start."""

import csv
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from tbsr.analysis.eset import letters
from tbsr.analysis.eset.settings import EsetSettings
from tbsr.analysis.eset.study import CURVES, FIGURE, LEFT_OUT, SUMMARY, read_corpus, run_study
from tbsr.cli.parser import build_parser
from tbsr.corpus.layouts.kaldi import write_data_dir
from tbsr.corpus.utterance import Utterance
from tbsr.errors import TbsrError

AN4 = os.environ.get("TBSR_AN4")
RATE = 8000
TONES = {"B": 400, "D": 900, "IY": 1600, "OW": 2400, "N": 3200}
WORDS = {"B": "B IY", "D": "D IY", "NO": "N OW"}


def record(path, words, random, frames=(10, 16)):
    """Write the words with pauses around them, and return how many frames each lasts."""
    parts, lengths = [np.zeros(RATE // 10)], []
    for word in words:
        durations = random.integers(*frames, 2)
        for phone, duration in zip(WORDS[word].split(), durations, strict=True):
            times = np.arange(duration * RATE // 100) / RATE
            parts.append(0.3 * np.sin(2 * np.pi * TONES[phone] * random.normal(1, 0.02) * times))
        parts.append(np.zeros(RATE // 10))
        lengths.append(durations.sum())
    samples = np.concatenate(parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples + random.normal(0, 0.003, len(samples)), RATE)
    return lengths


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """Five speakers, nine utterances each: every word three times."""
    folder, random, utterances = tmp_path_factory.mktemp("audio"), np.random.default_rng(0), []
    for speaker in "vwxyz":
        for number, word in enumerate([*WORDS] * 3):
            path = folder / f"{speaker}{number}.wav"
            record(path, [word], random)
            utterances.append(Utterance(path.stem, str(path), speaker, words=(word,)))
    return utterances


@pytest.fixture
def folder(tmp_path):
    def write(utterances, name="data"):
        write_data_dir(tmp_path / name, utterances)
        return tmp_path / name

    return write


@pytest.fixture
def study(tmp_path, capsys):
    def run(corpus, *options, out=tmp_path / "out"):
        command = "study", "eset", "--corpus", corpus, "--out", out, *options
        command += () if any("--passes" in str(option) for option in options) else ("--passes=2",)
        arguments = build_parser().parse_args([*map(str, command)])
        arguments.handler(arguments)
        return capsys.readouterr().out

    return run


def read_curves(out):
    with (out / CURVES).open() as file:
        rows = [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]
    assert np.isfinite([list(row.values()) for row in rows]).all()
    return rows


def test_the_command_writes_both_runs_beside_the_users_files(tbsr, said, folder, study, tmp_path):
    corpus, out = folder(said), tmp_path / "my results"
    out.mkdir()
    (out / "notes.txt").write_text("mine")
    options = "--passes=3", "--penalty=0.5", "--step-size=0.2"
    done = tbsr("study", "eset", "--corpus", corpus, "--out", out, *options, "--nj=1")
    assert done.returncode == 0, done.stderr
    assert done.stdout == (out / SUMMARY).read_text()
    assert "train: 36 tokens by 4 speaker(s)" in done.stdout
    assert "test: 9 tokens by 1 speaker(s)" in done.stdout
    assert (out / FIGURE).read_bytes().startswith(b"\x89PNG")
    rows = read_curves(out)
    assert [(r["penalty"], r["pass"]) for r in rows] == [(p, n) for p in (0, 0.5) for n in range(4)]
    assert rows[0]["test_correct"] == rows[3]["test_correct"] == 9
    assert rows[0]["smoothed_rate"] < rows[3]["smoothed_rate"]
    assert rows[7]["kl"] < rows[3]["kl"]

    study(corpus, *options, "--nj=2", out=out)
    assert read_curves(out) == rows
    study(corpus, *options[::2], "--penalty=0", out=out)
    assert read_curves(out) == rows[:4]
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("option", ["--states=0", "--passes=1.5", "--step-size=nan", "--nj=0"])
def test_an_option_out_of_range_is_refused(tbsr, tmp_path, option):
    done = tbsr("study", "eset", "--corpus", tmp_path, "--out", tmp_path, option)
    assert done.returncode == 2
    assert f"argument {option.partition('=')[0]}: give a" in done.stderr


def test_unusable_tokens_are_counted_and_listed(said, folder, study, tmp_path):
    soundfile.write(tmp_path / "silent.wav", np.zeros(RATE), RATE)
    lost = replace(said[0], id="lost", source=str(tmp_path / "lost.wav"))
    silent = replace(said[0], id="silent", source=str(tmp_path / "silent.wav"))
    piped = replace(said[3], source=f"cat '{said[3].source}' |")
    folder([*said[:3], piped, lost, silent], "both/train")
    lower = [replace(u, words=(u.words[0].lower(),)) for u in said[9:12]]
    folder([*lower, replace(said[12], id="new", words=("YES",))], "both/test")
    with pytest.raises(TbsrError, match="--allow-pipes"):
        study(tmp_path / "both")
    summary = study(tmp_path / "both", "--allow-pipes", "--states=60", "--penalty=0")
    assert "3 words: B D NO" in summary
    assert "train: 4 tokens by 1 speaker(s), 4 stretched to 60 frames" in summary
    assert "test: 3 tokens" in summary
    assert "left out: 3 token(s)" in summary
    lost, silent, new = (tmp_path / "out" / LEFT_OUT).read_text().splitlines()
    assert lost.startswith("training lost:") and "check the path" in lost
    assert silent.startswith("training silent:") and "no speech" in silent
    assert new == "test new: the word YES has no usable training token"
    assert len(read_curves(tmp_path / "out")) == 3


def test_one_speaker_gives_up_utterances_but_never_a_whole_word(said, folder):
    rare = replace(said[0], id="a", words=("A",))
    utterances = [replace(u, speaker="me") for u in (rare, *said)]
    sets = read_corpus(folder(utterances), None, False)
    assert len(sets.test) == 8
    assert {u.words[0] for u in sets.test} == set(WORDS)
    assert sorted(u.id for u in sets.train + sets.test) == sorted(u.id for u in utterances)


def test_a_given_test_folder_wins_and_overlap_is_pointed_out(said, folder, tmp_path, workers):
    folder(said[:9], "both/train")
    folder(said[9:18], "both/test")
    sets = read_corpus(tmp_path / "both", folder(said[7:10]), False)
    assert (sets.train, sets.test) == (said[:9], said[7:10])
    copies = [
        replace(
            u,
            id=f"copy{n}",
            speaker="other",
            source=shutil.copy(u.source, str(tmp_path / f"{n}.wav")),
        )
        for n, u in enumerate(sets.test)
    ]
    study = sets._replace(test=copies), tmp_path / "out", EsetSettings(passes=1), workers
    assert "Overlap: 2 of the 3 test tokens are training tokens too" in run_study(*study)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"words": ("B", "D")}, r"text: v0 has 2 words \(and 44 more"),
        ({"words": ()}, "v0 has 0 words"),
        ({"words": None}, "text: this file is missing"),
        ({"words": ("B",)}, "is the word B, and MCE needs a rival"),
        ({"source": __file__}, "cannot read the training audio"),
    ],
)
def test_a_folder_that_cannot_be_studied_is_an_error(said, folder, study, change, message):
    with pytest.raises(TbsrError, match=message):
        study(folder([replace(u, **change) for u in said]))


def test_there_must_be_something_to_test_on(said, folder, study):
    with pytest.raises(TbsrError, match="nothing can be held out"):
        study(folder(said[:3]))
    with pytest.raises(TbsrError, match=r"no test token.*the word NO has no usable"):
        study(folder(said[:2]), "--test", folder(said[2:3], "test"))


def test_a_wrong_path_is_an_error_that_leaves_nothing_behind(said, folder, study, tmp_path):
    for arguments, message in [
        ([tmp_path / "nowhere"], "no such folder"),
        ([tmp_path], "found no wav.scp here, and no audio file"),
        ([folder(said), "--test", tmp_path / "nowhere"], "nowhere: there is no such folder"),
    ]:
        with pytest.raises(TbsrError, match=message):
            study(*arguments)
    assert not (tmp_path / "out").exists()


def test_a_bad_output_folder_is_refused_before_any_audio_is_read(said, folder, study, tmp_path):
    corpus = folder([replace(u, source=__file__) for u in said])
    (tmp_path / CURVES).write_text("mine")
    for out, message in [
        (tmp_path, "tbsr did not write this file"),
        (tmp_path / CURVES, "cannot write here"),
    ]:
        with pytest.raises(TbsrError, match=message):
            study(corpus, out=out)
    assert (tmp_path / CURVES).read_text() == "mine"


@pytest.fixture(scope="module")
def small_an4(tmp_path_factory):
    """A tree in AN4's layout, and the length of each B and D by its token's id."""
    root, random, lengths = tmp_path_factory.mktemp("an4"), np.random.default_rng(1), {}
    (root / "etc").mkdir()
    (root / "etc/an4.dic").write_text("".join(f"{w} {phones}\n" for w, phones in WORDS.items()))
    for name, speakers in (("train", ["fa", "mb", "fc"]), ("test", ["md"])):
        ids, lines = [], []
        for path in (Path(name, s, f"an{n}-{s}-b") for s in speakers for n in range(4)):
            words = random.permutation([*WORDS]).tolist()
            spoken = record(root / "wav" / path.with_suffix(".wav"), words, random, (5, 16))
            lengths |= {f"{path.name}:{n + 1}": spoken[n] for n in range(3) if words[n] != "NO"}
            ids.append(f"{path}\n")
            lines.append(f"<s> {' '.join(words)} </s> ({path.name})\n")
        (root / f"etc/an4_{name}.fileids").write_text("".join(ids))
        (root / f"etc/an4_{name}.transcription").write_text("".join(lines))
    (root / "wav/test/md/an0-md-b.wav").unlink()
    return root, lengths


def test_letters_are_cut_by_an_aligner_that_never_learns_from_test(small_an4, workers):
    root, lengths = small_an4
    corpus = letters.read_an4(root)
    train, test = corpus.tokens(workers)
    assert [token.id for token in train + test if token.problem] == [t.id for t in test[:2]]
    cut = {token.id: len(token.values) for token in train + test[2:]}
    assert len(cut) == 30
    assert np.median([abs(length - lengths[name]) for name, length in cut.items()]) <= 6

    mislabelled = [replace(u, words=("B",)) for u in corpus.test * 20]
    again, _ = corpus._replace(test=mislabelled).tokens(workers)
    assert all(np.array_equal(a.values, b.values) for a, b in zip(train, again, strict=True))


def test_an4_brings_its_own_split(small_an4, study, tmp_path):
    summary = study(small_an4[0], "--penalty=0")
    assert "2 words: B D\ntrain: 24 tokens by 3 speaker(s)" in summary
    assert "test: 6 tokens by 1 speaker(s)" in summary
    assert read_curves(tmp_path / "out")[0]["test_correct"] == 6
    with pytest.raises(TbsrError, match="leave out --test"):
        study(small_an4[0], "--test", tmp_path)


@pytest.mark.slow
@pytest.mark.skipif(not AN4, reason="set TBSR_AN4 to AN4's folder")
def test_on_an4_mce_fits_the_training_letters_and_the_models_drift(tbsr, tmp_path):
    done = tbsr("study", "eset", "--corpus", AN4, "--out", tmp_path, "--passes=40")
    assert done.returncode == 0, done.stderr
    assert "9 words: B C D E G P T V Z\ntrain: 1074 tokens" in done.stdout
    rows = read_curves(tmp_path)
    start, plain, held = rows[0], rows[40], rows[-1]
    assert 90 < start["train_rate"] < plain["train_rate"]
    assert start["kl"] < held["kl"] < 0.7 * plain["kl"]
