"""The outputs of the learnt projection's network, as a `Scorer`.

A *label* is a phone that either ends its word or does not, so the network also hears word breaks.
One head gives CTC's labels, with silence as the blank. The other gives each label's three states.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from tbsr.acoustic.scorer import quantise
from tbsr.acoustic.tree import ENDS, POSITIONS, Tying, unit_shape
from tbsr.frontend.projection import Projection
from tbsr.lang.lexicon import SILENCE, UNKNOWN
from tbsr.runtime.arrays import Floats, Ints

BLANK = 2 * SILENCE
#: The cost of a nat of each head. CTC's evidence for a phone lies in two or three frames, where a
#: GMM's is spread over them all, so it needs this much to match the language model's weight.
LABEL_COST, STATE_COST = 12.0, 2.0
#: The states' posteriors are divided by their priors to this power.
PRIOR_POWER = 0.6


class Heads(NamedTuple):
    """Linear maps to the logits of each label, and then to those of each label's states."""

    matrix: Floats  # (dimensions, labels * (1 + POSITIONS))
    bias: Floats  # (labels * (1 + POSITIONS),)
    log_priors: Floats  # (labels * POSITIONS,)

    def after(self, projection: Projection) -> "Heads":
        """The same, for frames that an invertible projection has moved."""
        matrix = np.linalg.solve(projection.matrix, self.matrix)
        return Heads(matrix, self.bias - projection.shift @ matrix, self.log_priors)


@dataclass(frozen=True)
class NetworkScorer:
    """A phone's middle state takes CTC's spike, and the outer two take the blanks around it.

    A phone lasts three frames, so they may take some of the spike too, but never its far end: one
    phone could then cover two spikes of its label. The tying must tell the phones that end words
    from the others.
    """

    tying: Tying
    heads: Heads

    def state_costs(self, frames: Floats) -> Ints:
        logits, states = (frames @ self.heads.matrix + self.heads.bias).T, self._states
        count = len(logits) // (1 + POSITIONS)
        spikes = log_softmax(logits[:count], axis=0)
        padded = np.pad(spikes, ((0, 0), (1, 1)), mode="edge")
        first, last = (
            np.logaddexp(np.minimum(spikes, beside), spikes[BLANK])
            for beside in (padded[:, 2:], padded[:, :-2])
        )
        scores = log_softmax(logits[count:], axis=0) - PRIOR_POWER * self.heads.log_priors[:, None]
        costs = -STATE_COST * scores
        for position, allowed in enumerate((first, spikes, last)):
            allowed[BLANK] = spikes[BLANK]
            costs[position::POSITIONS] -= LABEL_COST * allowed
        return quantise(costs[states])[1]

    @cached_property
    def _states(self) -> Ints:
        """The network's state for each tied state."""
        classes = np.arange(self.tying.classes)
        roots = np.searchsorted(self.tying.ranges[..., 1].ravel(), classes, side="right")
        phones, positions = np.divmod(roots, POSITIONS)
        ends = np.isin(classes, self.tying.table[..., ENDS, :]).astype(int)
        return _state(phones, ends, positions)


def states_of(units: Ints, phones: int) -> Ints:
    """The network's state for each unit. Divided by POSITIONS, that is its label."""
    _, phone, _, place, position = np.unravel_index(units, unit_shape(phones))
    return _state(phone, place & ENDS, position)


def _state(phones: Ints, ends: Ints, positions: Ints) -> Ints:
    return (2 * phones + ends * (phones > UNKNOWN)) * POSITIONS + positions * (phones != SILENCE)
