"""The page of an explanation, in Chromium."""

from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from tbsr import Recognizer
from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.inputs import read_data_dir
from tbsr.explain.page.clips import read_clips
from tbsr.explain.page.rebuilding import rebuild
from tbsr.scoring.wer import count_errors

#: Notes each stretch that is started, and the loudest sample that has reached the speakers since.
LISTEN = """() => {
  const { start } = AudioBufferSourceNode.prototype, { connect } = AudioNode.prototype;
  window.played = [];
  AudioBufferSourceNode.prototype.start = function (when, from, length) {
    played.push({ from, length, of: this.buffer.duration, peak: 0 });
    start.call(this, when, from, length);
  };
  AudioNode.prototype.connect = function (to) {
    if (to instanceof AudioDestinationNode) {
      const tap = new AnalyserNode(this.context, { fftSize: 32768 }), n = played.length;
      const samples = new Float32Array(tap.fftSize);
      connect.call(this, tap);
      setInterval(() => {
        tap.getFloatTimeDomainData(samples);
        played[n].peak = samples.reduce((a, b) => Math.max(a, b), played[n].peak);
      }, 30);
    }
    return connect.call(this, to);
  };
}"""


@pytest.fixture(scope="module")
def recognizer(wide):
    return Recognizer.load(wide / "model")


@pytest.fixture(scope="module")
def speech(corpus):
    utterances = read_data_dir(corpus / "small" / "test", need_text=True)
    return read_audio(utterances[0], 16_000), 16_000


@pytest.fixture(scope="module")
def plain(recognizer, speech):
    return recognizer.explain(*speech)


@pytest.fixture(scope="module")
def wrong(recognizer, speech, plain):
    """As if the runner-up had been said."""
    return recognizer.explain(*speech, reference=plain.rival.text)


@pytest.fixture
def show(browse, tmp_path):
    def open_page(explanation):
        explanation.save_html(tmp_path / "page.html")
        page = browse(tmp_path / "page.html")
        page.evaluate(LISTEN)
        return page

    return open_page


def hear(page, act):
    """What an action played, once it has been audible."""
    count = page.evaluate("played.length")
    act()
    page.wait_for_function("n => played[n]?.peak > 0.001", arg=count, timeout=10_000)
    return page.evaluate("n => played[n]", count)


def phones_of(reading):
    return [phone for word in reading.words for phone in word.phones]


def changed(explanation, change_match, text=None):
    """The same with each match changed and, if `text` is given, each name replaced by it."""

    def phone(old_phone):
        return old_phone._replace(
            name=text or old_phone.name, matches=[*map(change_match, old_phone.matches)]
        )

    def word(old_word):
        spelling = old_word.text and (text or "") + old_word.text
        return old_word._replace(text=spelling, phones=[*map(phone, old_word.phones)])

    best, rival = (
        reading._replace(words=[*map(word, reading.words)])
        for reading in (explanation.best, explanation.rival)
    )
    return replace(explanation, best=best, rival=rival)


def with_sources(explanation, source):
    return changed(explanation, lambda m: m._replace(clip=replace(m.clip, source=source(m.clip))))


def test_a_phone_shows_its_templates_and_plays_them(plain, show):
    page, phones = show(plain), phones_of(plain.best)
    spoken = [n for n, phone in enumerate(phones) if phone.name != "SIL" and len(phone.matches) > 1]
    phone, buttons = phones[spoken[3]], page.locator("#timeline .phone.best")
    assert buttons.count() == len(phones)

    played = hear(page, buttons.nth(spoken[3]).click)
    assert (played["from"], played["length"]) == pytest.approx(
        (phone.start, phone.end - phone.start)
    )
    cards = page.locator(".match")
    assert cards.count() == len(phone.matches)
    for card, match in zip(cards.all(), phone.matches, strict=True):
        for fact in (match.clip.speaker, match.word, f"{match.distance:.1f}"):
            assert fact in card.inner_text()
        assert card.locator("path").get_attribute("d").count("M") == len(match.path)
    costs = [*map(float, page.locator(".shares .number").all_inner_texts())]
    assert costs == pytest.approx(phone.shares, abs=0.6)

    clip = phone.matches[1].clip
    alone = hear(page, lambda: page.keyboard.press("2"))
    assert alone["length"] == pytest.approx(clip.end - clip.start, abs=1e-3)
    around = hear(page, lambda: page.keyboard.press("Shift+Digit2"))
    assert around["length"] == around["of"] == alone["of"] > alone["length"] + 0.25

    buttons.nth(spoken[3]).focus()
    for key, number in (("ArrowRight", spoken[3] + 1), ("End", len(phones) - 1), ("Home", 0)):
        page.keyboard.press(key)
        expect(buttons.nth(number)).to_be_focused()
        expect(page.locator("[data-field=time]")).to_contain_text(f"{phones[number].end:.2f} s")
    for _ in range(20):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.id") == "hear-input":
            break
    expect(page.locator("#hear-input")).to_be_focused()
    expect(buttons.first).to_have_attribute("aria-current", "true")


def test_the_whole_plays_under_a_cursor_on_the_shared_axis(plain, show):
    page, seconds = show(plain), len(plain.samples) / plain.rate
    for name in ("Original", "Rebuilt from the templates"):
        button = page.locator(".transport").get_by_role("button", name=name)
        assert hear(page, lambda control=button: control.press("Enter"))["length"] == pytest.approx(
            seconds, abs=1e-3
        )
        at = page.locator("#cursor").evaluate("own => parseFloat(own.style.left)")
        page.wait_for_function("at => parseFloat(cursor.style.left) > at", arg=at)
        expect(page.locator("#cursor")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator("#cursor")).to_be_hidden()

    word, widths = [each for each in plain.best.words if each.text][-1], []
    for zoom in ("#zoom-fit", "#zoom-in"):
        page.click(zoom)
        picture = page.locator(".spectrum img").first.bounding_box()
        left = page.locator(".best .word").last.bounding_box()["x"] - picture["x"]
        assert left == pytest.approx(picture["width"] * word.start / seconds, abs=1)
        widths.append(picture["width"])
    assert widths[1] > 1.4 * widths[0]


def test_the_rebuilt_speech_is_recognised_as_the_input_was(recognizer, plain):
    matches = [match for phone in phones_of(plain.best) for match in phone.matches]
    clips, _ = read_clips(matches, plain.rate, False)
    rebuilt = rebuild(plain.best, clips, plain.samples, plain.rate)
    again = recognizer.transcribe(rebuilt, plain.rate).text
    assert count_errors(plain.best.text.split(), again.split()).wer <= 25
    assert abs(np.corrcoef(rebuilt, plain.samples)[0, 1]) < 0.3


def test_an_error_has_its_cause_its_votes_and_its_rival_to_hear(wrong, show):
    page = show(wrong)
    expect(page.locator("#cause")).to_contain_text("scored worse")
    errors = count_errors(wrong.reference, wrong.best.text.split()).errors
    assert page.locator(".pair:is(.substitution, .insertion, .deletion)").count() == errors > 0
    for source in ("templates", "hmm", "language", "total"):
        ours, theirs = (
            sum(float(cell or 0) for cell in page.locator(f".{source} td.{side}").all_inner_texts())
            for side in ("best", "rival")
        )
        lead = getattr(wrong.rival.shares, source) - getattr(wrong.best.shares, source)
        assert ours - theirs == pytest.approx(lead, abs=1)

    rival = page.locator(".reading.rival").first
    played = hear(page, rival.get_by_text("Rebuilt").click)
    stretch = f"{played['from']:.2f}\N{EN DASH}{played['from'] + played['length']:.2f} s"
    expect(page.locator(".difference h3").first).to_have_text(stretch)
    rival.locator(".phone:not(.unmatched)").first.press("Enter")
    expect(page.locator("[data-field=side]")).to_have_text("Reference")
    hear(page, page.locator(".match .hear").first.click)


@pytest.mark.parametrize(
    ("cause", "cure"),
    [("vocabulary", "know ZYX"), ("graph", "select.lattice_beam"), ("search", "search.beam")],
)
def test_each_cause_names_its_cure(wrong, tmp_path, cause, cure):
    replace(wrong, cause=cause, unknown_words=("ZYX",)).save_html(tmp_path / "page.html")
    assert cure in (tmp_path / "page.html").read_text()


def test_moved_audio_is_named_and_the_rest_is_shown(plain, show, tmp_path):
    page = show(with_sources(plain, lambda clip: str(tmp_path / "gone" / f"{clip.id}.wav")))
    expect(page.locator(".problem summary")).to_contain_text("has moved")
    expect(page.locator(".problem summary")).to_contain_text(str(tmp_path / "gone"))
    expect(page.get_by_role("button", name="Rebuilt from")).to_be_disabled()
    expect(page.locator(".match .hear").first).to_be_disabled()
    expect(page.locator(".match").first).to_contain_text("distance")
    hear(page, page.locator("#hear-input").click)


def test_a_model_runs_no_command_unless_allowed(plain, show, tmp_path):
    first = phones_of(plain.best)[1].matches[0].clip.source
    command = f"touch '{tmp_path}/ran'; cat '{first}' |"
    piped = with_sources(plain, lambda clip: command if clip.source == first else clip.source)
    expect(show(piped).locator(".problem")).to_contain_text("--allow-pipes")
    assert not (tmp_path / "ran").exists()
    piped.save_html(tmp_path / "page.html", allow_pipes=True)
    assert "cannot be played" not in (tmp_path / "page.html").read_text()
    assert (tmp_path / "ran").exists()


def test_markup_stays_text(wrong, show):
    text = "\"'></script><script>alert(1)</script><!--<i>"

    def marked(match):
        source = match.clip.source if match.template % 2 else f"/{text}"
        clip = replace(match.clip, id=text, speaker=text, source=source)
        return match._replace(clip=clip, word=text, context=(text, text))

    arcs = [arc._replace(phone=text) for arc in wrong.arcs]
    marks = {"id": text, "reference": (text,), "unknown_words": (text,), "cause": "vocabulary"}
    page = show(replace(changed(wrong, marked, text), arcs=arcs, **marks))
    places = "h1 .said .heard #cause .word .arc .problem .verdict .chips .match [data-field=name]"
    for place in places.split():
        assert text in "".join(page.locator(place).all_text_contents()), place
    assert page.locator("i").count() == 0
    assert page.locator("script").count() == 2


@pytest.mark.parametrize("samples", [0, 16_000])
def test_silence_gives_a_page_that_says_so(recognizer, show, samples):
    page = show(recognizer.explain(np.zeros(samples, np.float32), 16_000, reference="A WORD"))
    expect(page.locator("#silent")).to_contain_text("no speech")
    assert page.locator(".pair.deletion").count() == 2
