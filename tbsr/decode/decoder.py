"""The one path from segments of features to lattices.

`Decoder.adapt` takes a set of segments to the decoder's space, and `Decoder.decode` recognises
each. The pipeline's stages take the steps of `decode` one by one, and keep what each gives.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tbsr.acoustic.adaptation import LdaFmllr
from tbsr.acoustic.hmm import GmmHmm
from tbsr.acoustic.scorer import Scorer
from tbsr.acoustic.tree import POSITIONS, Tying
from tbsr.decode.firstpass.recognition import best_states, recognise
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
from tbsr.frontend.projection import Projection
from tbsr.frontend.segments import Segments
from tbsr.lang.language import Language
from tbsr.runtime.arrays import HUGE, Floats, Ints
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import Settings
from tbsr.templates.database import Templates
from tbsr.templates.index import Index, Queries, make_queries

#: The search's own beam and tokens. A guided graph is so small that it needs hardly any pruning.
GUIDED_PRUNING, UNGUIDED_PRUNING = (800.0, 2500), (520.0, 260)
#: For fMLLR, which needs the phones roughly right, and no more.
ADAPTATION_BEAMS = Beams(search=290.0, lattice=0.0, tokens=40)
ADAPTATION_WEIGHTS = Weights(lm_weight=24.0, word_penalty=10.0, hmm_weight=1.0)


class FirstPass(NamedTuple):
    """What the scorer made of a segment. It is the same under any metric."""

    costs: Ints  # as Selection.scorer_costs
    guide: Ints  # as Selection.guide
    runs: Runs | None  # of the tied states on its lattice, if it guides


@dataclass(frozen=True)
class Decoder:
    """A scorer, templates under a metric, and a language. It never changes, so threads share it."""

    lda_fmllr: LdaFmllr
    scorer: Scorer
    tying: Tying
    reduction: Projection  # from the scorer's space to the templates'
    templates: Templates
    index: Index
    language: Language
    settings: Settings
    adaptation_weights: Weights = ADAPTATION_WEIGHTS

    def adapt(self, segments: Segments, speakers: Sequence[str], workers: Workers) -> Segments:
        """The frames that the other methods take. `speakers` has each utterance's."""
        search = self.tying, self.language, self.adaptation_weights, ADAPTATION_BEAMS

        def label(hmm: GmmHmm, _: int, frames: Floats) -> Ints:
            return best_states(hmm.state_costs(frames), *search)

        return self.lda_fmllr.apply(segments, speakers, workers, label)

    def decode(self, frames: Floats, weights: Weights, first: FirstPass | None = None) -> Lattice:
        """The first pass may be at hand already."""
        return self.search(self.evidence(*self.match(frames, first)), weights)[0]

    def match(self, frames: Floats, first: FirstPass | None = None) -> tuple[Selection, PhoneGraph]:
        queries = self.queries(frames)
        selection = self.select(queries, first or self.first_pass(frames))
        return selection, self.graph(queries, selection)

    def queries(self, frames: Floats) -> Queries:
        return make_queries(self.index, self.reduction.apply(frames))

    def first_pass(self, frames: Floats) -> FirstPass:
        settings, has_say = self.settings.select, self.settings.search.hmm_weight != 0
        nothing = np.empty((0, len(frames)), np.uint8)
        if settings.guide == "none":
            costs = self.scorer.state_costs(frames) if has_say else nothing
            return FirstPass(costs, np.empty((0, 3), np.int32), None)
        costs = self.scorer.state_costs(frames)
        _, phones, runs = recognise(costs, self.tying, self.language, *self.first_pass_search)
        guide = np.column_stack(
            [phones.starts, self.tying.phones_of(phones.triphones), phones.ends]
        )
        return FirstPass(costs if has_say else nothing, guide, runs)

    def select(self, queries: Queries, first: FirstPass) -> Selection:
        settings, centroids = self.settings.select, centroid_distances(self.index, queries)
        if first.runs:
            gate = guided_gate(first.runs, centroids.shape)
        else:
            gate = unguided_gate(centroids, settings.classes, settings.stride)
        database = self.templates, self.index, self.warping
        return select(queries, centroids, gate, first.guide, first.costs, *database, settings)

    def graph(self, queries: Queries, selection: Selection) -> PhoneGraph:
        database = self.templates, self.index, self.tying
        metric, settings = self.settings.metric, self.settings.graph
        return build_graph(queries, selection, *database, self.warping, metric, settings)

    def evidence(self, selection: Selection, graph: PhoneGraph) -> Evidence:
        metric, silent = self.settings.metric, self.settings.search.hmm_weight == 0
        return Evidence(
            graph,
            selection.class_costs,
            selection.scorer_costs[: 0 if silent else None],
            self.tying.table.reshape(-1, POSITIONS),
            self.contexts,
            metric.splice_weight,
            metric.context_penalty,
            metric.bridge,
        )

    def search(self, evidence: Evidence, weights: Weights) -> tuple[Lattice, Phones]:
        tying, network = self.tying, self.language.network
        settings, guided = self.settings.search, self.settings.select.guide == "lattice"
        beam, tokens = GUIDED_PRUNING if guided else UNGUIDED_PRUNING
        beams = Beams(settings.beam or beam, settings.lattice_beam, settings.tokens or tokens)
        boundary_beam = float(HUGE) if guided else settings.boundary_beam
        return search(evidence, tying, network, weights, beams, boundary_beam)

    @property
    def first_pass_search(self) -> tuple[Weights, Beams]:
        settings = self.settings.select
        weights = Weights(settings.lm_weight, settings.word_penalty, 1.0)
        return weights, Beams(settings.beam, settings.lattice_beam, settings.tokens)

    @cached_property
    def warping(self) -> Warping:
        return warping_of(self.settings.metric, self.templates.frames.shape[1])

    @cached_property
    def contexts(self) -> Ints:
        return self.templates.outer_classes()
