from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from made_transcripts import aligned, conversations, labels_of, open_annotations, read_tiers, said

from tbsr.decode.lattices.alternatives import Span
from tbsr.formats.form import Form
from tbsr.formats.registry import format_hypotheses, format_recording

both = pytest.mark.parametrize("name", ["textgrid", "eaf"])


def tiers(transcripts, name, unit="word"):
    return read_tiers(format_hypotheses(transcripts, name, None, unit), name)


@both
@given(conversations())
def test_any_conversation_comes_back_with_its_times_and_confidences(name, transcripts):
    found = tiers(transcripts, name)

    def of_kind(kind):
        return sorted(
            label for tier, tier_labels in found.items() if kind in tier for label in tier_labels
        )

    assert of_kind("words") == labels_of(transcripts)
    assert of_kind("confidence") == sorted(
        (start, end, f"{(end - start) / 1000:.3f}") for start, end, _ in labels_of(transcripts)
    )
    for tier, labels in found.items():
        assert all(first.end <= second.start for first, second in pairwise(labels))
        if "words" in tier:
            phrases = found[tier.replace("words", "phrases")]
            assert " ".join(label.text for label in phrases) == " ".join(
                label.text for label in labels
            )
    if name == "textgrid":  # Praat wants every tier filled from end to end
        grid = open_annotations(format_hypotheses(transcripts, name), name)
        for tier in grid:
            edges = [
                0,
                *(time for interval in tier for time in (interval.start_time, interval.end_time)),
            ]
            assert edges[::2] == [*edges[1::2], grid.end_time]


@both
def test_each_speaker_has_tiers_and_more_where_their_own_segments_overlap(name):
    found = tiers(
        [
            said("one _ _ two", 0, "a1", "ann"),
            said("yes", 0.1, "b1", "bob"),
            said("three", 1, "a2", "ann"),
            said("four", 5, "a3", "ann"),
        ],
        name,
    )
    assert list(found)[:4] == [
        "ann - phrases",
        "ann - words",
        "ann - confidence",
        "ann - phrases 2",
    ]
    assert {tier: [label.text for label in found[tier]] for tier in found if "phrases" in tier} == {
        "ann - phrases": ["one", "two", "four"],
        "ann - phrases 2": ["three"],
        "bob - phrases": ["yes"],
    }


@both
@pytest.mark.parametrize("speaker", ["u{}", "speaker{}"])
def test_segments_that_are_their_own_speakers_share_tiers(name, speaker):
    # They overlap, as padded segments do, but their words do not.
    segments = [said("_ a _", 0.6 * n, f"u{n}", speaker.format(n)) for n in range(200)]
    found = tiers(segments, name)
    assert list(found) == ["phrases", "words", "confidence"]
    assert found["words"] == labels_of(segments)


@both
@pytest.mark.parametrize("unit", ["word", "phone"])
def test_an_alignment_has_words_and_phones_and_no_confidences(name, unit):
    assert tiers([aligned(10)], name, unit) == {
        "phrases": [(10100, 10900, "go on")],
        "words": [(10100, 10400, "go"), (10500, 10900, "on")],
        "phones": [
            (10100, 10200, "G"),
            (10200, 10400, "OW"),
            (10500, 10700, "AA"),
            (10700, 10900, "N"),
        ],
    }


@both
def test_recognised_phones_are_not_called_words(name):
    assert list(tiers([said("G OW")], name, "phone")) == ["phrases", "phones", "confidence"]


@both
@pytest.mark.parametrize("text", ["_", ""])
def test_silence_gives_empty_tiers(name, text):
    assert tiers([said(text)], name) == {"phrases": [], "words": []}


@both
def test_a_label_without_length_or_with_a_control_character_is_kept(name):
    odd = replace(said("_"), words=[Span("a\x01", 0.1, 0.1), Span("b", 0.1, 0.5)])
    assert tiers([odd], name)["words"] == [(100, 101, "a\ufffd"), (101, 500, "b")]


def test_a_textgrid_spans_the_recording_beyond_its_segments(tmp_path):
    soundfile.write(tmp_path / "talk.wav", np.zeros(76_000), 8000)
    segment = said("a b", 2, source=str(tmp_path / "talk.wav"))
    grid = open_annotations(segment.format("textgrid"), "textgrid")
    assert (grid.start_time, grid.end_time) == (0, 9.5)


def test_an_eaf_links_its_sound_and_names_its_speaker(tmp_path):
    audio = tmp_path / "my audio" / "a&é.WAV"
    transcript = said("a", speaker="ann", source=str(audio))
    file = open_annotations(format_recording([transcript], Form("eaf"), tmp_path / "out"), "eaf")
    assert file.media_descriptors == [
        {
            "MEDIA_URL": f"file://{audio}",
            "RELATIVE_MEDIA_URL": "../my audio/a&é.WAV",
            "MIME_TYPE": "audio/x-wav",
        }
    ]
    assert file.get_parameters_for_tier("words")["PARTICIPANT"] == "ann"
    assert file.get_child_tiers_for("words") == ["confidence"]


@pytest.mark.parametrize("source", ["/bin/cat a.wav |", ""])
def test_an_eaf_of_a_command_or_an_array_links_nothing(source):
    assert open_annotations(said("a", source=source).format("eaf"), "eaf").media_descriptors == []
