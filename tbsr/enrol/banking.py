"""A model's index, with more templates in it."""

import numpy as np

from tbsr.runtime.arrays import Floats, group_by
from tbsr.runtime.parallel import Workers
from tbsr.templates.bank import Bank, sharpen
from tbsr.templates.database import Templates
from tbsr.templates.index import Index, banked_frames, build_index

#: A new frame keeps this share of its distance from its sharpened self: its speaker's own sound.
KEPT = 0.3


def extended_index(
    index: Index,
    templates: Templates,
    matrices: Floats,
    offsets: Floats,
    neighbours: int,
    workers: Workers,
) -> Index:
    """`templates` begins with those that are indexed. Their frames move by their class's offset."""
    order, bounds = group_by(templates.classes, len(matrices))
    frames, old = templates.frames[order], order < len(index.rows)
    frames[old] = banked_frames(index, matrices)

    def renew(label: int) -> Floats:
        run = slice(*bounds[label : label + 2])
        members, new = frames[run], ~old[run]
        members[~new] += offsets[label]
        if new.any() and neighbours > 1:
            raw = templates.frames[order[run]] + offsets[label] * ~new[:, None]
            members[new] = KEPT * members[new] + (1 - KEPT) * sharpen(raw, neighbours, members[new])
        return templates.frames[order[run]].sum(axis=0) / max(len(members), 1) + offsets[label]

    means = np.array(list(workers.map(renew, range(len(matrices)))), np.float32)
    return build_index(templates, Bank(frames, bounds, order.astype(np.int32), means), matrices)
