"""The MCE loss of the metric over lattices, through spliced costs, and its gradient."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from tbsr.decode.matching.classcosts import open_class_costs
from tbsr.decode.matching.dtw import distance_slopes, shape_distances, warping_of
from tbsr.decode.matching.hits import hits_at
from tbsr.metric.loss import Evaluation
from tbsr.metric.pairs import Pairs, distance_gradient, quadratic_forms
from tbsr.metric.sparse import SparseMetric
from tbsr.runtime.arrays import Floats, Ints
from tbsr.runtime.parallel import Workers
from tbsr.settings.sections import MetricSettings
from tbsr.templates.bank import Bank
from tbsr.templates.database import Templates
from tbsr.templates.index import Layout, index_under, lay_out
from tbsr.train.lattices import TrainingLattices, expected_errors
from tbsr.train.metric.descent import Batch

HITS = 16
#: A pair of frames that weighs less than this in the loss is left out of the gradient.
NEGLIGIBLE = 1e-5


def lattice_batches(
    lattices: Sequence[Sequence[TrainingLattices]],
    values: Floats,
    templates: Templates,
    banks: Sequence[Bank],
    settings: MetricSettings,
    workers: Workers,
) -> list[Batch]:
    """Each takes a batch from both folds of speakers, against the bank of the other fold."""
    root_scale = warping_of(settings, values.shape[1]).root_scale
    rivals = [(bank, lay_out(templates, bank)) for bank in banks]

    def evaluate(number: int, metric: SparseMetric) -> Evaluation:
        matrices = metric.matrices().astype(np.float32)
        folds = zip(lattices, rivals, strict=True)
        sides = [(fold[number], *rival) for fold, rival in folds if number < len(fold)]

        def loss(side: tuple[TrainingLattices, Bank, Layout]) -> Evaluation:
            return spliced_loss(*side, values, templates, matrices, root_scale)

        losses, errors, gradients = zip(*workers.map(loss, sides), strict=True)
        frames = sum(int(batch.frames[0]) for batch, *_ in sides)
        gradient = metric.gradient(np.sum(gradients, axis=0) / frames)
        return Evaluation(sum(losses) / frames, sum(errors) / frames, gradient)

    return [partial(evaluate, number) for number in range(max(map(len, lattices)))]


def spliced_loss(
    lattices: TrainingLattices,
    bank: Bank,
    layout: Layout,
    values: Floats,
    templates: Templates,
    matrices: Floats,
    root_scale: float,
) -> Evaluation:
    """`expected_errors`, with the gradient by the matrices.

    A cell costs what it would in decoding: a soft minimum over the nearest frames in its class,
    which are sought afresh. A class that the bank lacks is out of the running.
    """
    filled = np.diff(bank.offsets)[lattices.classes] > 0
    classes, rows = (
        column[filled].astype(np.int64) for column in (lattices.classes, lattices.rows)
    )
    offsets = np.searchsorted(classes, np.arange(len(matrices) + 1))

    def neighbours() -> tuple[Floats, Floats, Floats, Ints]:
        """The index and the hits are the largest things in training, and end with this call."""
        index, frames = index_under(layout, bank, matrices), values[rows]
        norms = quadratic_forms(Pairs(frames, offsets), matrices) + index.biases[classes]
        frames = np.column_stack([frames, np.ones(len(frames), np.float32)])
        hits = hits_at(frames, norms, classes, rows, index, HITS)
        middles = (templates.offsets[:-1] + templates.lengths // 2).astype(np.int32)
        return index.biases, *open_class_costs(hits, index), middles[hits.owners] - hits.leads

    biases, squared, weights, sources = neighbours()
    costs = biases[lattices.classes]
    costs[filled] = shape_distances(squared, root_scale)
    loss, error, by_cost = expected_errors(lattices, costs)

    weights *= (by_cost[filled] * distance_slopes(squared, root_scale))[:, None]
    cells, lanes = np.nonzero(np.abs(weights) > NEGLIGIBLE)
    differences = values[rows[cells]]
    differences -= bank.frames[layout.rows[sources[cells, lanes]]]
    pairs = Pairs(differences, np.searchsorted(cells, offsets))
    return Evaluation(loss, error, distance_gradient(pairs, weights[cells, lanes], matrices))
