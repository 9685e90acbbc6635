"""The phone graph: an arc for each phone that may span a stretch of the input.

A stretch is matched in two ways. Its *whole* cost is the DTW distance to entire templates of the
phone. Its *spliced* cost lets every input frame take its own nearest template frames, from the
three classes of the phone in its context. An arc costs a mixture of the two. Contexts are known
only to the search, so each arc has a bound: its cost in its best context.
"""

from typing import NamedTuple

import numpy as np

from tbsr.acoustic.tree import Tying
from tbsr.decode.matching.dtw import Warping
from tbsr.decode.matching.stretches import (
    Stretches,
    every_stretch,
    guided_stretches,
    spliced_bounds,
    within_beam,
)
from tbsr.decode.matching.timefilter import Selection
from tbsr.decode.matching.winners import match
from tbsr.metric.loss import soft_minimum
from tbsr.runtime.arrays import Bools, Floats, Ints, offsets_of
from tbsr.settings.sections import GraphSettings, MetricSettings
from tbsr.templates.database import Templates
from tbsr.templates.index import Index, Queries


class PhoneGraph(NamedTuple):
    """Nodes are the T + 1 frame boundaries. Costs are above the floor of each frame."""

    offsets: Ints  # as in Stretches
    durations: Ints
    bounds: Floats  # (arcs,)
    winner_offsets: Ints  # (arcs + 1,) each arc's winners, best first; a bridge has none
    winners: Ints  # templates
    costs: Floats  # each winner's whole cost, less what its arc gains by the soft minimum

    @property
    def stretches(self) -> Stretches:
        return Stretches(self.offsets, self.durations)


def build_graph(
    queries: Queries,
    selection: Selection,
    templates: Templates,
    index: Index,
    tying: Tying,
    warping: Warping,
    metric: MetricSettings,
    settings: GraphSettings,
) -> PhoneGraph:
    """The arcs of the selection's guide. Without one: those within the beam, before DTW and after.

    A guide's arcs are never pruned, since the scorer may yet favour any of them.
    """
    shape, guided = (len(selection.floors), tying.phones), len(selection.guide) > 0
    arcs = guided_stretches(selection.guide, *shape) if guided else every_stretch(*shape)

    def near(costs: Floats) -> Bools:
        if guided:
            return np.ones(len(costs), bool)
        return within_beam(arcs, costs, tying.phones, settings.beam)

    spliced = spliced_bounds(arcs, selection.class_costs, tying)
    kept = near(spliced)
    arcs, spliced = arcs.only(kept), spliced[kept]

    bridges = spliced + np.float32(metric.bridge) * arcs.durations
    limits = settings.slack, settings.winners
    costs, winners = match(queries, selection, templates, index, warping, arcs, bridges, *limits)
    matched, whole = winners[:, 0] >= 0, bridges.copy()
    whole[matched] = soft_minimum(costs[matched], metric.temperature)[0]
    bounds = metric.splice_weight * spliced + (1 - metric.splice_weight) * whole
    kept = near(bounds)

    costs, winners, whole = costs[kept], winners[kept], whole[kept]
    won = winners >= 0
    return PhoneGraph(
        *arcs.only(kept),
        bounds=bounds[kept],
        winner_offsets=offsets_of(won.sum(axis=1)).astype(np.int32),
        winners=winners[won],
        costs=(costs - (costs[:, 0] - whole)[:, None])[won],
    )
