"""How far each input frame is from the template frames of each class."""

import numpy as np

from tbsr.arrays import HUGE, Floats, Ints, kernel
from tbsr.decode.dtw import Warping, shape_distances
from tbsr.decode.hits import Hits
from tbsr.metric.loss import soft_minimum
from tbsr.templates.index import Index

#: Costs are stored as bytes, in multiples of this above the best class of their frame.
COST_STEP = np.float32(0.5)
TEMPERATURE = 4.0
#: A large class has near frames by chance, and pays this much for each nat of its size.
SIZE_PENALTY = 1.6


def open_class_costs(hits: Hits, index: Index) -> tuple[Floats, Floats]:
    """For each pair, a soft minimum over its hits, and each hit's share in that."""
    sizes = np.diff(index.offsets)
    costs, shares = soft_minimum(hits.distances, TEMPERATURE)
    costs += SIZE_PENALTY * np.log(sizes[hits.classes] / sizes.mean())
    return costs, shares


def class_costs(
    hits: Hits, centroids: Floats, index: Index, warping: Warping
) -> tuple[Floats, Ints]:
    """The cost of each frame's best class, (T,), and of every class above that, (classes, T).

    A closed class has no hits, and gets the cost of its Gaussian, shifted by what the hits gained
    over the Gaussians in that frame's open classes.
    """
    measured, _ = open_class_costs(hits, index)
    gains = measured - centroids[hits.classes, hits.times]
    costs = centroids + (np.bincount(hits.times, gains) / np.bincount(hits.times)).astype(
        np.float32
    )
    costs[hits.classes, hits.times] = measured
    return as_bytes(shape_distances(costs, warping.root_scale))


def as_bytes(costs: Floats) -> tuple[Floats, Ints]:
    """Each frame's least cost, and the steps above that. `costs`, (classes, T), is overwritten."""
    floors = costs.min(axis=0)
    costs -= floors
    costs /= COST_STEP
    return floors, costs.clip(0, 255, out=costs).round(out=costs).astype(np.uint8)


def best_in_any_context(costs: Ints, ranges: Ints) -> Ints:
    """(phones * POSITIONS, T): the cost of each position of each phone in its best class."""
    return np.stack([costs[low:high].min(axis=0) for low, high in ranges.reshape(-1, 2).tolist()])


@kernel
def splice_costs(costs: Ints, classes: tuple[int, int, int], start: int, out: Floats) -> None:
    """Fill ``out[n]`` with the least cost of n frames from `start` in three classes in turn.

    ``D[n, k] = costs[classes[k], start + n - 1] + min(D[n - 1, k], D[n - 1, k - 1])``
    """
    first, middle, last = classes
    a, b, c = np.float32(0), HUGE, HUGE
    out[0] = HUGE
    for t in range(start, start + len(out) - 1):
        c = min(c, b) + np.float32(costs[last, t])
        b = (min(b, a) if t > start else HUGE) + np.float32(costs[middle, t])
        a += np.float32(costs[first, t])
        out[t - start + 1] = c * COST_STEP
