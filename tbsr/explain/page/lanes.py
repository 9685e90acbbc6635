"""Laying out the phone graph's arcs in lanes."""

from collections.abc import Iterable

from tbsr.explain.analysis import Arc


def pack(arcs: Iterable[Arc]) -> list[list[Arc]]:
    """The cheapest arcs go first, each into the highest lane that has room for it."""
    lanes: list[list[Arc]] = []
    for arc in sorted(arcs, key=lambda arc: arc.excess):
        for lane in lanes:
            if all(placed.end <= arc.start or arc.end <= placed.start for placed in lane):
                lane.append(arc)
                break
        else:
            lanes.append([arc])
    return lanes
