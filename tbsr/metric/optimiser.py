"""From gradients to steps."""

import numpy as np

from tbsr.runtime.arrays import Floats


class Adam:
    """Kingma and Ba's method: a parameter moves about `size` a step, whatever its gradient's scale.

    But one whose gradients are far below the average, as in a rare class, moves less.
    """

    DECAYS = (0.9, 0.999)
    #: Kingma and Ba's epsilon, as a share of the average gradient.
    CAUTION = 1.0

    def __init__(self, size: float) -> None:
        self.size = size
        self.steps = 0
        self.mean: Floats = np.zeros((), np.float32)
        self.square: Floats = np.zeros((), np.float32)

    def __call__(self, gradient: Floats) -> Floats:
        first, second = self.DECAYS
        self.steps += 1
        self.mean = first * self.mean + (1 - first) * gradient
        self.square = second * self.square + (1 - second) * gradient**2
        spread = np.sqrt(self.square / (1 - second**self.steps))
        average = float(spread.sum() / max(np.count_nonzero(spread), 1))
        spread = (spread + self.CAUTION * average) / (1 + self.CAUTION) + 1e-30
        return -self.size / (1 - first**self.steps) * self.mean / spread


def annealing(step: int, steps: int) -> float:
    """The share of a full step to take: all of it at first, and nothing by the end."""
    return min(1, 2 - 2 * step / steps)
