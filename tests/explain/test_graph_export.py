"""The phone graph's files, read back."""

import json

import networkx as nx
import pytest

from tbsr.errors import FileError
from tbsr.explain.export import write_graph

READERS = {
    "graphml": nx.read_graphml,
    "gexf": nx.read_gexf,
    "json": lambda path: nx.node_link_graph(json.loads(path.read_text())),
}
ARCS = [(0, 5, "ʃ", 1.5, [7, 3]), (0, 5, "<&>", 2.5, []), (5, 12, "ʃ", -4.0, [9])]


@pytest.fixture
def graph():
    built = nx.MultiDiGraph()
    for start, end, phone, weight, templates in ARCS:
        built.add_edge(start, end, phone, weight=weight, templates=templates)
    return built


@pytest.mark.parametrize("suffix", READERS)
def test_a_graph_reads_back_and_replaces_only_our_own(tmp_path, graph, suffix):
    path = tmp_path / f"graph.{suffix}"
    write_graph(nx.MultiDiGraph(), path)
    assert not READERS[suffix](path)
    write_graph(graph, path)
    back = READERS[suffix](path)
    assert [
        (int(start), int(end), arc["phone"], arc["weight"], [*map(int, arc["templates"].split())])
        for start, end, arc in back.edges(data=True)
    ] == ARCS
    assert [time for _, time in back.nodes(data="time")] == [0, 0.05, 0.12]

    nx.write_graphml(nx.path_graph(3), path)
    theirs = path.read_bytes()
    with pytest.raises(FileError, match="has been changed"):
        write_graph(graph, path)
    assert path.read_bytes() == theirs
