"""Voice activity detection (VAD) by energy, to cut a long utterance into segments."""

from collections.abc import Iterable, Iterator

import numpy as np

from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.runtime.arrays import Floats

#: An utterance up to this long is one segment.
LONGEST_SEGMENT = 40 * FRAMES_PER_SECOND
#: A longer one is cut at every pause of this length, since the language model expects sentences.
PAUSE_FRAMES = 60
#: A pause's energy is below this share of the way from the quiet frames' to the loud ones'.
PAUSE_LEVEL = 0.2
SHORTEST_SEGMENT, LOOK_AHEAD = FRAMES_PER_SECOND, 30 * FRAMES_PER_SECOND
#: No phone is shorter.
FEWEST_FRAMES = 3


def cut_at_pauses(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """The segments of an utterance whose MFCC come in blocks. If too short for a phone, none."""
    held: Floats = np.empty(0)
    levels = None  # of the quiet and the loud frames ahead, once the utterance is known to be long
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else block
        while len(held) > (LONGEST_SEGMENT if levels is None else LOOK_AHEAD):
            energy = held[:LOOK_AHEAD, 0]
            levels = np.percentile(energy, [3, 95])
            segment, held = np.split(held, [_pause(energy, levels) or _quietest(energy)])
            yield segment
    while levels is not None and (cut := _pause(held[:, 0], levels)):
        segment, held = np.split(held, [cut])
        yield segment
    if len(held) >= FEWEST_FRAMES:
        yield held


def _pause(energy: Floats, levels: Floats) -> int | None:
    """The middle of the first pause that has a segment before it and after it."""
    if len(energy) < 2 * SHORTEST_SEGMENT + PAUSE_FRAMES:
        return None
    means, (quiet, loud) = _means(energy), levels
    pauses = np.flatnonzero(means < quiet + PAUSE_LEVEL * (loud - quiet))
    if not len(pauses):
        return None
    deepest = pauses[0] + means[pauses[0] :][:SHORTEST_SEGMENT].argmin()
    return SHORTEST_SEGMENT + int(deepest) + PAUSE_FRAMES // 2


def _quietest(energy: Floats) -> int:
    return SHORTEST_SEGMENT + int(_means(energy).argmin()) + PAUSE_FRAMES // 2


def _means(energy: Floats) -> Floats:
    window = np.full(PAUSE_FRAMES, 1 / PAUSE_FRAMES)
    return np.convolve(energy[SHORTEST_SEGMENT:-SHORTEST_SEGMENT], window, "valid")
