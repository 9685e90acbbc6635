"""The keys whose products with a point are nearly the smallest, at a matrix product's speed."""

import numpy as np

from tbsr.runtime.arrays import HUGE, Floats, Ints, int64, kernel, leaf
from tbsr.runtime.simd import LANES, add, add_term, load, maximum, minimum, splat, store, where_less

#: The products of this many keys with LANES points stay in registers.
TILE = 8


@kernel
def nearest_keys(points: Floats, keys: Floats, products: Floats, found: Ints) -> None:
    """Fill two (points, K) arrays: for each k, the best of the keys k, k + K, k + 2K, ...

    The very best key is always among those. Where there are fewer than K keys, the product is
    HUGE. Each point's last element must be 1.
    """
    count, width, whole = products.shape[1], keys.shape[1], len(keys) // TILE * TILE
    rest, columns = np.zeros((TILE, width), np.float32), np.ones((width, LANES), np.float32)
    rest[:, -1] = HUGE
    for row in range(whole, len(keys)):
        for d in range(width):
            rest[row - whole, d] = keys[row, d]
    best = np.empty((count, 2, LANES), np.float32)  # a product, and its key
    for first in range(0, len(points), LANES):
        lanes = min(LANES, len(points) - first)
        for lane in range(lanes):
            for d in range(width):
                columns[d, lane] = points[first + lane, d]
        for k in range(count):
            store(best, 2 * k * LANES, splat(HUGE))
            store(best, (2 * k + 1) * LANES, splat(0))
        _scan(columns, keys[:whole], int64(0), best)
        _scan(columns, rest, whole, best)
        for lane in range(lanes):
            for k in range(count):
                products[first + lane, k] = best[k, 0, lane]
                found[first + lane, k] = best[k, 1, lane]


@leaf
def _scan(columns: Floats, keys: Floats, first: int, best: Floats) -> None:
    """A maximum keeps the latest key's number. A choice would become a slow masked store."""
    zero, one, number, k = splat(0), splat(1), splat(first), first % len(best)
    for row in range(0, len(keys), TILE):
        low = high = zero, zero, zero, zero
        for d in range(keys.shape[1]):
            column = load(columns, d * LANES)
            low = add_term(keys, (row, row + 1, row + 2, row + 3), d, column, low)
            high = add_term(keys, (row + 4, row + 5, row + 6, row + 7), d, column, high)
        for product in (*low, *high):
            old, place = load(best, 2 * k * LANES), load(best, (2 * k + 1) * LANES)
            store(best, 2 * k * LANES, minimum(product, old))
            store(best, (2 * k + 1) * LANES, maximum(where_less(product, old, number, zero), place))
            number, k = add(number, one), k + 1 if k + 1 < len(best) else 0
