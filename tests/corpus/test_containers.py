"""Audio is what a player would play, at the times that it would show."""

import io
import re

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from media import RATE, babble, likeness, read, time_of, write_media

from tbsr.errors import AudioError

SPEECH = babble(6)
EARLY, LATE = SPEECH[RATE // 2 : 3 * RATE // 2], SPEECH[4 * RATE : 5 * RATE]
TIMED = [("a.mp4", "aac"), ("a.mov", "aac"), ("a.mkv", "mp3"), ("a.webm", "libopus")]
SIZED = ["WAV", "RF64", "W64", "AIFF", "CAF", "AU"]


def stored(samples, format, rate=RATE, **options):
    file = io.BytesIO()
    soundfile.write(file, samples, rate, format=format, **options)
    return file.getvalue()


def saved(folder, content):
    path = folder / f"audio{len([*folder.iterdir()])}"
    path.write_bytes(content)
    return path


def assert_segments_agree(path):
    whole = read(path)
    assert likeness(read(path, 2.5, 5), whole[40000:80000]) > 0.999


@pytest.mark.parametrize(("name", "codec"), [*TIMED, ("a.ts", "mp2")])
def test_sound_that_starts_after_the_picture_keeps_its_times(tmp_path, name, codec):
    video = 100 if name == "a.ts" else 0
    path = write_media(
        tmp_path / name, codec, SPEECH, video=video, retime=lambda t: t + video + 1.5
    )
    assert time_of(LATE, read(path)) == pytest.approx(5.5, abs=0.02)
    assert_segments_agree(path)


@pytest.mark.parametrize(("name", "codec"), [*TIMED, ("a.opus", "libopus")])
def test_priming_shifts_nothing(tmp_path, name, codec):
    samples = read(write_media(tmp_path / name, codec, SPEECH))
    assert time_of(LATE, samples) == pytest.approx(4, abs=0.002)


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "mp2"), ("a.mkv", "pcm_s16le")])
def test_a_clock_that_starts_late_adds_no_silence(tmp_path, name, codec):
    samples = read(write_media(tmp_path / name, codec, SPEECH, retime=lambda t: t + 7000))
    assert time_of(LATE, samples) == pytest.approx(4, abs=0.04)


@pytest.mark.parametrize(("name", "codec"), [*TIMED, ("a.opus", "libopus")])
def test_a_dropout_is_silence(tmp_path, name, codec):
    path = write_media(tmp_path / name, codec, SPEECH, retime=lambda t: None if 2 < t < 3 else t)
    samples = read(path)
    assert time_of(LATE, samples) == pytest.approx(4, abs=0.002)
    assert len(samples) == pytest.approx(len(SPEECH), abs=1600)
    assert_segments_agree(path)


def test_jitter_is_no_gap(tmp_path):
    steady = write_media(tmp_path / "a.webm", "libopus", SPEECH)
    path = write_media(
        tmp_path / "b.webm",
        "libopus",
        SPEECH,
        retime=lambda t: t + 0.022 * (t % 0.1) / 0.1 * (t > 1),
    )
    np.testing.assert_array_equal(read(path), read(steady))


def test_an_overlap_is_played_once(tmp_path):
    def squeezed(time):
        return min(time, max(2 + (time - 2) / 10, time - 0.3))

    path = write_media(tmp_path / "a.webm", "libopus", SPEECH, retime=squeezed)
    assert time_of(LATE, read(path)) == pytest.approx(3.7, abs=0.02)


def test_an_edit_list_trims_the_start(tmp_path):
    path = write_media(tmp_path / "a.m4a", "aac", SPEECH, retime=lambda t: t - 1)
    assert time_of(LATE, read(path)) == pytest.approx(3, abs=0.002)


def test_a_time_beyond_the_files_length_is_no_gap(tmp_path):
    path = write_media(tmp_path / "a.webm", "libopus", SPEECH, cluster_time_limit="1000")
    content = path.read_bytes()
    cluster = [*re.finditer(rb"\x1f\x43\xb6\x75.{1,8}?\xe7\x82", content, re.DOTALL)][1].end()
    damaged = saved(tmp_path, content[:cluster] + b"\xf0" + content[cluster + 1 :])
    np.testing.assert_array_equal(read(damaged), read(path))


def test_an_absurd_gap_is_refused(tmp_path):
    path = write_media(tmp_path / "a.webm", "libopus", SPEECH, retime=lambda t: t + 1e7 * (t > 3))
    with pytest.raises(AudioError, match="over an hour of gaps"):
        read(path)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_the_default_track_is_read(tmp_path, name):
    path = write_media(tmp_path / name, "aac", 0 * SPEECH, SPEECH, default=1)
    assert likeness(read(path), SPEECH) > 0.9


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.aac", "aac", {}),
        ("a.mp3", "mp3", {}),
        ("a.mp3", "mp3", {"id3v2_version": "0"}),
        ("a.mp3", "mp3", {"write_xing": "0"}),
        ("a.opus", "libopus", {}),
        ("a.webm", "libopus", {}),
        ("a.ts", "mp2", {}),
        ("a.wav", "pcm_s16le", {}),
        ("a.flac", "flac", {}),
    ],
)
def test_joined_files_are_read_whole_though_rate_and_layout_change(tmp_path, name, codec, options):
    first = write_media(tmp_path / name, codec, SPEECH, **options).read_bytes()
    other = babble(4, seed=1, rate=48000)
    second = write_media(tmp_path / name, codec, np.stack([other] * 2), rate=48000, **options)
    path = saved(tmp_path, first + second.read_bytes())
    samples = read(path)
    assert len(samples) / RATE == pytest.approx(10, abs=0.2)
    assert time_of(EARLY, samples) == pytest.approx(0.5, abs=0.1)
    assert time_of(other[96000:144000:3], samples) == pytest.approx(8, abs=0.2)
    assert likeness(read(path, 5, 8), samples[5 * RATE : 8 * RATE]) > 0.99


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "mp3"), ("a.wav", "pcm_s16le")])
def test_a_picture_in_a_tag_is_not_taken_for_sound(tmp_path, name, codec):
    sound = write_media(tmp_path / name, codec, SPEECH).read_bytes()
    picture = b"\0image/jpeg\0\3\0\xff\xd8" + np.random.default_rng(0).bytes(50000)
    frame = b"APIC" + len(picture).to_bytes(4, "big") + b"\0\0" + picture
    tag = b"ID3\3\0\0" + bytes(len(frame) >> shift & 127 for shift in (21, 14, 7, 0)) + frame
    samples = read(saved(tmp_path, 2 * (tag + sound + b"TAG" + bytes(125))))
    np.testing.assert_array_equal(samples, np.tile(read(tmp_path / name), 2))


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.webm", "libopus", {}),
        ("a.webm", "libopus", {"live": "1"}),
        ("a.mkv", "flac", {}),
        ("a.mp4", "aac", {"movflags": "empty_moov", "frag_duration": "1000000"}),
        ("a.wma", "mp3", {}),
        ("a.avi", "mp3", {}),
        ("a.flv", "aac", {}),
    ],
)
def test_a_container_that_is_cut_short_is_named(tmp_path, name, codec, options):
    path = write_media(tmp_path / name, codec, SPEECH, **options)
    assert len(read(path)) / RATE == pytest.approx(6, abs=0.2)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    with pytest.raises(AudioError, match=f"{name}: it is cut short"):
        read(path)


@pytest.mark.parametrize(("name", "codec"), [*TIMED[3:], ("a.opus", "libopus"), ("a.flac", "flac")])
def test_a_hole_in_the_bytes_is_no_dropout(tmp_path, name, codec):
    content = write_media(tmp_path / name, codec, SPEECH).read_bytes()
    third = len(content) // 3
    with pytest.raises(AudioError, match="truncated"):
        read(saved(tmp_path, content[:third] + bytes(third) + content[2 * third :]))


@pytest.mark.parametrize("format", [*SIZED, "NIST"])
def test_a_count_may_be_slightly_off_but_not_by_seconds(tmp_path, format):
    content = stored(SPEECH, format)
    whole = read(saved(tmp_path, content))
    np.testing.assert_array_equal(read(saved(tmp_path, content[:-2178])), whole[:-1089])
    with pytest.raises(AudioError, match=r"truncated to 5\.0 of 6\.0 s"):
        read(saved(tmp_path, content[: -2 * RATE]))


@pytest.mark.parametrize("format", [*SIZED, "NIST"])
@pytest.mark.parametrize("counted", [0, RATE])
def test_a_stale_header_loses_nothing(tmp_path, format, counted):
    content = stored(SPEECH, format)
    header = len(content) - 2 * len(SPEECH)
    path = saved(tmp_path, stored(SPEECH[:counted], format)[:header] + content[header:])
    np.testing.assert_array_equal(read(path), read(saved(tmp_path, content)))
    assert_segments_agree(path)


@pytest.mark.parametrize("count", [0, RATE, len(SPEECH) + 700])
def test_flac_is_read_whole_whatever_its_count(tmp_path, count):
    content = stored(SPEECH, "FLAC")
    path = saved(tmp_path, content[:22] + count.to_bytes(4, "big") + content[26:])
    np.testing.assert_array_equal(read(path), read(saved(tmp_path, content)))


@pytest.mark.parametrize(
    "trailer",
    [b"abcd" + (9000).to_bytes(4, "little") + b"x" * 9000, b"TAG" + b"x" * 125, bytes(9000)],
)
def test_what_follows_the_samples_is_not_played(tmp_path, trailer):
    assert len(read(saved(tmp_path, stored(SPEECH, "WAV") + trailer))) == len(SPEECH)


@pytest.fixture(scope="module")
def specimens(tmp_path_factory):
    folder, short = tmp_path_factory.mktemp("specimens"), np.stack([SPEECH[:RATE]] * 2)
    kinds = [*TIMED, ("a.mp3", "mp3"), ("a.opus", "libopus"), ("a.aac", "aac")]
    encoded = [write_media(folder / name, codec, short).read_bytes() for name, codec in kinds]
    return encoded + [stored(short.T, format) for format in (*SIZED, "FLAC")]


@given(data=st.data(), junk=st.binary(min_size=1, max_size=8), is_cut=st.booleans())
def test_damage_gives_samples_or_a_named_error(tmp_path_factory, specimens, data, junk, is_cut):
    content = specimens[data.draw(st.integers(0, len(specimens) - 1))]
    place = data.draw(st.integers(0, 100) | st.integers(0, len(content)))
    rest = b"" if is_cut else content[place + len(junk) :]
    path = saved(tmp_path_factory.mktemp("damaged"), content[:place] + junk + rest)
    try:
        assert np.abs(read(path)).max(initial=0) <= 1
    except AudioError as error:
        assert path.name in str(error)
