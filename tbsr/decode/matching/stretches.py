"""The stretches of the input that each phone may span: the shape of a phone graph."""

from typing import NamedTuple

import numpy as np

from tbsr.acoustic.scorer import best_in_any_context
from tbsr.acoustic.topology import splice_costs
from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.decode.firstpass.lookahead import FRAME_PENALTY, PHONE_PENALTY
from tbsr.lang.lexicon import SILENCE
from tbsr.runtime.arrays import HUGE, Bools, Floats, Ints, kernel, offsets_of, spans
from tbsr.templates.database import LONGEST_SILENCE_TEMPLATE

#: Without a guide, a phone lasts at most this many frames.
LONGEST_PHONE = 47
#: A longer pause is a chain of arcs. The shortest are everywhere, so there are no dead ends.
LONGEST_SILENCE, LONGEST_ESCAPE = LONGEST_SILENCE_TEMPLATE + 2, 2 * POSITIONS - 1


class Stretches(NamedTuple):
    """Arcs between the T + 1 frame boundaries."""

    offsets: Ints  # (T * phones + 1,) the arcs of each start and phone
    durations: Ints  # (arcs,) rising within those

    def only(self, kept: Bools) -> "Stretches":
        offsets = np.searchsorted(np.flatnonzero(kept), self.offsets).astype(np.int32)
        return Stretches(offsets, self.durations[kept])


def every_stretch(frames: int, phones: int) -> Stretches:
    longest = np.where(np.arange(phones) == SILENCE, LONGEST_SILENCE, LONGEST_PHONE)
    counts = (np.minimum(longest, frames - np.arange(frames)[:, None]) - POSITIONS + 1).clip(0)
    durations = np.arange(POSITIONS, LONGEST_PHONE + 1, dtype=np.int16)
    fits = np.arange(len(durations)) < counts[..., None]
    offsets = offsets_of(counts.ravel()).astype(np.int32)
    return Stretches(offsets, np.broadcast_to(durations, fits.shape)[fits])


def guided_stretches(guide: Ints, frames: int, phones: int) -> Stretches:
    """The (start, phone, end) rows of a guide, with each pause as any chain of silences."""
    pauses, spoken = guide[guide[:, 1] == SILENCE], guide[guide[:, 1] != SILENCE]
    quiet = np.zeros(frames, bool)
    quiet[spans(pauses[:, 0], pauses[:, 2] - pauses[:, 0])] = True
    longest = np.where(quiet, LONGEST_SILENCE, LONGEST_ESCAPE)
    counts = (np.minimum(longest, frames - np.arange(frames)) - POSITIONS + 1).clip(0)
    starts = np.repeat(np.arange(frames), counts)
    ends = spans(np.arange(frames) + POSITIONS, counts)
    start, phone, end = np.hstack([spoken.T, [starts, np.full_like(starts, SILENCE), ends]])
    runs, durations = np.divmod(np.unique((start * phones + phone) * 2**15 + end - start), 2**15)
    offsets = offsets_of(np.bincount(runs, minlength=frames * phones))
    return Stretches(offsets.astype(np.int32), durations.astype(np.int16))


def spliced_bounds(stretches: Stretches, class_costs: Ints, tying: Tying) -> Floats:
    """Each arc's spliced cost if each frame could choose its own context."""
    return _spliced_bounds(stretches, best_in_any_context(class_costs, tying.ranges))


@kernel
def _spliced_bounds(stretches: Stretches, best: Ints) -> Floats:
    (offsets, durations), phones = stretches, len(best) // POSITIONS
    bounds, costs = np.empty(len(durations), np.float32), np.empty(best.shape[1] + 1, np.float32)
    for run in range(len(offsets) - 1):
        if offsets[run] < offsets[run + 1]:
            root, longest = run % phones * POSITIONS, durations[offsets[run + 1] - 1]
            splice_costs(best, (root, root + 1, root + 2), run // phones, costs[: longest + 1])
            for arc in range(offsets[run], offsets[run + 1]):
                bounds[arc] = costs[durations[arc]]
    return bounds


@kernel
def graph_lookahead(stretches: Stretches, costs: Floats, phones: int) -> Floats:
    """(T + 1, phones): the least cost to the end, with penalties, by the phone that comes next."""
    (offsets, durations), frames = stretches, (len(stretches.offsets) - 1) // phones
    remaining, after = np.full((frames + 1, phones), HUGE), np.full(frames + 1, HUGE)
    remaining[frames, SILENCE] = after[frames] = 0
    for t in range(frames - 1, -1, -1):
        for phone in range(phones):
            best = HUGE
            for arc in range(offsets[t * phones + phone], offsets[t * phones + phone + 1]):
                n = durations[arc]
                best = min(best, costs[arc] + _penalty(phone, n) + after[t + n])
            remaining[t, phone], after[t] = best, min(after[t], best)
    return remaining


@kernel
def within_beam(stretches: Stretches, costs: Floats, phones: int, beam: float) -> Bools:
    """Which arcs are on paths within `beam` of the best, or are the shortest silences."""
    (offsets, durations), remaining = stretches, graph_lookahead(stretches, costs, phones)
    after, before = np.empty(len(remaining), np.float32), np.full(len(remaining), HUGE)
    for t in range(len(remaining)):
        after[t] = remaining[t].min()
    kept, before[0] = np.empty(len(durations), np.bool_), 0
    for t in range(len(remaining) - 1):
        for phone in range(phones):
            for arc in range(offsets[t * phones + phone], offsets[t * phones + phone + 1]):
                n = durations[arc]
                reached = before[t] + costs[arc] + _penalty(phone, n)
                before[t + n] = min(before[t + n], reached)
                escape = phone == SILENCE and n <= LONGEST_ESCAPE
                kept[arc] = escape or reached + after[t + n] < after[0] + beam
    return kept


@kernel
def _penalty(phone: int, duration: int) -> np.float32:
    return np.float32(0 if phone == SILENCE else PHONE_PENALTY + FRAME_PENALTY * duration)
