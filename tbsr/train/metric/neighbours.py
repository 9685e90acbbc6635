"""For training templates, the nearest templates of their own class and of its rivals."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.decode.matching.dtw import Warping, warping_of, warping_path
from tbsr.decode.matching.hits import centroid_distances, find_hits, unguided_gate
from tbsr.decode.matching.timefilter import vote, within_quota
from tbsr.lang.lexicon import SILENCE
from tbsr.runtime.arrays import HUGE, Bools, Floats, Ints, kernel, offsets_of
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import MetricSettings
from tbsr.templates.bank import Bank
from tbsr.templates.database import Templates
from tbsr.templates.index import Index, Queries, build_index, make_queries

#: The time filter's settings, and how many of its candidates are warped for each neighbour kept.
OPEN_CLASSES = 16
HITS = 16
CANDIDATES = 4
#: A candidate's votes shrink by this for each end in the wrong context.
MISMATCH_DISCOUNT = 0.6
SHARD = 400  # queries


class Neighbours(NamedTuple):
    """Queries, each with K neighbours on each side (correct, rival), and the warping paths."""

    frames: Floats  # (query frames, D)
    offsets: Ints  # (queries + 1,)
    paths: Ints  # (query frames, 2, K) the target that each frame meets
    gammas: Floats  # (query frames, 2, K) the weight of that step; 0 for a missing neighbour
    penalties: Floats  # (queries, 2, K) those of the whole path; HUGE for a missing neighbour
    targets: Floats  # (frames, D) both folds' banks
    classes: Ints  # (frames,) the local class of each target


def find_neighbours(
    templates: Templates,
    queries: Sequence[Bools],
    banks: Sequence[Bank],
    tying: Tying,
    matrices: Floats,
    settings: MetricSettings,
    workers: Workers,
) -> Neighbours:
    """Neighbours under `matrices` for a sample of each fold's queries, from that fold's bank."""
    targets, classes, found, first = [], [], [], 0
    for fold_queries, bank in zip(queries, banks, strict=True):
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(fold_queries))
        sample = np.sort(shuffled[: settings.queries // len(banks)])
        find = partial(_find, templates, build_index(templates, bank, matrices), tying, settings)
        groups = np.array_split(sample, len(sample) // SHARD + 1)
        for kept, paths, *rest in workers.map(find, groups, "neighbours"):
            found.append((kept, paths + first, *rest))
        first += len(bank.frames)
        targets.append(bank.frames)
        classes.append(templates.classes[bank.sources])
    kept, paths, gammas, penalties = map(np.concatenate, zip(*found, strict=True))
    frames, offsets = templates.frames[templates.rows(kept)], offsets_of(templates.lengths[kept])
    return Neighbours(
        frames, offsets, paths, gammas, penalties, np.concatenate(targets), np.concatenate(classes)
    )


def _find(
    templates: Templates, index: Index, tying: Tying, settings: MetricSettings, chosen: Ints
) -> tuple[Ints, Ints, Floats, Floats]:
    """The queries that have a neighbour on both sides, and their paths, gammas and penalties.

    Laid end to end, the queries pass through the time filter like an utterance.
    """
    rows, lengths = templates.rows(chosen), templates.lengths[chosen]
    queries, offsets = make_queries(index, templates.frames[rows]), offsets_of(lengths)
    gate = unguided_gate(centroid_distances(index, queries), OPEN_CLASSES)
    gate[templates.classes[rows], np.arange(len(rows))] = True
    found, middles, votes = vote(find_hits(queries, gate, index, HITS), templates, len(rows))
    owners = np.searchsorted(offsets[1:-1], middles, side="right")
    sides, mismatches = _relate(templates, tying, chosen[owners], found)

    order = np.argsort(-votes * MISMATCH_DISCOUNT**mismatches)
    quota = CANDIDATES * settings.neighbours
    order = order[within_quota(owners[order], sides[order], 2 * quota, quota)]
    candidates = np.unique(
        np.column_stack([a[order] for a in (owners, sides, found, mismatches)]), axis=0
    )
    warping = warping_of(settings, templates.frames.shape[1])
    form = warping, settings.context_penalty, settings.neighbours
    paths, gammas, penalties = _nearest(queries, offsets, candidates, templates, index, *form)
    usable = (penalties.min(axis=2) < HUGE).all(axis=1)
    frames = np.repeat(usable, lengths)
    return chosen[usable], paths[frames], gammas[frames], penalties[usable]


def _relate(templates: Templates, tying: Tying, queries: Ints, found: Ints) -> tuple[Ints, Ints]:
    """Which side each found template is on for its query, and how many of its ends mismatch.

    An end mismatches, as in the search, if the template's phone between the query's neighbours
    would have another class there.
    """
    (left, phone, right, place), other = templates.triphones[queries].T, templates.phones[found]
    rivals = (phone != other) | (templates.genders[queries] != templates.genders[found])
    wanted = tying.table[left, other, right, place, :: POSITIONS - 1]
    mismatches = (wanted != templates.outer_classes()[found]).sum(axis=1) * (other != SILENCE)
    return rivals.astype(np.int16), mismatches


@kernel
def _nearest(
    queries: Queries,
    offsets: Ints,
    candidates: Ints,
    templates: Templates,
    index: Index,
    warping: Warping,
    context_penalty: float,
    count: int,
) -> tuple[Ints, Floats, Floats]:
    """Warp each candidate (query, side, template, mismatches); keep the `count` nearest a side."""
    paths = np.zeros((offsets[-1], 2, count), np.int32)
    gammas = np.zeros(paths.shape, np.float32)
    costs = np.full((len(offsets) - 1, 2, count), HUGE)
    penalties = np.full(costs.shape, HUGE)
    for row in range(len(candidates)):
        query, side, template = candidates[row, 0], candidates[row, 1], candidates[row, 2]
        start, frames = offsets[query], offsets[query + 1] - offsets[query]
        first = templates.offsets[template]
        cost, path = warping_path(queries, templates, index, template, start, frames, warping)
        worst = costs[query, side].argmax()
        penalty = context_penalty * candidates[row, 3]
        if cost + penalty < costs[query, side, worst]:
            costs[query, side, worst] = cost + penalty
            penalties[query, side, worst] = penalty
            previous = -1
            for t, position in enumerate(path):
                paths[start + t, side, worst] = index.rows[first + position]
                gammas[start + t, side, worst] = warping.gammas[position - previous]
                penalties[query, side, worst] += warping.penalties[position - previous]
                previous = position
    return paths, gammas, penalties
