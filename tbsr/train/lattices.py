"""Training lattices, and the MCE loss over all of their paths.

At each frame, take the soft minimum of the lattice's paths that have the right phone there, and
that of all their rivals, language model included. The sigmoid of the difference is the chance of
a wrong phone, so its sum over the frames is the expected error. That is the paper's loss, with
eq. 8 for the rivals and with the slope equal to eta.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.tree import FIRST_SPOKEN, SILENT, Tying
from tbsr.decode.firstpass.statepaths import Runs
from tbsr.decode.lattices.lattice import (
    Lattice,
    Weights,
    cheapest_path,
    concatenate,
    language_costs,
    mirrored,
    soft_forward,
)
from tbsr.metric.loss import Evaluation
from tbsr.runtime.arrays import Floats, Ints, offsets_of, spans

#: One over eta. It is well above the language model's weight, so that many rivals count.
TEMPERATURE = 40.0


class DecodedSegment(NamedTuple):
    """What the first pass made of a segment of the training speech."""

    first: int  # its first row among all the training frames
    lattice: Lattice
    runs: Runs


class TrainingLattices(NamedTuple):
    """Lattices laid end to end, over *cells*: a class at a frame where it has a rival.

    An arc costs its language plus its cells, whatever model prices those.
    """

    classes: Ints  # (cells,) rising
    rows: Ints  # (cells,) of the training frames, rising within a class
    errors: Floats  # (cells,) 1 if the class is of the wrong phone
    runs: Ints  # (3, runs) an arc, and the first cell of a run of its cells and the one after
    links: Ints  # (2, 2, arcs) sources and targets, and the same mirrored
    language: Floats  # (arcs,)
    frames: Ints  # (1,) in all


def join_lattices(
    decoded: Sequence[DecodedSegment], truth: Ints, tying: Tying, weights: Weights
) -> TrainingLattices:
    """`truth` has the class of each training frame. Nothing is wrong within an OOV word."""
    lattice = concatenate([segment.lattice for segment in decoded])
    firsts = offsets_of([len(segment.lattice.words) for segment in decoded])
    arcs = np.concatenate(
        [segment.runs.arcs + first for segment, first in zip(decoded, firsts, strict=False)]
    )
    lengths = np.concatenate([runs.ends - runs.starts for _, _, runs in decoded])
    starts = np.concatenate(
        [runs.classes.astype(np.int64) * len(truth) + runs.starts + row for row, _, runs in decoded]
    )
    cells = np.unique(spans(starts, lengths))
    _, frames, depths = np.unique(cells % len(truth), return_inverse=True, return_counts=True)
    cells = cells[depths[frames] > 1]
    classes, rows = np.divmod(cells, len(truth))
    known = (truth[rows] == SILENT) | (truth[rows] >= FIRST_SPOKEN)
    phones = tying.phones_of_classes()
    runs = np.stack([arcs, *np.searchsorted(cells, [starts, starts + lengths])])
    return TrainingLattices(
        classes.astype(np.int16),
        rows.astype(np.int32),
        (known & (phones[classes] != phones[truth[rows]])).astype(np.float32),
        runs[:, runs[1] < runs[2]].astype(np.int32),
        np.array([(lattice.sources, lattice.targets), mirrored(lattice)], np.int32),
        language_costs(lattice, weights),
        lattice.times[-1:],
    )


def expected_errors(lattices: TrainingLattices, costs: Floats) -> Evaluation:
    """The wrong frames, expected and on the best path. The gradient is by the cells' costs."""
    (arcs, firsts, stops), (sources, targets) = lattices.runs, lattices.links[0]
    mirror = lattices.links[1, 0], lattices.links[1, 1]

    def by_arc(values: Floats) -> Floats:
        sums = np.concatenate([[0], np.cumsum(values, dtype=float)])
        return np.bincount(arcs, sums[stops] - sums[firsts], len(sources)).astype(float)

    scores, errors = (by_arc(costs) + lattices.language) / TEMPERATURE, by_arc(lattices.errors)
    before, errors_before = soft_forward(sources, targets, scores, errors)
    after, errors_after = soft_forward(*mirror, scores[::-1].copy(), errors[::-1].copy())[:, ::-1]
    chances = np.exp(before[-1] - before[sources] - scores - after[targets])
    excess = errors_before[sources] + errors + errors_after[targets] - errors_before[-1]
    slopes = (chances * excess / -TEMPERATURE)[arcs]
    steps = np.bincount(firsts, slopes, len(costs) + 1) - np.bincount(stops, slopes, len(costs) + 1)
    wrong = errors[cheapest_path(sources, targets, scores)].sum()
    return Evaluation(
        float(errors_before[-1]), float(wrong), np.cumsum(steps[:-1]).astype(np.float32)
    )
