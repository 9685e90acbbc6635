"""Recordings as samples. libsndfile reads what it can, and FFmpeg (through PyAV) the rest."""

import io
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from tbsr.corpus import sphere
from tbsr.corpus.datadir import Utterance, is_command
from tbsr.errors import AudioError

Samples = NDArray[np.float32]

#: The seconds by which a segment may overrun its recording, as in Kaldi.
MAX_OVERSHOOT = 0.5
#: A length of this or more in a header only says that the writer could not know it.
UNKNOWN_LENGTH = 0x7F000000


class _BadAudioError(Exception):
    """What is wrong with a recording, before its name is attached."""


def read_audio(utterance: Utterance, rate: int) -> Samples:
    """The utterance at this sampling rate: one channel, within [-1, 1]."""
    with _opened(utterance.source) as file:
        channels, own_rate = _read(file, utterance)
        if not np.isfinite(channels).all():
            raise _BadAudioError("some samples are not finite numbers; export it again")
    samples = channels.mean(axis=1)
    if own_rate != rate and len(samples):
        import librosa

        samples = librosa.resample(samples, orig_sr=own_rate, target_sr=rate)
    return samples / np.abs(samples).max(initial=1)


def sample_rate(utterance: Utterance) -> int:
    """The rate at which the utterance's recording is stored."""
    with _opened(utterance.source) as file:
        if (sound := _open_sound(file)) is None:
            return _decode(file)[1]
        with sound:
            return sound.samplerate


@contextmanager
def _opened(source: str) -> Iterator[BinaryIO]:
    """A file or a command's output. Whatever goes wrong with it becomes an `AudioError`."""
    try:
        with io.BytesIO(_run(source)) if is_command(source) else Path(source).open("rb") as file:
            yield file
    except OSError as error:
        raise AudioError(f"{source}: {error.strerror}; check the path") from None
    except soundfile.LibsndfileError:
        raise AudioError(f"{source}: it is damaged or truncated; copy it again") from None
    except _BadAudioError as error:
        raise AudioError(f"{source}: {error}") from None


def _run(command: str) -> bytes:
    done = subprocess.run(command[:-1], shell=True, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode or not done.stdout:
        outcome = f"failed with status {done.returncode}" if done.returncode else "wrote nothing"
        raise _BadAudioError(
            f"the command {outcome}: {done.stderr.decode(errors='replace').strip()}"
        )
    return done.stdout


def _read(file: BinaryIO, utterance: Utterance) -> tuple[Samples, int]:
    """The utterance's samples, of shape (time, channel), and their rate."""
    promised = sphere.sample_count(file.read(sphere.HEADER_SIZE)) or 0
    if (sound := _open_sound(file)) is None:
        channels, rate = _decode(file)
        _check_length(len(channels), promised)
        start, stop = _span(utterance, rate, len(channels))
        return channels[start:stop], rate
    with sound:
        _check_length(sound.frames, promised)
        start, stop = _span(utterance, sound.samplerate, sound.frames)
        sound.seek(start)
        channels = sound.read(stop - start, dtype="float32", always_2d=True)
        _check_length(start + len(channels), stop)
        for stated, found in re.findall(
            r"(?:data|SSND) : (\d+) \(should be (\d+)", sound.extra_info
        ):
            _check_length(int(found), int(stated))
        return channels, sound.samplerate


def _open_sound(file: BinaryIO) -> soundfile.SoundFile | None:
    file.seek(0)
    try:
        return soundfile.SoundFile(file)
    except soundfile.LibsndfileError:
        return None


def _decode(file: BinaryIO) -> tuple[Samples, int]:
    import av

    file.seek(0)
    try:
        with av.open(file, "r") as container:
            resampler = av.AudioResampler(format="fltp")
            frames = [
                out for frame in container.decode(audio=0) for out in resampler.resample(frame)
            ]
            return np.hstack([f.to_ndarray() for f in frames], dtype=np.float32).T, frames[0].rate
    except (av.FFmpegError, IndexError, ValueError):
        raise _BadAudioError("it is damaged, or not audio; convert it to WAV or FLAC") from None


def _span(utterance: Utterance, rate: int, length: int) -> tuple[int, int]:
    """The utterance's first sample, and the one after its last."""
    last = utterance.end or utterance.start
    if last > length / rate + MAX_OVERSHOOT:
        raise _BadAudioError(
            f"it lasts {length / rate:.2f} s, but {utterance.id} reaches {last:.2f} s; "
            "correct the segment"
        )
    stop = length if utterance.end is None else min(round(utterance.end * rate), length)
    return min(round(utterance.start * rate), stop), stop


def _check_length(found: int, promised: int) -> None:
    if found < promised < UNKNOWN_LENGTH:
        raise _BadAudioError(f"it is truncated to {100 * found // promised}%; copy it again")
