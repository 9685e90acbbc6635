"""A phone graph as a file for other programs."""

import json
from pathlib import Path

import networkx as nx

from tbsr.errors import FileError
from tbsr.frontend.frames import FRAMES_PER_SECOND
from tbsr.runtime.outputs import check_output, save_output

GRAPH_SUFFIXES = (".graphml", ".gexf", ".json")
XML_HEAD = '<?xml version="1.0" encoding="utf-8"?>\n<!-- a phone graph from tbsr -->\n'
JSON_HEAD = '{"generator": "tbsr",\n '


def check_graph_path(path: Path) -> None:
    """Refuse a name of no known format, or a file that is the user's."""
    if path.suffix.lower() not in GRAPH_SUFFIXES:
        endings = f"{', '.join(GRAPH_SUFFIXES[:-1])} or {GRAPH_SUFFIXES[-1]}"
        raise FileError(path, None, f"a graph's name must end in {endings}")
    check_output(path)


def write_graph(graph: nx.MultiDiGraph, path: Path) -> None:
    """Write the graph in the format that the path's suffix names."""
    check_graph_path(path)
    plain, suffix = _plain(graph), path.suffix.lower()
    if suffix == ".json":
        text = JSON_HEAD + json.dumps(nx.node_link_data(plain)).removeprefix("{")
    else:
        generate = nx.generate_gexf if suffix == ".gexf" else nx.generate_graphml
        text = XML_HEAD + "\n".join(generate(plain))
    save_output(path, f"{text}\n".encode())


def _plain(graph: nx.MultiDiGraph) -> nx.MultiDiGraph:
    """The graph as all formats can hold it: no lists, and an id of its own for each edge."""
    plain = nx.MultiDiGraph()
    plain.add_nodes_from((node, {"time": node / FRAMES_PER_SECOND}) for node in sorted(graph))
    for number, (start, end, phone, arc) in enumerate(graph.edges(keys=True, data=True)):
        templates = " ".join(map(str, arc["templates"]))
        plain.add_edge(start, end, number, phone=phone, weight=arc["weight"], templates=templates)
    return plain
