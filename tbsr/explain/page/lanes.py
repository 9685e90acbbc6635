"""Laying out the phone graph's arcs in lanes."""

from collections.abc import Iterable

from tbsr.explain.analysis import Arc


def pack(arcs: Iterable[Arc]) -> list[list[Arc]]:
    """The cheapest arcs go first, each into the highest lane that has room for it."""
    lanes: list[list[Arc]] = []
    for arc in sorted(arcs, key=lambda own: own.excess):
        for lane in lanes:
            if all(own.end <= arc.start or arc.end <= own.start for own in lane):
                lane.append(arc)
                break
        else:
            lanes.append([arc])
    return lanes
