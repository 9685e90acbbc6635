import json
import re
import shutil
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import read_transcripts, write_data_dir
from tbsr.scoring.wer import count_utterances

WER_LINE = r"%WER \d+\.\d\d \[ \d+ / \d+, \d+ ins, \d+ del, \d+ sub \]"


@pytest.fixture
def exp(trained, tmp_path):
    return Path(shutil.copytree(trained, tmp_path / "exp"))


def stages(done, action="run"):
    return [int(n) for n in re.findall(rf"stage (\d) \(\w+\): {action}", done.stdout + done.stderr)]


def results(exp):
    return json.loads((exp / "results.json").read_text())


def test_a_run_leaves_results_details_and_logs(trained, corpus, tbsr):
    test = results(trained)["sets"]["test"]
    assert test["interval"][0] <= test["wer"] <= test["interval"][1]
    assert test["wer"] < 25
    scored = tbsr("score", corpus / "small/test/text", trained / "details/test/hyp.txt")
    assert re.fullmatch(WER_LINE + "\n", scored.stdout)
    assert scored.stdout.strip() == test["line"]
    assert {"per_utt", "per_spk", "ops"} < {p.name for p in (trained / "details/test").iterdir()}
    assert len(list((trained / "log").iterdir())) == 10
    assert results(trained)["seconds"]["align"]["cpu"] > 0


def test_the_results_say_where_the_errors_come_from(trained, corpus):
    for name, result in results(trained)["sets"].items():
        references = read_transcripts(corpus / "small" / name / "text")
        found = read_transcripts(trained / "details" / name / "hyp.txt")
        causes = read_transcripts(trained / "details" / name / "causes")
        wrong = {
            key for key, counts in count_utterances(references, found).items() if counts.errors
        }
        assert set(causes) == wrong
        assert result["causes"] == Counter(cause for (cause,) in causes.values())
        assert 0 <= result["graph_oracle_error"] <= result["wer"]
        searches = result["causes"].get("search", 0)
        assert result["search_error_rate"] == pytest.approx(100 * searches / len(found), abs=0.01)


def test_a_larger_language_model_rescores_from_the_search_on(wide, run, corpus, tbsr, tmp_path):
    pytest.importorskip("kenlm")
    exp = shutil.copytree(wide, tmp_path / "exp")
    said = Counter((exp / "details/test/hyp.txt").read_text().split())
    commonest = said.most_common(1)[0][0]
    words = json.loads((exp / "model/words.json").read_text())
    unigrams = "".join(f"{-60 if word == commonest else -2} {word.lower()}\n" for word in words)
    lm = tmp_path / "hostile.arpa"
    lm.write_text(f"\\data\\\nngram 1={len(words)}\n\\1-grams:\n{unigrams}\\end\\\n")
    assert stages(run(exp, "--config", wide / "settings.toml", "--rescore-lm", lm)) == [8, 9]
    rescored = (exp / "details/test/hyp.txt").read_text()
    assert rescored.split().count(commonest) < said[commonest]
    done = tbsr("transcribe", exp / "model", corpus / "small/test", "--rescore-lm", lm)
    assert done.stdout == rescored


def test_a_second_run_does_nothing_and_prints_the_result(exp, run):
    done = run(exp)
    assert stages(done) == []
    assert done.stdout.splitlines()[-1] == results(exp)["sets"]["test"]["line"] + " test"
    assert str(exp / "report.html") in done.stderr


@pytest.mark.parametrize(
    ("change", "first"),
    [
        ("search.beam=99", 8),
        ("graph.slack=2", 7),
        ("metric.kind=euclidean", 5),
        ("select.guide=none", 6),
        ("adapt.enabled=false", 3),
        ("align.states=150", 2),
    ],
)
def test_a_dry_run_shows_what_a_setting_makes_stale(exp, run, contents, change, first):
    before = contents(exp)
    done = run(exp, "--set", change, "--dry-run")
    assert stages(done) == list(range(first, 10))
    assert f"{change.partition('=')[0]} changed from" in done.stdout
    assert contents(exp) == before


def test_the_features_do_not_depend_on_the_phones(exp, run):
    assert stages(run(exp, "--set=prepare.word_positions=on", "--dry-run")) == [0, *range(2, 10)]


def test_a_changed_setting_reruns_just_what_depends_on_it(exp, run):
    assert stages(run(exp, "--set", "search.lm_weight=7")) == [8, 9]
    assert results(exp)["weights"]["lm_weight"] == 7
    assert json.loads((exp / "model/model.json").read_text())["weights"]["lm_weight"] == 7


def test_changed_inputs_make_stale_just_what_depends_on_them(exp, run, corpus, tmp_path):
    bigram = next((corpus / "discs").rglob("bcb05cnp.z"))
    assert stages(run(exp, "--dry-run", lm=bigram)) == [0, 5, 6, 7, 8, 9]

    first, *others = read_data_dir(corpus / "small/test", need_text=True)
    moved = Path(shutil.copy(first.source, tmp_path))
    write_data_dir(tmp_path / "test", [replace(first, source=str(moved)), *others])
    assert stages(run(exp, "--dry-run", test=tmp_path / "test")) == [8, 9]  # they keep paths
    moved.write_bytes(moved.read_bytes()[:-2] + b"xx")
    assert stages(run(exp, "--dry-run", test=tmp_path / "test")) == [1, 6, 7, 8, 9]


@pytest.mark.parametrize(
    ("file", "stale"),
    [
        ("cli/run.py", ""),
        ("pipeline/runner.py", ""),
        ("pipeline/stages/graph.py", "789"),
        ("recognizer.py", ""),
        ("classify/estimator.py", ""),
        ("explain/page/writing.py", ""),
        ("enrol/enrolment.py", ""),
        ("report/scores.py", "9"),
        ("pages/templates/base.css", "9"),
        ("formats/lines.py", "89"),
        ("formats/eaf.py", ""),
        ("model/assembly.py", "56789"),
        ("train/metric/neighbours.py", "56789"),
        ("train/sat.py", "3456789"),
        ("decode/diagnosis.py", "89"),
        ("decode/search/graph_search.py", "56789"),
        ("decode/firstpass/viterbi.py", "3456789"),
        ("metric/sparse.py", "56789"),
        ("templates/bank.py", "456789"),
        ("acoustic/tree.py", "23456789"),
        ("frontend/mfcc.py", "123456789"),
        ("frontend/encoders/whisper.py", ""),
        ("corpus/audio/mixdown.py", "123456789"),
        ("corpus/annotations/elan.py", ""),
        ("scoring/bootstrap.py", "9"),
        ("lang/kneser_ney.py", "023456789"),
        ("settings/sections.py", ""),
        ("text/orthography.py", "023456789"),
        ("runtime/outputs.py", "9"),
        ("runtime/cluster/client.py", ""),
        ("runtime/arrays.py", "0123456789"),
    ],
)
def test_changed_code_makes_stale_only_the_stages_that_use_it(
    trained, run_arguments, tbsr, tmp_path, file, stale
):
    package = Path(__file__).parents[2] / "tbsr"
    shutil.copytree(
        package, tmp_path / "tbsr", ignore=shutil.ignore_patterns("__pycache__", "*.opus")
    )
    (edited := tmp_path / "tbsr" / file).write_bytes(edited.read_bytes() + b"\n")
    done = tbsr(*run_arguments(trained, "--dry-run"), cwd=tmp_path)
    assert (done.returncode, stages(done)) == (0, [*map(int, stale)])


def test_stage_reruns_from_there_and_stop_stage_stops(exp, run):
    assert stages(run(exp, "--stage", "graph", "--stop-stage", "8")) == [7, 8]


def test_stage_names_an_earlier_stage_that_is_stale_or_damaged(exp, run):
    stale = run(exp, "--stage", "6", "--set", "segment.sharpen=0")
    (exp / "stages/3-project/alignment/units.npy").unlink()
    damaged = run(exp, "--stage", "6")
    assert stale.returncode == damaged.returncode == 1
    assert "stage 4 (segment) is missing or stale (segment.sharpen changed" in stale.stderr
    assert "stage 3 (project) is missing" in damaged.stderr


def test_no_result_stands_beside_settings_that_did_not_give_it(exp, run):
    run(exp, "--set", "search.beam=99", "--stop-stage", "graph")
    assert not (exp / "results.json").exists()
    assert not (exp / "report.html").exists()
    assert (exp / "model/model.json").exists()


@pytest.mark.slow
def test_from_takes_over_matching_stages_and_leaves_the_other_alone(exp, run, contents, tmp_path):
    before = contents(exp)
    done = run(tmp_path / "new", "--from", exp, "--set", "metric.kind=mahalanobis")
    assert (stages(done, "adopt"), stages(done)) == ([0, 1, 2, 3, 4], [5, 6, 7, 8, 9])
    assert contents(exp) == before
    shutil.rmtree(exp)
    assert stages(run(tmp_path / "new", "--set", "metric.kind=mahalanobis")) == []


def test_the_recorded_settings_repeat_the_experiment(exp, run_arguments, tbsr):
    assert 'command = "tbsr run ' in (exp / "settings.toml").read_text()
    plain = [word for word in run_arguments(exp) if not str(word).startswith("--set")]
    assert stages(tbsr(*plain, "--dry-run")) != []
    assert stages(tbsr(*plain, "--config", exp / "settings.toml")) == []


@pytest.mark.slow
def test_the_test_set_has_no_bearing_on_the_model(exp, run, corpus, contents, trained):
    assert run(exp, "--stage=0", test=corpus / "small/dev").returncode == 0
    assert contents(exp / "model") == contents(trained / "model")


@pytest.mark.slow
def test_without_dev_speakers_are_held_out_and_then_come_back(run, tmp_path):
    assert run(tmp_path, dev=None).returncode == 0
    assert results(tmp_path)["tuned_on"] == "held-out"
    speakers = np.array(
        [u["speaker"] for u in json.loads((tmp_path / "model/utterances.json").read_text())]
    )
    of_template = speakers[np.load(tmp_path / "model/templates/utterances.npy")]
    blind = set(of_template[np.load(tmp_path / "stages/5-metric/blind/index/owners.npy")])
    held_out = {
        line[:3] for line in (tmp_path / "details/held-out/hyp.txt").read_text().splitlines()
    }
    assert held_out == set(speakers) - blind != set()
    assert set(of_template[np.load(tmp_path / "model/index/owners.npy")]) == set(speakers)


@pytest.mark.slow
@pytest.mark.parametrize("count", [2, 20])
def test_one_speaker_of_no_known_gender_trains(run, corpus, tmp_path, count):
    utterances = [
        replace(u, gender=None) for u in read_data_dir(corpus / "train", need_text=True)[:count]
    ]
    write_data_dir(tmp_path / "one", utterances)
    done = run(tmp_path / "exp", "--nj=30", train=tmp_path / "one", dev=None)
    assert re.search(WER_LINE, done.stdout), done.stderr


@pytest.mark.slow
def test_bad_recordings_and_untrained_phones_are_named(run, corpus, tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    for name in ("train", "test"):
        first, *others = read_data_dir(corpus / "small" / name, need_text=True)
        write_data_dir(tmp_path / name, [replace(first, source=str(tmp_path / "bad.wav")), *others])
    said = {word for u in read_data_dir(tmp_path / "train", need_text=True) for word in u.words}
    entries = (corpus / "lexicon.txt").read_text().splitlines()
    unsaid = next(
        word for word, *_ in map(str.split, entries) if word.isalpha() and word not in said
    )
    kept = [line for line in entries if not re.match(rf"{unsaid}[\s(]", line)]
    (tmp_path / "lexicon.txt").write_text("\n".join([*kept, f"{unsaid} CLICK AA"]))

    changes = {name: tmp_path / name for name in ("train", "test")}
    done = run(tmp_path / "exp", **changes, lexicon=tmp_path / "lexicon.txt")

    assert done.returncode == 1
    assert "train: skipping 1 unreadable" in done.stderr
    skipped = json.loads(next(tmp_path.glob("exp/stages/*/unreadable.json")).read_text())["train"]
    for misfits in tmp_path.glob("exp/stages/*/unaligned.txt"):
        assert skipped.keys().isdisjoint(misfits.read_text().split())
    assert re.search(rf"CLICK.*left out:.* {unsaid}\b", done.stderr)
    assert "bad.wav" in done.stderr.splitlines()[-1]
    assert results(tmp_path / "exp")["sets"]["test"]["deletions"] >= len(first.words)


@pytest.mark.slow
def test_speech_past_the_hours_adds_templates_of_rare_triphones(run, trained, tmp_path):
    done = run(tmp_path, "--from", trained, "--set=align.hours=0.07", "--set=segment.examples=3")
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr.partition("stage 4")[2]
    assert results(tmp_path)["sets"]["test"]["wer"] < 25

    def templates(exp):
        names = ("utterances", "triphones", "samples")
        return [np.load(exp / f"model/templates/{name}.npy") for name in names]

    utterances, triphones, samples = templates(tmp_path)
    added = np.diff(np.load(tmp_path / "stages/3-project/frames/offsets.npy"))[utterances] == 0
    core, more = (Counter(map(tuple, triphones[chosen])) for chosen in (~added, added))
    assert more.keys() - core.keys()
    assert max(core[triphone] + count for triphone, count in more.items()) == 3

    # They lie where training on all of the speech finds the same phones.
    owners, theirs, places = templates(trained)
    middles = samples[added].mean(axis=1)
    agree = [
        phone in theirs[(owners == u) & (places[:, 0] <= t) & (t < places[:, 1]), 1]
        for u, phone, t in zip(utterances[added], triphones[added, 1], middles, strict=True)
    ]
    assert np.mean(agree) > 0.8


@pytest.mark.slow
def test_unreadable_held_out_audio_is_not_scored(run, corpus, tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    good = read_data_dir(corpus / "small/train", need_text=True)
    bad = {u.speaker: replace(u, id=f"{u.id}x", source=str(tmp_path / "bad.wav")) for u in good}
    write_data_dir(tmp_path / "train", [*good, *bad.values()])
    done = run(tmp_path / "exp", train=tmp_path / "train", dev=None)
    assert done.returncode == 0, done.stderr
    scored = read_transcripts(tmp_path / "exp/details/held-out/hyp.txt")
    assert scored and scored.keys() <= {u.id for u in good}


def test_a_users_own_files_are_never_replaced(run, contents, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "results.json").write_text("mine")
    refused = run(tmp_path)
    assert refused.returncode == 1
    assert "results.json: tbsr did not make this" in refused.stderr
    assert set(contents(tmp_path).values()) == {b"mine"}
    (tmp_path / "results.json").unlink()
    assert run(tmp_path, "--stop-stage=0").returncode == 0
    assert (tmp_path / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set=metric.knid=euclidean"], "did you mean metric.kind?"),
        (["--stage=decode"], "there is no stage decode"),
        (["--stage=7", "--stop-stage=3"], "comes after"),
        (["--from=nowhere"], "nowhere: this is no experiment"),
        (["--lm=nothing.arpa"], "nothing.arpa: there is no such file"),
        (["--rescore-lm=nothing.arpa"], "nothing.arpa: there is no such file"),
        (["--train=nowhere"], "nowhere: there is no such folder"),
    ],
)
def test_a_mistake_gets_one_message_before_any_work(run, tmp_path, options, message):
    done = run(tmp_path / "exp", *options, lm=None)
    assert done.returncode == 1
    assert [message in line for line in done.stderr.splitlines()] == [True]
    assert not (tmp_path / "exp").exists()
