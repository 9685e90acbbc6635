from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from made_transcripts import AWKWARD, aligned, conversations, labels_of, read_subtitles, said

from tbsr.formats.registry import format_hypotheses

both = pytest.mark.parametrize("name", ["srt", "vtt"])


def cues(transcripts, name, unit="word"):
    return read_subtitles(format_hypotheses(transcripts, name, None, unit), name)


@both
@given(conversations())
def test_any_conversation_gives_readable_cues_with_all_its_words(name, transcripts):
    found = cues(transcripts, name)
    shown = Counter(word for cue in found for word in cue.text.split() if word != "-")
    assert shown == Counter(label.text for label in labels_of(transcripts))
    assert all(0 < cue.end - cue.start <= 7000 for cue in found)
    assert all(first.end <= second.start for first, second in pairwise(found))
    for cue in found:
        assert len(lines := cue.text.split("\n")) <= 2
        assert max(map(len, lines)) <= 42


@both
@given(conversations())
def test_a_lone_speakers_words_are_shown_in_order_while_they_are_said(name, transcripts):
    found = cues(transcripts[:1], name)
    shown = [(word, cue) for cue in found for word in cue.text.split()]
    for label, (word, cue) in zip(labels_of(transcripts[:1]), shown, strict=True):
        assert word == label.text
        assert cue.start <= label.start < label.end <= cue.end


@both
def test_markup_stays_text(name):
    words = [*AWKWARD, "00:00:05,000 --> 00:00:06,000"]
    found = cues([said(" _ _ ".join(words))], name)
    assert [cue.text for cue in found] == words


@both
def test_a_pause_ends_a_cue_and_a_short_cue_lingers(name):
    assert cues([said("one two _ _ _ three _ _ four", start=3600)], name) == [
        (3_600_000, 3_601_000, "one two"),
        (3_601_500, 3_602_400, "three"),
        (3_602_400, 3_602_700, "four"),
    ]


@both
def test_long_speech_is_cut_at_its_short_pause_into_even_lines(name):
    found = cues([said("earlier " * 7 + "_ " + "then " * 12)], name)
    assert [[len(line.split()) for line in cue.text.split("\n")] for cue in found] == [
        [3, 4],
        [6, 6],
    ]


@both
def test_a_word_too_long_for_the_limits_has_a_cue_to_itself(name):
    assert [cue.text for cue in cues([said(f"a {'b' * 60} c")], name)] == ["a", "b" * 60, "c"]
    assert cues([said("hum", step=20)], name) == [(0, 7000, "hum")]


@both
def test_two_speakers_at_once_get_a_line_each(name):
    transcripts = [said("quite so", 0.4, "b", "bob"), said("it is very late", 0, "a", "ann")]
    assert cues(transcripts, name) == [(0, 1200, "- it is very late\n- quite so")]


@both
def test_an_alignment_shows_the_chosen_unit(name):
    assert cues([aligned()], name)[0].text == "go on"
    assert cues([aligned()], name, "phone")[0].text == "G OW AA N"


@both
def test_silence_gives_no_cues(name):
    assert cues([said("_")], name) == []


def test_vtt_has_speakers_word_times_and_only_real_confidences():
    assert said("go on", 61, speaker="a>b").format("vtt") == (
        "WEBVTT\n\nNOTE confidence 0.900 0.900\n\n"
        "00:01:01.000 --> 00:01:01.600\n<v a&gt;b>go <00:01:01.300>on</v>\n\n"
    )
    assert "NOTE" not in aligned().format("vtt")
