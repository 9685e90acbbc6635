import sys
from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from shorten_sphere import shortened_sphere

from tbsr.corpus.audio.reading import read_audio, sample_rate
from tbsr.corpus.utterance import Utterance
from tbsr.errors import AudioError

RATE = 16000
SECONDS = 4
FORMATS = [
    ("pcm.wav", 8000),
    ("24bit.wav", 22050),
    ("float.wav", 44100),
    ("a.aiff", RATE),
    ("a.flac", 48000),
    ("a.ogg", 44100),
    ("a.opus", 48000),
    ("a.mp3", 44100),
    ("a.m4a", 44100),
    ("a.sph", RATE),
]
SOUNDFILE_OPTIONS = {
    "24bit.wav": {"subtype": "PCM_24"},
    "float.wav": {"subtype": "FLOAT"},
    "a.opus": {"format": "OGG", "subtype": "OPUS"},
    "a.sph": {"format": "NIST"},
}


def chirp(rate):
    """A rising tone: no two of its parts are alike."""
    time = np.arange(SECONDS * rate) / rate
    return (0.4 * np.sin(2 * np.pi * (200 + 100 * time) * time)).astype(np.float32)


PCM = (chirp(RATE) * 32768).astype(np.int16)


def write_with_ffmpeg(path, codec, channels, rate, **options):
    layout = "mono" if len(channels) == 1 else "stereo"
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(channels, format="fltp", layout=layout)
        frame.rate, frame.pts = rate, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def write_stereo(path, rate):
    """Two channels whose mean is the chirp."""
    channels = np.stack([1.5 * chirp(rate), 0.5 * chirp(rate)])
    if path.suffix == ".m4a":
        return write_with_ffmpeg(path, "aac", channels, rate, movflags="faststart")
    soundfile.write(path, channels.T, rate, **SOUNDFILE_OPTIONS.get(path.name, {}))
    return path


def read(source, start=0.0, end=None):
    return read_audio(Utterance("u", str(source), "s", start, end), RATE)


def distance(samples, reference):
    return np.sqrt(np.mean((samples[: len(reference)] - reference) ** 2))


def python_command(program):
    return f'"{sys.executable}" -c "{program}" |'


@pytest.fixture(scope="module")
def lossless(tmp_path_factory):
    """The same 16-bit samples as WAV, FLAC and shorten-compressed SPHERE."""
    paths = [tmp_path_factory.mktemp("audio") / name for name in ("a.wav", "a.flac", "a.wv1")]
    soundfile.write(paths[0], PCM, RATE)
    soundfile.write(paths[1], PCM, RATE)
    paths[2].write_bytes(shortened_sphere(PCM))
    return paths


@pytest.mark.parametrize(("name", "rate"), FORMATS)
def test_a_format_gives_the_same_sound_and_its_truncation_is_noticed(tmp_path, name, rate):
    path = write_stereo(tmp_path / name, rate)
    samples = read(path)
    assert samples.dtype == np.float32
    assert len(samples) == pytest.approx(SECONDS * RATE, abs=400)
    assert distance(samples, chirp(RATE)) < 0.03
    assert distance(read(path, 1.5, 2.5), chirp(RATE)[24000:40000]) < 0.03
    assert sample_rate(Utterance("u", str(path), "s")) == rate

    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(AudioError, match=f"{name}: .*truncated"):
        read(path)


def test_a_tag_that_is_not_utf8_is_no_obstacle(tmp_path):
    path = write_stereo(tmp_path / "a.m4a", RATE)
    samples, tagged = read(path), path.read_bytes()
    assert b"Lavf" in tagged  # the encoder's name
    path.write_bytes(tagged.replace(b"Lavf", b"L\xe9vf"))
    np.testing.assert_array_equal(read(path), samples)


def test_shorten_is_decoded_exactly(tmp_path):
    samples = np.random.default_rng(0).integers(-30000, 30000, 5001).astype(np.int16)
    path = tmp_path / "011c0201.wv1"
    path.write_bytes(shortened_sphere(samples))
    with pytest.raises(soundfile.LibsndfileError):
        soundfile.read(path)
    np.testing.assert_array_equal(read(path), samples / 32768)
    assert sample_rate(Utterance("u", str(path), "s")) == RATE


@given(kind=st.integers(0, 2), share=st.floats(0, 0.85))
def test_a_cut_of_over_half_a_second_is_noticed(tmp_path_factory, lossless, kind, share):
    whole = lossless[kind].read_bytes()
    path = tmp_path_factory.mktemp("cut") / lossless[kind].name
    path.write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(AudioError, match=path.name):
        read(path)


@given(kind=st.integers(0, 2), place=st.integers(0, 1100), junk=st.binary(min_size=1, max_size=4))
def test_a_damaged_header_never_crashes(tmp_path_factory, lossless, kind, place, junk):
    damaged = bytearray(lossless[kind].read_bytes())
    place = place if kind == 2 else place % 48
    damaged[place : place + len(junk)] = junk
    path = tmp_path_factory.mktemp("damaged") / lossless[kind].name
    path.write_bytes(damaged)
    try:
        assert np.abs(read(path)).max(initial=0) <= 1
    except AudioError as error:
        assert path.name in str(error)


@given(kind=st.integers(0, 2), start=st.integers(0, 390), length=st.integers(1, 50) | st.none())
def test_a_segment_is_its_slice_up_to_the_end(lossless, kind, start, length):
    end, stop = ((start + length) / 100, 160 * (start + length)) if length else (None, None)
    samples = read(lossless[kind], start / 100, end)
    np.testing.assert_array_equal(samples, PCM[160 * start : stop] / 32768)


def test_a_segment_far_past_the_end_is_an_error(lossless):
    for path in lossless:
        with pytest.raises(AudioError, match=r"lasts 4\.00 s, but u reaches 6\.00 s"):
            read(path, 3, 6)


def test_threads_do_not_mix_their_recordings(tmp_path, lossless):
    (tmp_path / "negated.wv1").write_bytes(shortened_sphere(-PCM))
    tasks = [(path, n / 10) for n in range(8) for path in (lossless[2], tmp_path / "negated.wv1")]
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda task: read(*task), tasks))
    for n in range(8):
        np.testing.assert_array_equal(parts[2 * n], PCM[1600 * n :] / 32768)
        np.testing.assert_array_equal(parts[2 * n + 1], -parts[2 * n])


def test_an_mp3_without_a_length_is_read_to_its_end(tmp_path):
    path = write_with_ffmpeg(tmp_path / "a.mp3", "mp3", chirp(RATE)[None], RATE, write_xing="0")
    assert len(read(path)) >= SECONDS * RATE


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_whose_writer_could_not_know_its_length_is_whole(tmp_path, lossless, size):
    streamed = bytearray(lossless[0].read_bytes())
    streamed[40:44] = size.to_bytes(4, "little")
    (tmp_path / "a.wav").write_bytes(streamed)
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), PCM / 32768)


@pytest.mark.parametrize("length", [0, 1, 100])
def test_a_very_short_silence_is_read(tmp_path, length):
    soundfile.write(tmp_path / "a.wav", np.zeros(length), 8000)
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), np.zeros(2 * length))


def test_floats_beyond_full_scale_are_scaled_and_not_clipped(tmp_path):
    soundfile.write(tmp_path / "a.wav", [100.0, -400.0, 200.0], RATE, "FLOAT")
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), [0.25, -1, 0.5])


def test_unusable_files_are_named(tmp_path):
    soundfile.write(tmp_path / "nan.wav", [0.0, np.nan], RATE, "FLOAT")
    soundfile.write(tmp_path / "slow.wav", np.zeros(100), 16)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "notes.wav").write_text("These are only notes.")
    problems = {
        "nan": "not finite",
        "slow": "16 Hz",
        "empty": "empty",
        "notes": "not audio",
        "lost": "the path",
    }
    for name, problem in problems.items():
        with pytest.raises(AudioError, match=f"{name}.wav: .*{problem}"):
            read(tmp_path / f"{name}.wav")


def test_a_command_runs_once_for_its_segments(tmp_path, lossless):
    runs = tmp_path / "runs"
    command = python_command(
        f"import sys; open(r'{runs}', 'a').write('x'); "
        f"sys.stdout.buffer.write(open(r'{lossless[0]}', 'rb').read())"
    )
    parts = [read(command, 0, 1), read(command, 1, None)]
    np.testing.assert_array_equal(np.concatenate(parts), PCM / 32768)
    assert runs.read_text() == "x"


def test_a_failing_command_is_an_error_with_its_message():
    with pytest.raises(AudioError, match="status 1: NO TAPE"):
        read(python_command("import sys; sys.exit('no tape'.upper())"))
    with pytest.raises(AudioError, match="wrote no audio"):
        read(python_command("pass"))
