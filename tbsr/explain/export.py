"""A phone graph as a file for other programs."""

import json
from pathlib import Path

import networkx as nx

from tbsr.corpus.output import write_file
from tbsr.errors import FileError
from tbsr.features.frames import FRAMES_PER_SECOND

SUFFIXES = (".graphml", ".gexf", ".json")
#: Our files begin with one of these. A program that saves a graph again writes neither.
XML_HEAD = '<?xml version="1.0" encoding="utf-8"?>\n<!-- a phone graph from tbsr -->\n'
JSON_HEAD = '{"generator": "tbsr",\n '


def check_graph_path(path: Path) -> None:
    """Refuse a name of no known format, or a file that is not one of our graphs."""
    if path.suffix.lower() not in SUFFIXES:
        endings = f"{', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]}"
        raise FileError(path, None, f"a graph's name must end in {endings}")
    if path.exists() and not _is_ours(path):
        raise FileError(path, None, "tbsr did not write this; move it, or choose another name")


def write_graph(graph: nx.MultiDiGraph, path: Path) -> None:
    """Write the graph in the format that the path's suffix names."""
    check_graph_path(path)
    plain, suffix = _plain(graph), path.suffix.lower()
    if suffix == ".json":
        text = JSON_HEAD + json.dumps(nx.node_link_data(plain)).removeprefix("{")
    else:
        generate = nx.generate_gexf if suffix == ".gexf" else nx.generate_graphml
        text = XML_HEAD + "\n".join(generate(plain))
    write_file(path, f"{text}\n".encode())


def _plain(graph: nx.MultiDiGraph) -> nx.MultiDiGraph:
    """The graph as all formats can hold it: no lists, and an id of its own for each edge."""
    plain = nx.MultiDiGraph()
    plain.add_nodes_from((node, {"time": node / FRAMES_PER_SECOND}) for node in sorted(graph))
    for number, (start, end, phone, arc) in enumerate(graph.edges(keys=True, data=True)):
        templates = " ".join(map(str, arc["templates"]))
        plain.add_edge(start, end, number, phone=phone, weight=arc["weight"], templates=templates)
    return plain


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(XML_HEAD)).startswith((XML_HEAD.encode(), JSON_HEAD.encode()))
