"""The three steps of recognition, for one piece of speech at a time.

The pipeline's stages call them one by one and keep what each gives; `decode` chains them.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tbsr.align.tree import Tying
from tbsr.arrays import Floats, Ints
from tbsr.decode.crossings import Evidence
from tbsr.decode.dtw import Warping, warping_of
from tbsr.decode.hits import centroid_distances, unguided_gate
from tbsr.decode.lattice import Lattice, Weights
from tbsr.decode.phonegraph import PhoneGraph, build_graph
from tbsr.decode.search import search
from tbsr.decode.timefilter import Selection, select
from tbsr.lang.prefix_tree import Language
from tbsr.settings import Settings
from tbsr.templates.database import Templates
from tbsr.templates.index import Index, Queries, make_queries


@dataclass(frozen=True)
class Decoder:
    """Templates under a metric. It never changes, so threads can share it."""

    templates: Templates
    index: Index
    tying: Tying
    settings: Settings

    def queries(self, frames: Floats) -> Queries:
        return make_queries(self.index, frames)

    def select(self, queries: Queries) -> Selection:
        settings = self.settings.select
        centroids = centroid_distances(self.index, queries)
        gate = unguided_gate(centroids, settings.classes)
        return select(queries, centroids, gate, self.templates, self.index, self.warping, settings)

    def graph(self, queries: Queries, selection: Selection) -> PhoneGraph:
        database = self.templates, self.index, self.tying
        metric, settings = self.settings.metric, self.settings.graph
        return build_graph(queries, selection, *database, self.warping, metric, settings)

    def search(
        self, selection: Selection, graph: PhoneGraph, language: Language, weights: Weights
    ) -> Lattice:
        metric = self.settings.metric
        evidence = Evidence(
            graph,
            selection.class_costs,
            self.tying.table,
            self.contexts,
            metric.splice_weight,
            metric.context_penalty,
            metric.bridge,
        )
        return search(evidence, language.tree, language.ngrams, weights, self.settings.search)

    def decode(self, frames: Floats, language: Language, weights: Weights) -> Lattice:
        queries = self.queries(frames)
        selection = self.select(queries)
        return self.search(selection, self.graph(queries, selection), language, weights)

    @cached_property
    def warping(self) -> Warping:
        return warping_of(self.settings.metric, self.templates.frames.shape[1])

    @cached_property
    def contexts(self) -> Ints:
        """(templates, 2): the first and last class of each template."""
        offsets = self.templates.offsets
        return self.templates.classes[np.column_stack([offsets[:-1], offsets[1:] - 1])]
