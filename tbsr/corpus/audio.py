"""An utterance's samples, from a file, a command or an array."""

import errno
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np
import soxr
from numpy.typing import ArrayLike

from tbsr.corpus import decoders
from tbsr.corpus.decoders import BLOCK_SIZE, BadAudioError, Samples, mix
from tbsr.corpus.utterance import Utterance, is_command
from tbsr.errors import AudioError, TbsrError

#: The seconds by which a segment may overrun its recording, as in Kaldi.
MAX_OVERSHOOT = 0.5
#: No speech is stored at a lower rate, and resampling from one could fill the memory.
MIN_RATE = 1000
MAX_RATE = 1_000_000
#: A command that ends by one of these says nothing about its recording. 9 is SIGKILL.
_STOPPED = (signal.SIGINT, signal.SIGTERM, 9)

#: An utterance's samples at a given rate, a block at a time.
Reader = Callable[[Utterance, int], Iterable[Samples]]


class _Kept(threading.local):
    """The recording that this thread last decoded whole for a segment: more of them may follow."""

    key: tuple[str, int] | None = None
    recording: tuple[Samples, int]


_kept = _Kept()


def read_audio(utterance: Utterance, rate: int) -> Samples:
    """The utterance at this sampling rate: one channel, within [-1, 1]."""
    samples = _joined(read_blocks(utterance, rate))
    return samples / np.abs(samples).max(initial=1)


def read_blocks(utterance: Utterance, rate: int) -> Iterator[Samples]:
    """The same a block at a time, at the level at which it is stored."""
    source = utterance.source
    with _named_errors(source):
        opened = _read_segment(utterance) if utterance.is_segment else _read_whole(source)
        with opened as (blocks, own_rate):
            if own_rate < MIN_RATE:
                raise BadAudioError(f"its header gives a rate of {own_rate} Hz; export it again")
            yield from _resampled(blocks, own_rate, rate)


def array_reader(audio: ArrayLike, rate: int | None) -> Reader:
    """What takes the place of `read_blocks` for samples that are in memory."""
    try:
        array = np.asarray(audio)
    except ValueError:
        raise TbsrError("the audio's channels are of different lengths") from None
    if not isinstance(rate, Real) or not MIN_RATE <= rate <= MAX_RATE:
        raise TbsrError(f"give the samples' rate, from {MIN_RATE} to {MAX_RATE} Hz, not {rate!r}")
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        raise TbsrError("audio is a path, or an array of real samples with one or two dimensions")
    channels = (
        array[:, None] if array.ndim == 1 else array.T if len(array) < len(array.T) else array
    )

    def read(_: Utterance, wanted: int) -> Iterator[Samples]:
        starts = range(0, len(channels) if array.size else 0, BLOCK_SIZE)
        blocks = (channels[start : start + BLOCK_SIZE].astype(np.float32) for start in starts)
        with _named_errors("the array"):
            yield from _resampled(map(mix, blocks), rate, wanted)

    return read


def sample_rate(utterance: Utterance) -> int:
    """The rate at which the utterance's recording is stored."""
    with _named_errors(utterance.source), _open(utterance.source) as file:
        return decoders.read_rate(file)


def _resampled(blocks: Iterable[Samples], old: float, new: int) -> Iterator[Samples]:
    if old == new:
        yield from blocks
    else:
        resampler = soxr.ResampleStream(old, new, 1)
        yield from map(resampler.resample_chunk, blocks)
        yield resampler.resample_chunk(np.empty(0, np.float32), last=True)


def _joined(blocks: Iterable[Samples]) -> Samples:
    return np.concatenate([np.empty(0, np.float32), *blocks])


@contextmanager
def _read_whole(source: str) -> Iterator[tuple[Iterable[Samples], int]]:
    with _open(source) as file, decoders.read_whole(file) as opened:
        yield opened


@contextmanager
def _read_segment(utterance: Utterance) -> Iterator[tuple[Iterable[Samples], int]]:
    source, modified = utterance.source, 0
    if not is_command(source):
        modified = Path(source).stat().st_mtime_ns
        with _open(source) as file:
            if (sound := decoders.open_seekable(file)) is not None:
                with sound:
                    start, stop = _span(utterance, sound.frames, sound.samplerate)
                    yield decoders.read_part(sound, start, stop), sound.samplerate
                return
    if _kept.key != (source, modified):
        with _read_whole(source) as (blocks, rate):
            _kept.recording, _kept.key = (_joined(blocks), rate), (source, modified)
    samples, rate = _kept.recording
    start, stop = _span(utterance, len(samples), rate)
    yield [samples[start:stop]], rate


def _span(utterance: Utterance, length: int, rate: int) -> tuple[int, int]:
    """A segment's first sample, and the one after its last."""
    last = utterance.end or utterance.start
    if last > length / rate + MAX_OVERSHOOT:
        raise BadAudioError(
            f"it lasts {length / rate:.2f} s, but {utterance.id} reaches {last:.2f} s; "
            "correct the segment"
        )
    stop = length if utterance.end is None else min(round(utterance.end * rate), length)
    return min(round(utterance.start * rate), stop), stop


@contextmanager
def _open(source: str) -> Iterator[BinaryIO]:
    if not is_command(source):
        with Path(source).open("rb") as stored:
            yield stored
        return
    with TemporaryFile() as file:
        done = subprocess.run(source[:-1], shell=True, stdin=DEVNULL, stdout=file, stderr=PIPE)
        if -done.returncode in _STOPPED or done.returncode - 128 in _STOPPED:
            raise TbsrError(f"{source}: the command was stopped; run this again")
        if done.returncode:
            file.write(bytes(BLOCK_SIZE))  # a full disk is no fault of the recording's
        if done.returncode or not file.seek(0, os.SEEK_END):
            outcome = (
                f"failed with status {done.returncode}" if done.returncode else "wrote no audio"
            )
            complaint = done.stderr.decode(errors="replace").strip() or "it gave no message"
            raise BadAudioError(f"the command {outcome}: {complaint}")
        yield file


@contextmanager
def _named_errors(source: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise AudioError(f"{source}: {error.strerror}; check the path") from None
    except BadAudioError as error:
        raise AudioError(f"{source}: {error}") from None
