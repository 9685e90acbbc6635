"""Where speakers have a channel each, each is taken from their own."""

import json

import numpy as np
import pytest
import soundfile
from corpus_files import make_files
from media import RATE, babble, hiss, likeness, read, write_media
from praatio import textgrid

from tbsr.corpus.audio import channels
from tbsr.corpus.audio.reading import read_audio
from tbsr.corpus.inputs import read_data_dir, utterances_of
from tbsr.corpus.layouts.kaldi import write_data_dir
from tbsr.corpus.utterance import Utterance, load_utterances, save_utterances
from tbsr.errors import AudioError, FileError

SECONDS = 12
TURNS = {"Ann": [(0, 3), (6, 8)], "Ben": [(2.8, 6), (8.5, 11)]}
TOGETHER = {"Ann": [(0, SECONDS)], "Ben": [(0, SECONDS)]}


def voices(turns):
    time = np.arange(SECONDS * RATE) / RATE
    return [
        babble(SECONDS, seed) * sum((start <= time) & (time < end) for start, end in spans)
        for seed, spans in enumerate(turns.values())
    ]


def record(folder, turns, gains):
    """A row of gains is one channel's, for each speaker."""
    sound = np.array(gains) @ voices(turns)
    soundfile.write(folder / "call.wav", (sound + hiss(sound, 2e-4)).T, RATE)
    grid = textgrid.Textgrid()
    for name, spans in turns.items():
        labels = [(start, end, "some words") for start, end in spans]
        grid.addTier(textgrid.IntervalTier(name, labels, 0, SECONDS))
    grid.save(str(folder / "call.TextGrid"), "long_textgrid", includeBlankSpaces=True)
    return folder


def found(folder, *tiers):
    return {u.speaker: u.channel for u in read_data_dir(folder, need_text=True, tiers=tiers)}


@pytest.mark.parametrize(
    ("gains", "expected"),
    [
        ([[1, 0], [0, 1]], (0, 1)),
        ([[0, 1], [1, 0]], (1, 0)),
        ([[0.3, 1], [1, 0.3]], (1, 0)),
        ([[1, 0.2], [0.02, 0.1]], (0, 1)),  # one microphone is turned down
        ([[1, 0.02], [0.2, 0.1]], (0, 1)),  # one person is quiet
        ([[0, 0], [0, 1], [0, 0], [1, 0]], (3, 1)),
        ([[1, 0.7], [0.7, 1]], (None, None)),
        ([[1, 1], [0.1, 0.1]], (None, None)),
        ([[1, 0.1], [0, 0]], (None, None)),
        ([[1, 1]], (None, None)),
    ],
)
def test_turns_tell_whose_a_channel_is(tmp_path, gains, expected):
    assert found(record(tmp_path, TURNS, gains)) == dict(zip(TURNS, expected, strict=True))
    assert found(tmp_path, "Ben") == {"Ben": expected[1]}


@pytest.mark.parametrize(
    ("turns", "gains", "expected"),
    [
        (TOGETHER, [[1, 0], [0, 1]], (0, 1)),
        (TOGETHER, [[1, 0.7], [0.7, 1]], (None, None)),
        ({"Ann": [(0, 9)], "Ben": [(0, SECONDS)]}, [[1, 0], [0, 1]], (0, 1)),
        ({"Ann": [(0, 9)], "Ben": [(0, SECONDS)]}, [[0, 1], [1, 0]], (1, 0)),
    ],
)
def test_the_order_of_tiers_counts_only_where_timing_cannot(tmp_path, turns, gains, expected):
    turns = dict(zip(["Zoe", "Abe"], turns.values(), strict=True))
    assert found(record(tmp_path, turns, gains), "*") == dict(zip(turns, expected, strict=True))
    assert found(tmp_path, "Abe") == {"Abe": expected[1]}


def test_two_may_share_a_channel(tmp_path):
    turns = {"Ann": [(0, 4)], "Ben": [(4, 8)], "Cy": [(8, 12)]}
    record(tmp_path, turns, [[1, 0.1, 1], [0.1, 1, 0.1]])
    assert found(tmp_path) == {"Ann": 0, "Ben": 1, "Cy": 0}


def test_a_channel_of_something_else_is_nobodys(tmp_path):
    record(tmp_path, TURNS, [[1, 1]])
    soundfile.write(tmp_path / "call.wav", np.c_[sum(voices(TURNS)), babble(SECONDS, 7)], RATE)
    assert found(tmp_path) == {"Ann": None, "Ben": None}


def test_a_named_file_is_read_from_each_speakers_channel(tmp_path):
    record(tmp_path, TURNS, [[0, 1], [1, 0]])
    path = write_media(tmp_path / "call.m4a", "aac", np.float32(voices(TURNS)[::-1]))
    said = dict(zip(TURNS, voices(TURNS), strict=True))
    for u in utterances_of([path], tiers=["*"]):
        assert u.channel == (u.speaker == "Ann")
        assert likeness(read_audio(u, RATE), said[u.speaker][round(u.start * RATE) :]) > 0.95


def test_unreadable_audio_is_left_for_later_and_scoring_opens_none(tmp_path, monkeypatch):
    record(tmp_path, TURNS, [[1, 0], [0, 1]]).joinpath("call.wav").write_text("not audio")
    assert found(tmp_path) == {"Ann": None, "Ben": None}
    monkeypatch.delattr(channels, "count_channels")
    assert len(read_data_dir(tmp_path, need_text=True, need_audio=False)) == 4


def kaldi_channels(folder, **tables):
    utterances = read_data_dir(make_files(folder, tables), need_text=False)
    return [u.channel for u in utterances]


def test_a_kaldi_folder_names_its_channels_or_has_them_found(tmp_path):
    path = record(tmp_path, TURNS, [[0, 1], [1, 0]]) / "call.wav"
    make_files(tmp_path, {"wav.scp": f"l {path}\nr {path}\n"})
    assert kaldi_channels(tmp_path) == [None, None]
    for table in ("l call B\nr call A", "l call 2\nr call 1", "l call 1\nr call 0"):
        assert kaldi_channels(tmp_path, reco2file_and_channel=table) == [1, 0]
    assert kaldi_channels(tmp_path, segments="a l 0 3 0\nb l 3 6\nc r 0 1 B") == [0, 1, 1]
    write_data_dir(tmp_path / "copy", read_data_dir(tmp_path, need_text=False))
    assert kaldi_channels(tmp_path / "copy") == [0, 1, 1]
    with pytest.raises(FileError, match="segments:1: 'left' is not a channel"):
        kaldi_channels(tmp_path, segments="a l 0 3 left")
    tables = {"segments": "a l 0 3\nb l 3 6", "utt2spk": "a x\nb y", "reco2file_and_channel": ""}
    assert kaldi_channels(tmp_path, **tables) == [1, 0]


def test_a_mono_file_serves_for_any_channel_and_a_stereo_one_for_two(tmp_path):
    path = record(tmp_path, TURNS, [[1, 1]]) / "call.wav"
    np.testing.assert_array_equal(read(path, channel=1), read(path))
    record(tmp_path, TURNS, [[1, 0], [0, 1]])
    with pytest.raises(AudioError, match="2 channels, but u is on channel 3"):
        read(path, channel=2)


def test_a_channel_is_stored_only_where_it_is_set(tmp_path):
    utterances = [Utterance("a", "x", "s", words=()), Utterance("b", "x", "s", words=(), channel=0)]
    save_utterances(tmp_path / "u.json", utterances)
    records = json.loads((tmp_path / "u.json").read_text())
    assert ["channel" in record for record in records] == [False, True]
    assert load_utterances(tmp_path / "u.json") == utterances


def test_tiers_that_lie_over_each_other_are_speakers_only_with_a_channel_each(tmp_path):
    assert found(record(tmp_path, TOGETHER, [[1, 0], [0, 1]])) == {"Ann": 0, "Ben": 1}
    for gains in ([[1, 1]], [[1, 0.7], [0.7, 1]]):
        with pytest.raises(FileError, match="cannot tell which tiers"):
            found(record(tmp_path, TOGETHER, gains))
