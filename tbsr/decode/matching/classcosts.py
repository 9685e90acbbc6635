"""How far each input frame is from the template frames of each class."""

import numpy as np

from tbsr.acoustic.scorer import quantise
from tbsr.decode.matching.dtw import Warping, shape_distances
from tbsr.decode.matching.hits import Hits
from tbsr.metric.loss import soft_minimum
from tbsr.runtime.arrays import Floats, Ints, kernel
from tbsr.runtime.parallel import shards
from tbsr.templates.index import Index

TEMPERATURE = 4.0
#: A large class has near frames by chance, and pays this much for each nat of its size.
SIZE_PENALTY = 1.6
#: The hits of so many pairs stay in the cache.
CACHED_PAIRS = 2048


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
    over the Gaussians in that frame's open classes. A frame at which no class is open takes each
    class's gain from the nearest frames that have some.
    """
    parts = (slice(shard.start, shard.stop) for shard in shards(len(hits.times), CACHED_PAIRS))
    measured = [
        open_class_costs(Hits._make(column[part] for column in hits), index)[0] for part in parts
    ]
    gains = np.concatenate(measured) - centroids[hits.classes, hits.times]
    seen, places = np.unique(hits.times, return_inverse=True)
    means = (np.bincount(places, gains) / np.bincount(places)).astype(np.float32)
    between = np.interp(np.arange(centroids.shape[1]), seen, np.arange(len(seen)))
    costs = _with_gains(centroids, hits.classes, places, gains.astype(np.float32), means, between)
    return quantise(shape_distances(costs, warping.root_scale))


@kernel
def _with_gains(
    centroids: Floats, classes: Ints, places: Ints, gains: Floats, means: Floats, between: Floats
) -> Floats:
    """Frames with hits are counted by `places`, and `between` puts each frame on that scale."""
    lower = between.astype(np.uint32)
    shares, costs = (between - lower).astype(np.float32), np.empty_like(centroids)
    class_gains, pair = np.zeros(len(means) + 1, np.float32), 0
    for label in range(len(costs)):
        for place in range(len(means)):
            class_gains[place] = means[place]
        while pair < len(classes) and classes[pair] == label:
            class_gains[places[pair]], pair = gains[pair], pair + 1
        for t in range(len(lower)):
            before, after = class_gains[lower[t]], class_gains[lower[t] + np.uint32(1)]
            costs[label, t] = centroids[label, t] + before + shares[t] * (after - before)
    return costs
