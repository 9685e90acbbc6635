"""What the decoders of audio give, and how they say that they cannot."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Samples = NDArray[np.float32]

BLOCK_SIZE = 1 << 19
#: Far above any integer format's range, and low enough for a square to fit float32.
LOUDEST = 1e12
#: No speech is stored at a lower rate, and resampling from one could fill the memory.
MIN_RATE = 1000
MAX_RATE = 1_000_000
#: The seconds by which a header may be wrong: a recorder's last buffer, or a codec's padding.
MAX_SHORTFALL = 0.5
DAMAGED = "it is damaged or truncated; copy it again"
BREAKS_OFF = (
    "it is cut short, truncated by an unknown amount; copy it again, "
    "or convert it to WAV if this is all that was recorded"
)


class BadAudioError(Exception):
    """What is wrong with a recording, and the cure, for a caller that knows its name."""


class Block(NamedTuple):
    """A stretch of a recording. The next may have another rate, or other channels."""

    channels: Samples  # (time, channel)
    rate: float


def checked_block(channels: NDArray[np.number], rate: float) -> Block:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise BadAudioError(f"its header gives a rate of {rate} Hz; export it again")
    with np.errstate(over="ignore"):
        samples = channels.astype(np.float32, copy=False)
    if not np.abs(samples).max(initial=0) < LOUDEST:
        raise BadAudioError(
            "some of its samples are absurd, or not finite numbers; export it again"
        )
    return Block(samples, rate)


def check_length(found: float, promised: float) -> None:
    """Refuse a recording that lacks a notable part of the seconds that its header promises."""
    if promised - found >= min(MAX_SHORTFALL, promised / 2) > 0:
        raise BadAudioError(
            f"it is cut short, truncated to {found:.1f} of {promised:.1f} s; copy it again"
        )
