"""An utterance's samples, from a file or a command."""

import io
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import numpy as np

from tbsr.corpus import decoders
from tbsr.corpus.datadir import Utterance, is_command
from tbsr.corpus.decoders import BadAudioError, Samples
from tbsr.errors import AudioError

#: The seconds by which a segment may overrun its recording, as in Kaldi.
MAX_OVERSHOOT = 0.5
#: No speech is stored at a lower rate, and resampling from one could fill the memory.
MIN_RATE = 1000


class _Kept(threading.local):
    """The recording that this thread last decoded whole for a segment: more of them may follow."""

    key: tuple[str, int] | None = None
    recording: tuple[Samples, int]


_kept = _Kept()


def read_audio(utterance: Utterance, rate: int) -> Samples:
    """The utterance at this sampling rate: one channel, within [-1, 1]."""
    with _named_errors(utterance.source):
        if utterance.is_segment:
            samples, own_rate = _read_segment(utterance)
        else:
            samples, own_rate = _read_whole(utterance.source)
        if own_rate < MIN_RATE:
            raise BadAudioError(f"its header gives a rate of {own_rate} Hz; export it again")
    if own_rate != rate and len(samples):
        import librosa

        samples = librosa.resample(samples, orig_sr=own_rate, target_sr=rate)
    return samples / np.abs(samples).max(initial=1)


def sample_rate(utterance: Utterance) -> int:
    """The rate at which the utterance's recording is stored."""
    with _named_errors(utterance.source), _open(utterance.source) as file:
        return decoders.read_rate(file)


def _read_whole(source: str) -> tuple[Samples, int]:
    with _open(source) as file:
        return decoders.read_whole(file)


def _read_segment(utterance: Utterance) -> tuple[Samples, int]:
    source, modified = utterance.source, 0
    if not is_command(source):
        modified = Path(source).stat().st_mtime_ns
        with _open(source) as file:
            if (sound := decoders.open_seekable(file)) is not None:
                with sound:
                    start, stop = _span(utterance, sound.frames, sound.samplerate)
                    return decoders.read_part(sound, start, stop), sound.samplerate
    if _kept.key != (source, modified):
        _kept.recording, _kept.key = _read_whole(source), (source, modified)
    samples, rate = _kept.recording
    start, stop = _span(utterance, len(samples), rate)
    return samples[start:stop], rate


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


def _open(source: str) -> BinaryIO:
    if not is_command(source):
        return Path(source).open("rb")
    done = subprocess.run(source[:-1], shell=True, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode or not done.stdout:
        outcome = f"failed with status {done.returncode}" if done.returncode else "wrote no audio"
        complaint = done.stderr.decode(errors="replace").strip() or "it gave no message"
        raise BadAudioError(f"the command {outcome}: {complaint}")
    return io.BytesIO(done.stdout)


@contextmanager
def _named_errors(source: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AudioError(f"{source}: {error.strerror}; check the path") from None
    except BadAudioError as error:
        raise AudioError(f"{source}: {error}") from None
