"""For training templates, the nearest templates of their own class and of its rivals.

The speakers are dealt into two folds. Each fold's queries look in a bank made of the other fold
alone, so that not even sharpening can bring a speaker's own frames into their neighbours.
"""

from typing import NamedTuple

import numpy as np

from tbsr.arrays import HUGE, Bools, Floats, Ints, kernel, offsets_of
from tbsr.decode.dtw import PAD, Warping, local_distances, trace, warp
from tbsr.decode.timefilter import centroid_distances, find_hits, unguided_gate, vote, within_quota
from tbsr.knobs import K
from tbsr.parallel import Workers, shards
from tbsr.settings import MetricSettings
from tbsr.templates.bank import build_bank
from tbsr.templates.database import GENDERS, Templates
from tbsr.templates.index import Index, Queries, build_index, make_queries

#: The time filter's settings, and how many of its candidates are warped for each neighbour kept.
OPEN_CLASSES = 16
HITS = 16
CANDIDATES = 4


class Neighbours(NamedTuple):
    """Queries, each with K neighbours on each of two sides (own, rival) and the warping paths."""

    frames: Floats  # (query frames, D)
    offsets: Ints  # (queries + 1,)
    paths: Ints  # (query frames, 2, K) the target that each frame meets
    gammas: Floats  # (query frames, 2, K) the weight of that step; 0 for a missing neighbour
    penalties: Floats  # (queries, 2, K) those of the whole path; HUGE for a missing neighbour
    targets: Floats  # (frames, D) both folds' banks
    classes: Ints  # (frames,) the local class of each target


def speaker_folds(templates: Templates, chosen: Bools) -> Ints:
    """0 or 1 for each template, alternating within each gender.

    With one or two speakers, the folds take turns by utterance.
    """
    identities = templates.genders * (templates.speakers.max() + 1) + templates.speakers
    if len(np.unique(templates.speakers[chosen])) <= 2:
        identities = templates.utterances
    return np.searchsorted(np.unique(identities[chosen]), identities) % 2


def find_neighbours(
    templates: Templates,
    chosen: Bools,
    matrices: Floats,
    sharpen: int,
    warping: Warping,
    settings: MetricSettings,
    workers: Workers,
) -> Neighbours:
    """Neighbours under `matrices` for a sample of the chosen templates, from among them."""
    sample = np.sort(
        np.random.default_rng(0).permutation(np.flatnonzero(chosen))[: settings.queries]
    )
    folds = speaker_folds(templates, chosen)
    labels = templates.phones * len(GENDERS) + templates.genders * int(K.get("gender", 1))
    targets, classes, found = [], [], []
    for fold in (0, 1):
        bank = build_bank(templates, chosen & (folds != fold), len(matrices), sharpen, workers)
        index = build_index(templates, bank, matrices)
        first = sum(map(len, targets))
        targets.append(bank.frames)
        classes.append(templates.classes[bank.sources])
        queries = sample[folds[sample] == fold]

        def find(shard: range, queries: Ints = queries, index: Index = index) -> tuple[Ints, ...]:
            return _find(queries[shard], labels, templates, index, warping, settings.neighbours)

        for kept, paths, *rest in workers.map(find, shards(len(queries), 400), "neighbours"):
            found.append((kept, paths + first, *rest))
    kept, paths, gammas, penalties = map(np.concatenate, zip(*found, strict=True))
    frames, offsets = templates.frames[templates.rows(kept)], offsets_of(templates.lengths[kept])
    return Neighbours(
        frames, offsets, paths, gammas, penalties, np.concatenate(targets), np.concatenate(classes)
    )


def _find(
    chosen: Ints, labels: Ints, templates: Templates, index: Index, warping: Warping, count: int
) -> tuple[Ints, Ints, Floats, Floats]:
    """The queries that have a neighbour on both sides, and their paths, gammas and penalties.

    Laid end to end, the queries pass through the time filter like an utterance.
    """
    rows, lengths = templates.rows(chosen), templates.lengths[chosen]
    queries, offsets = make_queries(index, templates.frames[rows]), offsets_of(lengths)
    gate = unguided_gate(centroid_distances(index, queries), OPEN_CLASSES)
    gate[templates.classes[rows], np.arange(len(rows))] = True
    found, middles, votes = vote(find_hits(queries, gate, index, HITS), templates, len(rows))
    order = np.argsort(-votes)
    if K.get("samephone", 0):
        own = np.searchsorted(offsets[1:-1], middles[order], side="right")
        order = order[
            (labels[found[order]] == labels[chosen[own]])
            | (templates.phones[found[order]] != templates.phones[chosen[own]])
        ]
    found, owners = found[order], np.searchsorted(offsets[1:-1], middles[order], side="right")
    sides = (labels[found] != labels[chosen[owners]]).astype(np.int16)
    quota = CANDIDATES * count
    kept = within_quota(owners, sides, 2 * quota, quota)
    candidates = np.unique(np.column_stack([owners[kept], sides[kept], found[kept]]), axis=0)
    paths, gammas, penalties = _nearest(
        queries, offsets, candidates, templates, index, warping, count
    )
    usable = (penalties.min(axis=2) < HUGE).all(axis=1)
    frames = np.repeat(usable, lengths)
    return chosen[usable], paths[frames], gammas[frames], penalties[usable]


@kernel
def _nearest(
    queries: Queries,
    offsets: Ints,
    candidates: Ints,
    templates: Templates,
    index: Index,
    warping: Warping,
    count: int,
) -> tuple[Ints, Floats, Floats]:
    """Warp each candidate (query, side, template), and keep the `count` nearest on each side."""
    paths = np.zeros((offsets[-1], 2, count), np.int32)
    gammas = np.zeros(paths.shape, np.float32)
    costs = np.full((len(offsets) - 1, 2, count), HUGE)
    penalties = np.full(costs.shape, HUGE)
    for row in range(len(candidates)):
        query, side, template = candidates[row, 0], candidates[row, 1], candidates[row, 2]
        start, frames = offsets[query], offsets[query + 1] - offsets[query]
        first = templates.offsets[template]
        width = templates.offsets[template + 1] - first + PAD
        distances = np.empty((frames, width), np.float32)
        table = np.empty((frames + 1, width), np.float32)
        local_distances(queries, templates, index, template, start, warping, distances)
        warp(distances, warping, table)
        worst = costs[query, side].argmax()
        if table[-1, -1] < costs[query, side, worst]:
            costs[query, side, worst], penalties[query, side, worst] = table[-1, -1], 0
            previous = -1
            for t, position in enumerate(trace(distances, warping, table)):
                paths[start + t, side, worst] = index.rows[first + position]
                gammas[start + t, side, worst] = warping.gammas[position - previous]
                penalties[query, side, worst] += warping.penalties[position - previous]
                previous = position
    return paths, gammas, penalties
