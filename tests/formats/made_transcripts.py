"""Transcripts made by hand or drawn at random, and other people's readers of our files."""

import io
import re
import tempfile
from pathlib import Path
from typing import NamedTuple

import av
import pympi
import tgt
from hypothesis import strategies as st

from tbsr.corpus.annotations.trigraphs import from_praat
from tbsr.corpus.utterance import Utterance
from tbsr.decode.lattices.alternatives import Span
from tbsr.transcript import Transcript

AWKWARD = [
    *("<unk>", "<i>", "</s>", "<br>", "a-->b", "-->", "{\\an8}", "{laugh}", "a\\Nb", "\\"),
    *('"', '""', "&", "&amp;", "]]>", "12", "00:00:05,000", "NOTE", "naïve", "日本語"),
]


def said(text, start=0.0, id="u", speaker=None, step=0.3, confidence=0.9, source="/no/talk.wav"):
    """A segment in which each word takes `step` seconds. A _ is as long a pause."""
    tokens = text.split()
    words = [
        Span(token, round(n * step, 2), round((n + 1) * step, 2), confidence)
        for n, token in enumerate(tokens)
        if token != "_"
    ]
    length = len(tokens) * step
    return Transcript(
        Utterance(id, source, speaker or id, start, start + length, recording="talk"), length, words
    )


def aligned(start=0.0):
    words = [Span("go", 0.1, 0.4), Span("on", 0.5, 0.9)]
    phones = [Span("G", 0.1, 0.2), Span("OW", 0.2, 0.4), Span("AA", 0.5, 0.7), Span("N", 0.7, 0.9)]
    utterance = Utterance("u", "/no/talk.wav", "u", start, start + 1, recording="talk")
    return Transcript(utterance, 1.0, words, phones)


@st.composite
def conversations(draw):
    """One recording's segments, in any order, overlapping between speakers and within them."""
    text = st.sampled_from(AWKWARD) | st.text("abcé", min_size=1, max_size=14)
    word = st.tuples(text, st.sampled_from([0, 0, 0, 3, 20, 80]), st.integers(3, 90))
    transcripts = []
    for number in range(draw(st.integers(1, 5))):
        words, frame = [], 0
        for spelling, pause, length in draw(st.lists(word, max_size=25)):
            frame += pause + length
            words.append(Span(spelling, (frame - length) / 100, frame / 100, length / 100))
        start = draw(st.integers(0, 12_000)) / 1000
        speaker = draw(st.sampled_from(["ann", '<b&"b>', f"u{number}"]))
        utterance = Utterance(f"u{number}", "/no/a.wav", speaker, start, start + frame / 100 + 1)
        transcripts.append(Transcript(utterance, frame / 100 + 1, words))
    return transcripts


class Label(NamedTuple):
    start: int  # milliseconds
    end: int
    text: str


def labels_of(transcripts):
    """The words on the recording's time axis."""
    return sorted(
        Label(*(round(1000 * (transcript.utterance.start + time)) for time in word[1:3]), word.text)
        for transcript in transcripts
        for word in transcript.words
    )


def read_subtitles(text, name):
    """The cues as FFmpeg would show them, less invisible joiners and with braces at their width."""
    with av.open(io.BytesIO(text.encode()), format={"srt": "srt", "vtt": "webvtt"}[name]) as file:
        return [
            Label(packet.pts, packet.pts + packet.duration, _shown(cue.dialogue.decode()))
            for packet in file.demux()
            if packet.size
            for cue in packet.decode()
        ]


def _shown(text):
    return re.sub("\u2060", "", text).replace("\uff5b", "{").replace("\uff5d", "}")


def open_annotations(text, name):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_text(text, encoding="utf-8")
        if name == "eaf":
            return pympi.Eaf(path)
        return tgt.io.read_textgrid(str(path), include_empty_intervals=True)


def read_tiers(text, name):
    """Each tier's labels, by its name."""
    file = open_annotations(text, name)
    if name == "eaf":
        return {
            tier: [Label(*annotation[:3]) for annotation in file.get_annotation_data_for_tier(tier)]
            for tier in file.get_tier_names()
        }
    return {
        tier.name: [
            Label(
                round(1000 * interval.start_time),
                round(1000 * interval.end_time),
                from_praat(interval.text),
            )
            for interval in tier
            if interval.text
        ]
        for tier in file
        if tier.name != "checksum"
    }
