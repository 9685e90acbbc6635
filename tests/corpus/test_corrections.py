"""tbsr's own TextGrids and ELAN files, as they come back from a linguist."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbsr.corpus.annotations.segments import read_annotations
from tbsr.corpus.utterance import Utterance
from tbsr.decode.lattices.alternatives import Span
from tbsr.errors import FileError
from tbsr.formats.registry import format_hypotheses
from tbsr.transcript import Transcript


def spoken(text, start=0, who="ann", confidence=0.9, phones=()):
    spans = [Span(word, n / 4, (n + 1) / 4, confidence) for n, word in enumerate(text.split())]
    utterance = Utterance(f"u{start}", "/absent.wav", who, start, start + 2, recording="talk")
    return Transcript(utterance, 2.0, spans, phones=[*phones])


TALK = [spoken("one two"), spoken("oh no", 1, "bob"), spoken("go on", 3)]
REST = [(1, 1.5, "oh no", "bob"), (3, 3.5, "go on", "ann")]


@pytest.fixture(scope="module", params=["textgrid", "eaf"])
def reread(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("drafts") / f"talk.{request.param}"

    def reread(transcripts, edits=None, tiers=(), unit="word"):
        """Each edit is a pattern for a whole label, and what is typed in its place."""
        text = format_hypotheses(transcripts, request.param, None, unit)
        for old, new in (edits or {}).items():
            text, count = re.subn(f'(?<=[">]){old}(?=["<])', new, text)
            assert count
        path.write_text(text, "utf-8")
        return read_annotations(path, tiers)

    return reread


@pytest.mark.parametrize(
    ("edits", "text"),
    [
        ({"one two": "one too"}, "one too"),
        ({"one two": "won"}, "won"),
        ({"two": "too"}, "one too"),
        ({"two": "to you"}, "one to you"),
        ({"one": ""}, "two"),
        ({"one two": "one too", "two": "too"}, "one too"),
    ],
)
def test_a_correction_counts_in_either_tier(reread, edits, text):
    assert reread(TALK, edits) == [(0, 0.5, text, "ann"), *REST]


def test_speakers_may_be_corrected_in_different_tiers(reread):
    found = reread(TALK, {"two": "too", "oh no": "ah no"})
    assert [segment.text for segment in found] == ["one too", "ah no", "go on"]


def test_corrections_that_disagree_name_both_tiers(reread):
    edits = {"two": "too", "go on": "go in"}
    with pytest.raises(FileError, match=r"'ann - phrases' and 'ann - words' differ.*--tier"):
        reread(TALK, edits)
    assert [s.text for s in reread(TALK, edits, ["ann - phrases"])] == ["one two", "go in"]


def test_without_its_checksum_a_draft_is_read_as_its_phrases(reread, caplog):
    lost = {"words [0-9a-f ]{17}": ""}
    assert reread(TALK, lost | {"one two": "won"})[0].text == "won"
    assert "'ann - phrases' and 'ann - words' differ" in caplog.text
    with pytest.raises(FileError, match="--tier"):
        reread(TALK, lost | {"two": "to you"})


def test_an_alignment_and_recognised_phones_can_be_corrected(reread):
    aligned = spoken("go on", confidence=None, phones=[Span("G", 0, 0.1), Span("OW", 0.1, 0.25)])
    assert [s.text for s in reread([aligned], {"on": "in", "OW": "UW"})] == ["go in"]
    assert [s.text for s in reread([spoken("G OW")], {"OW": "UW"}, unit="phone")] == ["G UW"]


ODD = st.lists(st.sampled_from([*'\\"%#^_<&é{}', "sh", "bs", "s", "amp;"]), min_size=1, max_size=4)


@given(st.lists(ODD.map("".join), min_size=1, max_size=3), ODD.map("".join))
def test_any_words_and_speaker_read_back_exactly(reread, words, who):
    text = " ".join(words)
    found = reread([spoken(text, 0, who), spoken("a", 3, "bob")])
    assert found == [(0, len(words) / 4, text, who), (3, 3.25, "a", "bob")]
