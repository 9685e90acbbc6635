"""A phone graph as a networkx graph, for people to look into."""

from collections.abc import Iterable, Sequence

import networkx as nx
import numpy as np

from tbsr.decode.matching.phonegraph import PhoneGraph


def to_networkx(segments: Iterable[PhoneGraph], phones: Sequence[str]) -> nx.MultiDiGraph:
    """The graphs of an utterance's segments, end to end.

    Nodes are frame boundaries. An edge's key is its phone, its `weight` is its cost in the best
    context, and its `templates` are those that won it, best first; a bridge has none.
    """
    result, origin = nx.MultiDiGraph(), 0
    for graph in segments:
        runs = np.repeat(np.arange(len(graph.offsets) - 1), np.diff(graph.offsets))
        winners = np.split(graph.winners, graph.winner_offsets[1:-1])
        arcs = zip(
            runs.tolist(), graph.durations.tolist(), graph.bounds.tolist(), winners, strict=True
        )
        for run, duration, cost, templates in arcs:
            start, phone = divmod(run + origin * len(phones), len(phones))
            result.add_edge(
                start, start + duration, phones[phone], weight=cost, templates=templates.tolist()
            )
        origin += (len(graph.offsets) - 1) // len(phones)
    return result
