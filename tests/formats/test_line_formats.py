import json

import pytest
from hypothesis import given
from made_transcripts import aligned, conversations, labels_of, said

from tbsr.errors import TbsrError
from tbsr.formats.form import Form
from tbsr.formats.registry import format_hypotheses, format_recording


def test_standard_output_counts_from_each_utterances_start():
    transcript = said('<unk> "', start=7)
    assert transcript.format("text") == 'u <unk> "\n'
    assert transcript.format("ctm") == 'u 1 0.00 0.30 <unk> 0.900\nu 1 0.30 0.30 " 0.900\n'
    assert json.loads(transcript.format("json"))["words"][1] == (
        {"word": '"', "start": 0.3, "end": 0.6, "confidence": 0.9}
    )


def test_a_recordings_file_is_in_the_order_of_time():
    transcripts = [said("late", 10.1, "a"), said("one two", 10, "b"), said("_", 20, "c")]
    assert format_recording(transcripts, Form("text")) == "b \tone two\na \tlate\nc \t\n"
    assert format_recording(transcripts, Form("ctm")).splitlines() == [
        "talk 1 10.00 0.30 one 0.900",
        "talk 1 10.10 0.30 late 0.900",
        "talk 1 10.30 0.30 two 0.900",
    ]


@given(conversations())
def test_a_recordings_json_is_one_document_on_its_time_axis(transcripts):
    utterances = json.loads(format_recording(transcripts, Form("json")))["utterances"]
    assert labels_of(transcripts) == sorted(
        (round(1000 * word["start"]), round(1000 * word["end"]), word["word"])
        for record in utterances
        for word in record["words"]
    )
    assert {record["id"]: (record["speaker"], record["start"]) for record in utterances} == {
        transcript.id: (transcript.utterance.speaker, transcript.utterance.start)
        for transcript in transcripts
    }


def test_an_alignment_has_phones_and_no_confidences():
    assert aligned().format("ctm") == "u 1 0.10 0.30 go\nu 1 0.50 0.40 on\n"
    assert format_hypotheses([aligned()], "text", unit="phone") == "u G OW AA N\n"
    assert format_hypotheses([aligned()], "ctm", unit="phone").startswith("u 1 0.10 0.10 G\n")
    (record,) = json.loads(format_recording([aligned(2)], Form("json", unit="phone")))["utterances"]
    assert record["words"][0] == {"word": "go", "start": 2.1, "end": 2.4}
    assert record["phones"][0] == {"phone": "G", "start": 2.1, "end": 2.2}


@pytest.mark.parametrize(
    ("name", "n_best", "message"),
    [
        ("docx", None, "there is no format 'docx'"),
        ("srt", 2, "cannot hold N-best lists"),
        ("text", 2, "alternatives=True"),
        ("slf", None, "alternatives=True"),
    ],
)
def test_what_cannot_be_written_is_explained(name, n_best, message):
    with pytest.raises(TbsrError, match=message):
        said("a").format(name, n_best)
