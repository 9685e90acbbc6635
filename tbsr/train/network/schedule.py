"""How long the network is trained, and in what steps."""

import math

from tbsr.frontend.frames import FRAMES_PER_SECOND

#: A batch is divided into so many shards, each for one core.
BATCH_FRAMES, SHARDS = 18 * FRAMES_PER_SECOND, 2
#: The step size rises for this share of the steps, and then falls as a cosine.
STEP_SIZE, WARM_UP = 1.5e-3, 0.15


def scaled_epochs(frames: int) -> int:
    """50 for ten minutes of speech, and 24 for an hour."""
    return min(round(50 * (max(frames, 1) / (600 * FRAMES_PER_SECOND)) ** -0.4), 100)


def step_size(done: float) -> float:
    """After this share of the steps."""
    falling = (1 + math.cos(math.pi * (done - WARM_UP) / (1 - WARM_UP))) / 2
    return STEP_SIZE * (done / WARM_UP if done < WARM_UP else falling)
