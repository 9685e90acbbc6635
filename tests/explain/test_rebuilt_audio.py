"""Reading templates' audio, and rebuilding an utterance from it."""

import shlex

import numpy as np
import pytest
import soundfile

from tbsr.corpus.utterance import Utterance
from tbsr.explain.analysis import Match, Phone, Reading, Shares, Word
from tbsr.explain.page import phones as explanation_phones
from tbsr.explain.page.clips import SURROUNDINGS, TemplateClip, read_clips
from tbsr.explain.page.rebuilding import rebuild

RATE = 16_000


def match(template, path=(), source="", start=0.0, end=0.1):
    clip = Utterance("u", str(source), "s", start, end)
    return Match(template, clip, "W", ("A", "B"), 1.0, True, 10, list(path))


def tone(hertz, seconds, rate=RATE):
    return np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate).astype(np.float32)


def pitch(samples):
    return np.abs(np.fft.rfft(samples, RATE)).argmax()


def part(samples, start, end, rate=RATE):
    return samples[round(start * rate) : round(end * rate)]


def reading(*phones):
    timed = [Phone("P", start, end, Shares(), matches) for start, end, matches in phones]
    return Reading([Word("W", timed[0].start, timed[-1].end, 1.0, Shares(), timed)], Shares())


@pytest.mark.parametrize("stored", [RATE, 44_100])
def test_a_clip_is_the_template_in_what_surroundings_there_are(tmp_path, stored):
    ramp = np.linspace(0, 0.9, stored, endpoint=False)
    soundfile.write(file := tmp_path / "ramp.wav", ramp, stored, "FLOAT")
    spans = [(0.05, 0.15), (0.4, 0.5), (0.85, 0.95)]
    matches = [match(n, (), file, *span) for n, span in enumerate(spans)]
    clips, problems = read_clips(matches, RATE, False)
    assert not problems
    for clip, (start, end) in zip(clips.values(), spans, strict=True):
        assert clip.template[[0, -1]] / 0.9 == pytest.approx([start, end], abs=1e-3)
        around = min(end + SURROUNDINGS, 1) - max(start - SURROUNDINGS, 0)
        assert len(clip.samples) / RATE == pytest.approx(around, abs=1e-3)


def test_each_lost_recording_is_one_problem_and_the_rest_are_read(tmp_path):
    for name, seconds in (("good", 1), ("short", 0.45)):
        soundfile.write(tmp_path / f"{name}.wav", tone(200, seconds), RATE)
    (tmp_path / "text.wav").write_text("not audio")
    files = [tmp_path / f"{name}.wav" for name in ("good", "gone", "gone", "short", "text")]
    matches = [match(n, (), file, 0.4, 0.5) for n, file in enumerate(files)]
    clips, problems = read_clips(matches, RATE, False)
    assert [*clips] == [0]
    assert [problem.kind for problem in problems] == ["moved", "unreadable", "unreadable"]
    assert all(
        str(file) in problem.place for file, problem in zip(files[2:], problems, strict=True)
    )


def test_a_command_runs_only_if_allowed_and_then_once(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(200, 1), RATE)
    commands = [f"cd {shlex.quote(str(tmp_path))}; echo {n} >> runs; cat a.wav |" for n in "ab"]
    matches = [match(n, (), commands[n % 2], n / 10, n / 10 + 0.1) for n in range(6)]
    assert read_clips(matches, RATE, False) == ({}, [("command", command) for command in commands])
    assert not (tmp_path / "runs").exists()
    assert len(read_clips(matches, RATE, True)[0]) == 6
    assert (tmp_path / "runs").read_text().split() == ["a", "b"]


@pytest.mark.parametrize("rate", [8000, RATE, 22_050])
def test_rebuilding_follows_the_path_and_keeps_the_pitch(rate):
    """The template's first half is drawn out fourfold, and its second is hurried."""
    samples = np.concatenate([tone(130, 0.2, rate), tone(470, 0.2, rate)])
    clips = {0: TemplateClip(samples, rate // 10, 3 * rate // 10)}
    path = [*np.repeat(range(10), 4), *range(10, 20, 2)]
    original = 0.2 * tone(1000, 1, rate)
    rebuilt = rebuild(reading((0.2, 0.65, [match(0, path)])), clips, original, rate)
    assert len(rebuilt) == len(original)
    slow, fast = part(rebuilt, 0.22, 0.55, rate), part(rebuilt, 0.61, 0.65, rate)
    assert pitch(slow) * rate / RATE == pytest.approx(130, abs=3)
    assert pitch(fast) * rate / RATE == pytest.approx(470, abs=10)
    spectrum = np.abs(np.fft.rfft(slow * np.hanning(len(slow)), rate)) ** 2
    assert spectrum[120:140].sum() > 0.98 * spectrum.sum()


def test_rebuilding_matches_levels_and_leaves_holes_silent():
    clips = {
        n: TemplateClip(0.05 * tone(hertz, 0.4), 1600, 4800) for n, hertz in enumerate((300, 710))
    }
    original = tone(1000, 0.8) * np.repeat([0.5, 0.1, 0.3, 0.3], 3200).astype(np.float32)
    whole, lost = ([match(n, range(20)) for n in templates] for templates in ((0, 1), (9, 1)))
    phones = (0, 0.2, whole), (0.2, 0.4, lost), (0.4, 0.6, []), (0.6, 0.8, whole)
    rebuilt = rebuild(reading(*phones), clips, original, RATE)
    for start, hertz in ((0.02, 300), (0.22, 710), (0.62, 300)):
        stretch, target = (part(samples, start, start + 0.16) for samples in (rebuilt, original))
        assert pitch(stretch) == pytest.approx(hertz, abs=3)
        assert stretch.std() == pytest.approx(target.std(), rel=0.05)
    assert not part(rebuilt, 0.42, 0.58).any()
    assert np.abs(np.diff(rebuilt)).max() < 0.08  # no click: the tones' own steps reach 0.06


def test_a_long_page_keeps_surroundings_for_the_winners_only(monkeypatch):
    clips = {n: TemplateClip(tone(300, 0.7), 4800, 6400) for n in range(2)}
    phones = reading((0, 0.1, [match(1), match(0)])).words[0].phones
    monkeypatch.setattr(explanation_phones, "MOST_SURROUNDINGS", 1)
    second, winner = explanation_phones.describe_clips(clips, phones, RATE).values()
    assert (second["surrounded"], second["start"], second["end"]) == (False, 0, 0.1)
    assert (winner["surrounded"], winner["start"], winner["end"]) == (True, 0.3, 0.4)
    assert len(second["flac"]) < len(winner["flac"]) / 3
