import json
import re
import shlex
import shutil
from base64 import b64decode
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.inputs import read_data_dir
from tbsr.corpus.layouts.kaldi import write_data_dir
from tbsr.decode.lattices.lattice import Weights
from tbsr.report.causes import advise
from tbsr.report.figures import learning_plot, sparsity_plot, tuning_plot
from tbsr.settings.sections import MetricSettings, SearchSettings, SelectSettings, Settings

ROWS = "#utterance-table tbody[tabindex]"
SET, ID = "<i>a\"b#%'", "-</script>$(x)'/.."


def text(page, selector):
    return " ".join(page.inner_text(selector).split())


@pytest.fixture(scope="module")
def flawed(trained, run, corpus, tmp_path_factory):
    """A test set with an unknown word, other words than were said, a segment, and no audio."""
    folder = tmp_path_factory.mktemp("flawed")
    a, b, c, d = read_data_dir(corpus / "small/test", need_text=True)[:4]
    utterances = [
        replace(a, id=ID, speaker="__proto__", words=(*a.words[:-1], "ZY&ampZY")),
        replace(b, id="other", words=c.words),
        replace(c, id="part", start=0.05, end=2.05),
        replace(d, id="silent", source=str(folder / "gone.wav")),
    ]
    write_data_dir(folder / SET, utterances)
    weights = "lm_weight=26", "word_penalty=20", "hmm_weight=0.5"
    fixed = [f"--set=search.{weight}" for weight in weights]
    done = run(folder / "exp", "--from", trained, "--nj=1", *fixed, test=folder / SET)
    assert f"the report is {folder / 'exp/report.html'}" in done.stderr
    return (folder / "exp").rename(folder / "it's moved")


def test_the_top_has_each_sets_figures_the_settings_and_the_times(flawed, browse):
    page, results = (
        browse(flawed / "report.html"),
        json.loads((flawed / "results.json").read_text()),
    )
    assert page.locator("#sets button").all_inner_texts() == ["dev", SET]
    result, card = results["sets"][SET], text(page, ".card.chosen")
    assert (
        "{:.2f}% WER 95% interval {:.2f} to {:.2f}".format(result["wer"], *result["interval"])
        in card
    )
    assert f"Deletions {result['deletions']} " in card
    assert "Outside the vocabulary 1 " in card
    assert "unreadable or empty: 1." in card
    assert "metric.epochs=1 metric.checkpoints=1 search.lm_weight=26" in text(page, ".facts")
    assert f"align {results['seconds']['align']['wall']:.1f} s" in text(page, "#times")
    assert "nothing was tuned" in text(page, "#plots")
    page.keyboard.press("s")
    assert text(page, ".card.chosen").startswith("dev tuned on")
    expect(page.locator(ROWS)).to_have_count(results["sets"]["dev"]["utterances"])


def test_a_wrong_utterance_has_its_cause_and_a_command_that_explains_it(flawed, browse):
    page = browse(flawed / "report.html")
    page.click("#cause-table >> text=Missing from the phone graph")
    assert "select.lattice_beam (now 240)" in text(page, f"{ROWS}:has-text('other') .cause")
    page.get_by_label("ZY&ampZY: 1").click()
    assert re.match(r"Outside the .* ZY&ampZY is not in the lexicon", text(page, ".cause"))
    assert text(page, f"{ROWS} .unknown") == "ZY&ampZY"
    page.click(".command summary")
    *command, out = shlex.split(page.inner_text(".command code"))
    options = [f"--utterance={ID}", f"--set-name={SET}", "--out"]
    assert command == ["tbsr", "explain", str(flawed), *options]
    assert re.fullmatch(r"\w[\w.-]*\.html", out)
    page.click(".command button")
    expect(page.locator(".command button")).to_have_text(re.compile("Copied|Selected"))


def test_an_oov_word_that_looks_like_markup_stays_text(run, corpus, browse, tmp_path):
    word, (utterance, *_) = "<i>ZY</script>", read_data_dir(corpus / "small/test", need_text=True)
    write_data_dir(tmp_path / "raw", [replace(utterance, words=(*utterance.words[:-1], word))])
    done = run(tmp_path / "exp", "--set=prepare.clean=false", test=tmp_path / "raw")
    assert done.returncode == 0, done.stderr
    page = browse(tmp_path / "exp/report.html")
    page.get_by_label(f"{word}: 1").click()
    assert f"{word} is not in the lexicon" in text(page, ".cause")
    assert text(page, f"{ROWS} .unknown") == word


def test_a_clip_is_its_utterances_audio(flawed):
    clips = sorted((flawed / "details" / SET / "audio").iterdir())
    assert [clip.name for clip in clips] == ["00000.flac", "00001.flac", "00002.flac"]
    part = read_data_dir(flawed.parent / SET, need_text=True)[2]
    samples, rate = soundfile.read(clips[2])
    assert len(samples) == 2 * rate
    np.testing.assert_allclose(samples, read_audio(part, rate), atol=1e-4)


def test_the_keyboard_plays_from_a_word(flawed, browse):
    page = browse(flawed / "report.html")
    ctm = map(str.split, (flawed / "details" / SET / "hyp.ctm").read_text().splitlines())
    *_, start, length, word, confidence = [line for line in ctm if line[0] == "other"][2]
    audio = page.locator("audio")
    audio.evaluate("own => own.addEventListener('playing', () => own.began = own.currentTime)")
    page.keyboard.type("/other\n")
    for key in ("ArrowRight",) * 4 + ("ArrowLeft", "Shift+Enter"):
        page.keyboard.press(key)
    assert page.inner_text(":focus bdi") == word
    assert page.get_attribute(":focus", "title").endswith(f"confidence {float(confidence):.2f}")
    expect(audio).to_have_js_property("played.length", 1)
    expect(audio).to_have_js_property("paused", True)
    began, stopped, ended = audio.evaluate("own => [own.began, own.currentTime, own.ended]")
    assert began > float(start) - 0.01 > 0
    assert stopped > float(start) + float(length) - 0.01
    assert not ended
    page.keyboard.press("p")
    expect(page.locator("button.play")).to_have_attribute("aria-pressed", "true")
    page.wait_for_selector(".word.heard")
    page.keyboard.press("Escape")
    expect(page.locator("#player")).to_be_hidden()
    expect(page.locator("button.play")).to_have_attribute("aria-pressed", "false")


def test_unreadable_audio_and_a_missing_clip_are_said(flawed, browse, tmp_path):
    page = browse(shutil.copyfile(flawed / "report.html", tmp_path / "report.html"))
    assert re.search(r"cannot be read.*gone\.wav", text(page, f"{ROWS}:has-text('silent') .notice"))
    assert page.locator("button.play").count() == 3
    page.get_by_label("Play other").click()
    expect(page.locator("#player")).to_contain_text(f"at details/{SET}/audio/00001.flac")
    expect(page.get_by_label("Play other")).to_have_attribute("aria-pressed", "false")


def test_a_tuned_experiment_has_its_three_plots(trained, browse):
    widths = "images => images.map(image => image.naturalWidth > 500)"
    assert browse(trained / "report.html").locator("#plots img").evaluate_all(widths) == [True] * 3


def test_a_plot_that_does_not_apply_says_why():
    diagonal = sparsity_plot(np.tile(np.eye(4, dtype=bool), (3, 1, 1)))
    untrained = learning_plot(None, MetricSettings(kind="euclidean"), "dev")
    assert (diagonal.image, "diagonal only" in diagonal.caption) == (None, True)
    assert (untrained.image, "euclidean" in untrained.caption) == (None, True)


def test_only_the_tuned_weights_are_plotted():
    grid = [(7.0, penalty, 0.5, 10 - penalty) for penalty in range(3)]
    plot = tuning_plot(grid, Weights(7.0, 1.0, 0.5), "dev")
    drawing = b64decode(plot.image.partition(",")[2]).decode()
    assert "word penalty" in drawing
    assert "language-model weight" not in drawing


def test_advice_names_the_settings_in_force():
    settings = Settings(select=SelectSettings(guide="none"), search=SearchSettings(tokens=77))
    advice = advise(settings, Weights(7.0, 1.0, 0.5))
    assert advice["graph"].settings["graph.beam"] == settings.graph.beam
    assert advice["search"].settings == {"search.beam": 520, "search.tokens": 77}


def test_a_users_own_report_is_never_replaced(run, tmp_path):
    (tmp_path / ".tbsr-experiment").touch()
    (tmp_path / "report.html").write_text("mine")
    assert "report.html: tbsr did not write this file" in run(tmp_path).stderr
    assert (tmp_path / "report.html").read_text() == "mine"
