"""Audio that the Python interface is given as an array."""

from collections.abc import Iterator
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from tbsr.corpus.audio.mixdown import choose_weights, mix
from tbsr.corpus.audio.reading import Reader, resampled
from tbsr.corpus.audio.samples import BLOCK_SIZE, MAX_RATE, MIN_RATE, Block, Samples, checked_block
from tbsr.corpus.audio.sources import named_errors
from tbsr.corpus.utterance import Utterance
from tbsr.errors import TbsrError

#: The most channels that an array may have. With more, it is hardly audio.
MAX_CHANNELS = 64


def array_reader(audio: ArrayLike, rate: int | None) -> Reader:
    """What takes the place of `read_blocks` for samples that are in memory."""
    channels = _as_channels(audio)
    if not isinstance(rate, Real) or not MIN_RATE <= rate <= MAX_RATE:
        raise TbsrError(f"give the samples' rate, from {MIN_RATE} to {MAX_RATE} Hz, not {rate!r}")

    def blocks() -> Iterator[Block]:
        for start in range(0, len(channels) if channels.size else 0, BLOCK_SIZE):
            yield checked_block(channels[start : start + BLOCK_SIZE], float(rate))

    def read(_: Utterance, wanted: int) -> Iterator[Samples]:
        with named_errors("the array"):
            weights = choose_weights(blocks())
            yield from resampled(blocks(), lambda block: mix(block, weights), wanted)

    return read


def _as_channels(audio: ArrayLike) -> np.ndarray:
    """Of shape (time, channel)."""
    is_bytes = isinstance(audio, bytes | bytearray)
    if is_bytes or (isinstance(audio, memoryview) and audio.itemsize == 1):
        raise TbsrError(
            "bytes do not say how they hold sound; give the file's path, "
            "or samples as from numpy.frombuffer(audio, 'int16')"
        )
    try:
        array = np.asarray(audio)
    except ValueError:
        raise TbsrError("the audio's channels are of different lengths") from None
    except (TypeError, RuntimeError) as error:  # as from a tensor that is on a GPU
        raise TbsrError(f"the audio cannot be made a NumPy array: {error}") from None
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        raise TbsrError("audio is a path, or an array of real samples with one or two dimensions")
    if array.ndim == 1:
        return array[:, None]
    if min(array.shape) > MAX_CHANNELS:
        raise TbsrError(
            f"an array of shape {array.shape} is over the limit of {MAX_CHANNELS} channels; "
            "give the samples of one recording"
        )
    return array.T if len(array) < len(array.T) else array
