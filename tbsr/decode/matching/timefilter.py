"""The time filter: which templates may match which stretch of the input.

A gate opens some classes at each frame. In each open class the nearest template frames are
hits, and hits on one diagonal vote for an activation of their template.
"""

from typing import NamedTuple

import numpy as np

from tbsr.decode.matching.classcosts import class_costs
from tbsr.decode.matching.dtw import Warping
from tbsr.decode.matching.hits import Hits, find_hits
from tbsr.runtime.arrays import HUGE, Bools, Floats, Ints, group_by, kernel
from tbsr.settings.sections import SelectSettings
from tbsr.templates.database import Templates
from tbsr.templates.index import Index, Queries

#: Hits this many frames off an activation's diagonal still vote for it.
DIAGONAL_TOLERANCE = 4
#: Activations compete with those whose middle lies in the same slot of this many frames.
SLOT = 4
#: A hit votes with how far it is below a ceiling, which is this far above its frame's best hit.
CEILING = 30.0
#: Votes are divided by a template's length plus this, or short ones would win by chance.
LENGTH_OFFSET = 4
#: Activations a frame. A guide leaves few phones, and more of their templates only add noise.
GUIDED, UNGUIDED = 24, 64


class Selection(NamedTuple):
    """What the time filter found in one utterance."""

    templates: Ints  # (activations,)
    middles: Ints  # (activations,) the input frame at the middle of each template
    floors: Floats  # (T,) the cost of the best class
    class_costs: Ints  # (classes, T) above the floor, in units of COST_STEP
    guide: Ints  # (phones, 3) the start, phone and end of each on the first pass's lattice, if any
    scorer_costs: Ints  # as class_costs, by the scorer; of no classes if it has no say


def select(
    queries: Queries,
    centroids: Floats,
    gate: Bools,
    guide: Ints,
    scorer_costs: Ints,
    templates: Templates,
    index: Index,
    warping: Warping,
    settings: SelectSettings,
) -> Selection:
    """Run the filter behind any gate that opens some class."""
    hits = find_hits(queries, gate, index, settings.hits)
    found, middles, votes = vote(hits, templates, gate.shape[1])
    # Positive floats rank like their first 16 bits, which numpy sorts in linear time.
    order = np.argsort(~(votes.view(np.uint32) >> 16).astype(np.uint16), kind="stable")
    room = (settings.activations or (GUIDED if len(guide) else UNGUIDED)) * SLOT
    slots = np.clip(middles[order], 0, gate.shape[1]) // SLOT
    phones = templates.phones[found[order]]
    kept = order[within_quota(slots, phones, room, max(1, round(settings.quota * room)))]
    kept.sort()  # back into order of time, in which DTW finds its input in the cache
    costs = class_costs(hits, centroids, index, warping)
    return Selection(found[kept], middles[kept], *costs, guide, scorer_costs)


def vote(hits: Hits, templates: Templates, frames: int) -> tuple[Ints, Ints, Floats]:
    """Candidate activations: their templates, middles, and votes."""
    order, _ = group_by(hits.times, frames)
    found, middles, votes = _vote(hits, order, frames, len(templates.triphones))
    votes /= templates.lengths[found] + LENGTH_OFFSET
    return found, middles, votes


@kernel
def _vote(hits: Hits, order: Ints, frames: int, templates: int) -> tuple[Ints, Ints, Floats]:
    """In order of time, each hit adds how far it is below its frame's ceiling to an activation."""
    ceilings = np.full(frames, HUGE)
    for pair, t in enumerate(hits.times):
        best = HUGE
        for k in range(hits.distances.shape[1]):
            best = min(best, hits.distances[pair, k])
        ceilings[t] = min(ceilings[t], best + np.float32(CEILING))
    latest = np.full(templates, -1, np.int32)  # each template's newest activation
    size = hits.owners.size
    found, middles = np.empty(size, np.int32), np.empty(size, np.int32)
    votes = np.empty(size, np.float32)
    count = 0
    for pair in order:
        t = hits.times[pair]
        for k in range(hits.owners.shape[1]):
            weight = ceilings[t] - hits.distances[pair, k]
            if weight > 0:
                template, middle = hits.owners[pair, k], t + hits.leads[pair, k]
                activation = latest[template]
                if activation >= 0 and abs(middles[activation] - middle) <= DIAGONAL_TOLERANCE:
                    votes[activation] += weight
                else:
                    found[count], middles[count], votes[count] = template, middle, weight
                    latest[template] = count
                    count += 1
    return found[:count], middles[:count], votes[:count]


@kernel
def within_quota(slots: Ints, groups: Ints, room: int, quota: int) -> Bools:
    """First come, first served: at most `room` in each slot, and `quota` of one group there."""
    kept = np.zeros(len(slots), np.bool_)
    if len(slots):
        totals = np.zeros(slots.max() + 1, np.int32)
        counts = np.zeros((len(totals), groups.max() + 1), np.int32)
        for i in range(len(slots)):
            if totals[slots[i]] < room and counts[slots[i], groups[i]] < quota:
                totals[slots[i]] += 1
                counts[slots[i], groups[i]] += 1
                kept[i] = True
    return kept
