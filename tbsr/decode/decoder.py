"""The three steps of recognition, for one segment of speech at a time.

The pipeline's stages call them one by one and keep what each gives; `decode` chains them. Each
takes frames in the HMM's space, already adapted.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.hmm import GmmHmm
from tbsr.acoustic.tree import POSITIONS
from tbsr.decode.firstpass.statepaths import Runs
from tbsr.decode.lattices.lattice import Lattice, Weights
from tbsr.decode.matching.dtw import Warping, warping_of
from tbsr.decode.matching.hits import centroid_distances, guided_gate, unguided_gate
from tbsr.decode.matching.phonegraph import PhoneGraph, build_graph
from tbsr.decode.matching.timefilter import Selection, select
from tbsr.decode.search.crossings import Evidence
from tbsr.decode.search.graph_search import search
from tbsr.decode.tokenpassing.tokens import Beams
from tbsr.decode.tokenpassing.traceback import Phones
from tbsr.frontend.lda import Projection
from tbsr.lang.language import Language
from tbsr.runtime.arrays import HUGE, Floats, Ints
from tbsr.settings.sections import Settings
from tbsr.templates.database import Templates
from tbsr.templates.index import Index, Queries, make_queries

#: The search's own beam and tokens. A guided graph is so small that it needs hardly any pruning.
GUIDED_PRUNING, UNGUIDED_PRUNING = (800.0, 2500), (520.0, 260)


class Guide(NamedTuple):
    """What is on the lattice of the HMM pass."""

    phones: Ints  # as in Selection.guide
    runs: Runs


@dataclass(frozen=True)
class Decoder:
    """An HMM, templates under a metric, and a language. It never changes, so threads share it."""

    hmm: GmmHmm
    reduction: Projection  # from the HMM's space to the templates'
    templates: Templates
    index: Index
    language: Language
    settings: Settings

    def queries(self, frames: Floats) -> Queries:
        return make_queries(self.index, self.reduction.apply(frames))

    def hmm_costs(self, frames: Floats) -> Ints:
        """(classes, T), or of no classes if the HMM has no part in decoding."""
        if self.settings.select.guide == "none" and self.settings.search.hmm_weight == 0:
            return np.empty((0, len(frames)), np.uint8)
        return self.hmm.class_costs(frames)

    def guide(self, hmm_costs: Ints) -> Guide | None:
        settings = self.settings.select
        if settings.guide == "none":
            return None
        weights = Weights(settings.lm_weight, settings.word_penalty, 1.0)
        beams = Beams(settings.beam, settings.lattice_beam, settings.tokens)
        _, phones, runs = self.hmm.listen(hmm_costs, self.language, weights, beams)
        names = self.hmm.tying.phones_of(phones.triphones)
        return Guide(np.column_stack([phones.starts, names, phones.ends]), runs)

    def select(self, queries: Queries, guide: Guide | None) -> Selection:
        settings, centroids = self.settings.select, centroid_distances(self.index, queries)
        if guide:
            phones, gate = guide.phones, guided_gate(guide.runs, centroids.shape)
        else:
            phones = np.empty((0, 3), np.int32)
            gate = unguided_gate(centroids, settings.classes, settings.stride)
        database = self.templates, self.index, self.warping
        return select(queries, centroids, gate, phones, *database, settings)

    def graph(self, queries: Queries, selection: Selection) -> PhoneGraph:
        database = self.templates, self.index, self.hmm.tying
        metric, settings = self.settings.metric, self.settings.graph
        return build_graph(queries, selection, *database, self.warping, metric, settings)

    def evidence(self, hmm_costs: Ints, selection: Selection, graph: PhoneGraph) -> Evidence:
        metric, silent = self.settings.metric, self.settings.search.hmm_weight == 0
        return Evidence(
            graph,
            selection.class_costs,
            hmm_costs[:0] if silent else hmm_costs,
            self.hmm.tying.table.reshape(-1, POSITIONS),
            self.contexts,
            metric.splice_weight,
            metric.context_penalty,
            metric.bridge,
        )

    def search(self, evidence: Evidence, weights: Weights) -> tuple[Lattice, Phones]:
        tying, network = self.hmm.tying, self.language.network
        own, guided = self.settings.search, self.settings.select.guide == "lattice"
        beam, tokens = GUIDED_PRUNING if guided else UNGUIDED_PRUNING
        beams = Beams(own.beam or beam, own.lattice_beam, own.tokens or tokens)
        boundary_beam = float(HUGE) if guided else own.boundary_beam
        return search(evidence, tying, network, weights, beams, boundary_beam)

    def match(self, frames: Floats, guide: Guide | None = None) -> tuple[Selection, PhoneGraph]:
        """The guide may be at hand already."""
        if not guide and self.settings.select.guide == "lattice":
            guide = self.guide(self.hmm_costs(frames))
        queries = self.queries(frames)
        selection = self.select(queries, guide)
        return selection, self.graph(queries, selection)

    def decode(self, frames: Floats, weights: Weights) -> Lattice:
        costs = self.hmm_costs(frames)
        return self.search(self.evidence(costs, *self.match(frames, self.guide(costs))), weights)[0]

    @cached_property
    def warping(self) -> Warping:
        return warping_of(self.settings.metric, self.templates.frames.shape[1])

    @cached_property
    def contexts(self) -> Ints:
        return self.templates.outer_classes()
