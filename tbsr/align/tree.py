"""Phonetic decision trees, which tie the states of triphones into classes."""

import heapq
from typing import NamedTuple

import numpy as np

from tbsr.arrays import Floats, Ints, offsets_of
from tbsr.features.moments import sums_by_label
from tbsr.lang.lexicon import SILENCE, UNKNOWN

POSITIONS = 3  # states in a phone
FRAMES_PER_LEAF = 80  # at least
VARIANCE_FLOOR = 0.01  # of the variance over all frames


class Tying(NamedTuple):
    """The trees, as a table. Their leaves are the HMM's states and the metric's classes."""

    table: Ints  # (left, phone, right, position) to class
    offsets: Ints  # (phones * POSITIONS + 1,) the classes of each phone and position

    @property
    def phones(self) -> int:
        return len(self.table)

    @property
    def classes(self) -> int:
        return int(self.offsets[-1])


class _Leaf(NamedTuple):
    root: int  # phone * POSITIONS + position
    members: Ints  # rows of the statistics
    contexts: tuple[Floats, Floats]  # masks of the left and right phones that lead here


def monophone_tying(phones: int) -> Tying:
    """One class for each phone and position, whatever the context."""
    classes = np.arange(phones * POSITIONS, dtype=np.int32).reshape(1, phones, 1, POSITIONS)
    return Tying(np.tile(classes, (phones, 1, phones, 1)), np.arange(phones * POSITIONS + 1))


def grow_trees(values: Floats, units: Ints, phones: int, leaves: int) -> Tying:
    """Split, always where the likelihood gains most, until there are `leaves` classes.

    `units` gives each frame's flat index into `Tying.table`, or -1 to leave it out.
    """
    seen, statistics = _unit_statistics(values, units)
    left, phone, right, position = np.unravel_index(seen, (phones, phones, phones, POSITIONS))
    roots = phone * POSITIONS + position
    floor = VARIANCE_FLOOR * _variances(statistics.sum(axis=0)) + 1e-8
    questions = _questions(sums_by_label(statistics, roots, phones * POSITIONS), floor)
    done: list[_Leaf] = []
    queue: list[tuple[float, int, _Leaf, int, int]] = []

    def consider(leaf: _Leaf) -> None:
        own = statistics[leaf.members]
        by_context = [sums_by_label(own, side[leaf.members], phones) for side in (left, right)]
        yes = questions @ np.stack(by_context)
        no = own.sum(axis=0) - yes
        gains = _cost(own.sum(axis=0), floor) - _cost(yes, floor) - _cost(no, floor)
        gains[np.minimum(yes[..., 0], no[..., 0]) < FRAMES_PER_LEAF] = 0
        if gains.max() <= 0 or leaf.root // POSITIONS in (SILENCE, UNKNOWN):
            done.append(leaf)
        else:
            side, question = divmod(int(gains.argmax()), len(questions))
            heapq.heappush(queue, (-gains.max(), int(leaf.members[0]), leaf, side, question))

    for root in range(phones * POSITIONS):
        consider(_Leaf(root, np.flatnonzero(roots == root), (np.ones(phones), np.ones(phones))))
    while queue and len(done) + len(queue) < leaves:
        _, _, leaf, side, question = heapq.heappop(queue)
        for answer in (questions[question], 1 - questions[question]):
            contexts = [*leaf.contexts]
            contexts[side] = contexts[side] * answer
            members = leaf.members[answer[(left, right)[side][leaf.members]] > 0]
            consider(_Leaf(leaf.root, members, (contexts[0], contexts[1])))
    return _tabulate(done + [leaf for _, _, leaf, _, _ in queue], phones)


def _unit_statistics(values: Floats, units: Ints) -> tuple[Ints, Floats]:
    """The units that occur, and for each its count, sum and sum of squares, side by side."""
    seen, labels, counts = np.unique(units, return_inverse=True, return_counts=True)
    sums = [sums_by_label(power, labels, len(seen)) for power in (values, values**2)]
    return seen[seen >= 0], np.column_stack([counts, *sums])[seen >= 0]


def _variances(statistics: Floats) -> Floats:
    means, squares = np.split(statistics[..., 1:] / np.maximum(statistics[..., :1], 1), 2, axis=-1)
    return squares - means**2


def _cost(statistics: Floats, floor: Floats) -> Floats:
    """Minus twice the log likelihood under one diagonal Gaussian, but for a constant a frame."""
    return statistics[..., 0] * np.log(np.maximum(_variances(statistics), floor)).sum(axis=-1)


def _questions(monophones: Floats, floor: Floats) -> Floats:
    """(questions, phones) masks: the sets that arise when phones are clustered by their sound.

    So no language needs a list of phonetic classes. Each position is clustered apart, since
    what matters of a left neighbour is its end, and of a right neighbour its start.
    """
    phones = len(monophones) // POSITIONS
    found = list(np.eye(phones))
    for position in range(POSITIONS):
        clusters = np.eye(phones)
        while len(clusters) > 2:
            own = clusters @ monophones[position::POSITIONS]
            own *= 1000 / np.maximum(own[:, :1], 1)  # rare phones weigh as much as common ones
            costs = _cost(own, floor)
            losses = _cost(own[:, None] + own, floor) - costs[:, None] - costs
            np.fill_diagonal(losses, np.inf)
            pair = list(divmod(int(losses.argmin()), len(clusters)))
            found.append(clusters[pair].sum(axis=0))
            clusters = np.vstack([np.delete(clusters, pair, axis=0), found[-1]])
    return np.unique(found, axis=0)


def _tabulate(leaves: list[_Leaf], phones: int) -> Tying:
    table = np.empty((phones, phones, phones, POSITIONS), np.int32)
    for number, leaf in enumerate(sorted(leaves, key=lambda leaf: leaf.root)):
        phone, position = divmod(leaf.root, POSITIONS)
        table[:, phone, :, position][np.outer(*leaf.contexts) > 0] = number
    return Tying(table, offsets_of(np.bincount([leaf.root for leaf in leaves])))
