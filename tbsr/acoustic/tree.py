"""Phonetic decision trees, which tie the states of triphones into classes."""

import heapq
from typing import NamedTuple

import numpy as np

from tbsr.frontend.moments import sums_by_label
from tbsr.lang.lexicon import SILENCE, UNKNOWN
from tbsr.runtime.arrays import Floats, Ints

POSITIONS = 3  # states in a phone
#: A phone's place in its word is 0, plus BEGINS if it begins the word, plus ENDS if it ends it.
ENDS, BEGINS, PLACES = 1, 2, 4
FRAMES_PER_LEAF = 80  # at least
VARIANCE_FLOOR = 0.01  # of the variance over all frames
#: A pause has no beginning, middle and end, so its three states share this class.
SILENT = 0
#: The classes below this are silence and the three of an unknown sound.
FIRST_SPOKEN = 1 + POSITIONS
#: Every way to divide the places in two.
PLACE_QUESTIONS = np.array([[(bits >> n) & 1 for n in range(PLACES)] for bits in range(1, 8)])


class Tying(NamedTuple):
    """The trees, as a table. Their leaves are the HMM's tied states and the metric's classes.

    A flat index into the table is a *unit*, and a unit divided by POSITIONS is a *triphone*.
    """

    table: Ints  # (left, phone, right, place, position) to class
    ranges: Ints  # (phone, position, 2) its first class, and the one after its last

    @property
    def phones(self) -> int:
        return len(self.table)

    @property
    def classes(self) -> int:
        return int(self.ranges.max())

    def phones_of(self, triphones: Ints) -> Ints:
        return triphones // (PLACES * self.phones) % self.phones

    def phones_of_classes(self) -> Ints:
        return np.searchsorted(self.ranges[:, -1, 1], np.arange(self.classes), side="right")


class _Leaf(NamedTuple):
    root: int  # phone * POSITIONS + position
    members: Ints  # rows of the statistics
    contexts: tuple[Floats, ...]  # masks of the left phones, right phones and places that lead here


def unit_shape(phones: int) -> tuple[int, ...]:
    return phones, phones, phones, PLACES, POSITIONS


def monophone_tying(phones: int) -> Tying:
    """One class for each phone and position, whatever the context."""
    return _tabulate(_roots(np.empty(0, int), phones), phones)


def grow_trees(
    values: Floats, units: Ints, phones: int, leaves: int, places: bool = True, ends: bool = False
) -> Tying:
    """Split, always where the likelihood gains most, until there are `leaves` classes.

    `units` has one for each frame, or -1 to leave it out. The trees ask about a phone's
    neighbours and, with `places`, about its place in the word. With `ends`, the first question is
    always whether it ends the word.
    """
    seen, statistics = _unit_statistics(values, units)
    left, phone, right, place, position = np.unravel_index(seen, unit_shape(phones))
    roots, sides = phone * POSITIONS + position, (left, right, place)
    floor = VARIANCE_FLOOR * _variances(statistics.sum(axis=0)) + 1e-8
    sets = _questions(sums_by_label(statistics, roots, phones * POSITIONS), floor)
    questions = [sets, sets, PLACE_QUESTIONS][: 2 + places]
    asked = [(side, mask) for side, masks in enumerate(questions) for mask in masks]
    done: list[_Leaf] = []
    queue: list[tuple[float, int, _Leaf, int]] = []

    def consider(leaf: _Leaf) -> None:
        leaf_stats = statistics[leaf.members]
        yes = np.concatenate(
            [
                masks @ sums_by_label(leaf_stats, side[leaf.members], masks.shape[1])
                for masks, side in zip(questions, sides, strict=False)
            ]
        )
        no = leaf_stats.sum(axis=0) - yes
        gains = _cost(leaf_stats.sum(axis=0), floor) - _cost(yes, floor) - _cost(no, floor)
        gains[np.minimum(yes[:, 0], no[:, 0]) < FRAMES_PER_LEAF] = 0
        if gains.max() <= 0 or leaf.root // POSITIONS in (SILENCE, UNKNOWN):
            done.append(leaf)
        else:
            heapq.heappush(queue, (-gains.max(), int(leaf.members[0]), leaf, int(gains.argmax())))

    def split(leaf: _Leaf, side: int, mask: Floats) -> None:
        for answer in (mask, 1 - mask):
            contexts = [*leaf.contexts]
            contexts[side] = contexts[side] * answer
            members = leaf.members[answer[sides[side][leaf.members]] > 0]
            consider(_Leaf(leaf.root, members, tuple(contexts)))

    for root in _roots(roots, phones):
        if ends and root.root // POSITIONS > UNKNOWN:
            split(root, len(sides) - 1, (np.arange(PLACES) & ENDS).astype(float))
        else:
            consider(root)
    while queue and len(done) + len(queue) < leaves:
        _, _, leaf, question = heapq.heappop(queue)
        split(leaf, *asked[question])
    return _tabulate(done + [leaf for _, _, leaf, _ in queue], phones)


def _roots(roots: Ints, phones: int) -> list[_Leaf]:
    """The unsplit tree of each position of each phone but silence."""
    anywhere = np.ones(phones), np.ones(phones), np.ones(PLACES)
    numbers = range((SILENCE + 1) * POSITIONS, phones * POSITIONS)
    return [_Leaf(root, np.flatnonzero(roots == root), anywhere) for root in numbers]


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
            pooled = clusters @ monophones[position::POSITIONS]
            pooled *= 1000 / np.maximum(
                pooled[:, :1], 1
            )  # rare phones weigh as much as common ones
            costs = _cost(pooled, floor)
            losses = _cost(pooled[:, None] + pooled, floor) - costs[:, None] - costs
            np.fill_diagonal(losses, np.inf)
            pair = list(divmod(int(losses.argmin()), len(clusters)))
            found.append(clusters[pair].sum(axis=0))
            clusters = np.vstack([np.delete(clusters, pair, axis=0), found[-1]])
    return np.unique(found, axis=0)


def _tabulate(leaves: list[_Leaf], phones: int) -> Tying:
    table = np.full(unit_shape(phones), SILENT, np.int16)
    for number, leaf in enumerate(sorted(leaves, key=lambda leaf: leaf.root), start=SILENT + 1):
        phone, position = divmod(leaf.root, POSITIONS)
        table[:, phone, ..., position][np.ix_(*(mask > 0 for mask in leaf.contexts))] = number
    contexts = (0, 2, 3)
    return Tying(table, np.stack([table.min(contexts), table.max(contexts) + 1], axis=-1))
