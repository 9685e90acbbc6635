"""Limited-memory BFGS (Nocedal, 1980), for a problem whose curvature is nearly the identity.

SciPy has it too, but importing scipy.optimize would add 0.12 s to every short transcription.
"""

from collections import deque
from collections.abc import Callable

from tbsr.runtime.arrays import Floats

MEMORY = 10
#: A step must gain this share of what its slope promises, and is halved until it does.
SUFFICIENT, HALVINGS = 1e-4, 30


def minimise(
    objective: Callable[[Floats], tuple[float, Floats]], point: Floats, steps: int, tolerance: float
) -> Floats:
    """`objective` gives a value and its gradient. It stops once a step gains under that share."""
    value, gradient = objective(point)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=MEMORY)
    for _ in range(steps):
        move = -_inverse_curvature(history, gradient)
        for _ in range(HALVINGS):
            new_value, new_gradient = objective(point + move)
            if new_value <= value + SUFFICIENT * (gradient @ move):
                break
            move /= 2
        else:
            break
        if move @ (change := new_gradient - gradient) > 0:
            history.append((move, change))
        gain, point, value, gradient = value - new_value, point + move, new_value, new_gradient
        if gain <= tolerance * max(abs(value), 1):
            break
    return point


def _inverse_curvature(history: deque[tuple[Floats, Floats]], vector: Floats) -> Floats:
    """Times a vector, as the recent moves and the changes of their gradients estimate it."""
    shares = []
    for move, change in reversed(history):
        shares.append(move @ vector / (move @ change))
        vector = vector - shares[-1] * change
    if history:
        move, change = history[-1]
        vector = vector * (move @ change / (change @ change))
    for move, change in history:
        vector = vector + (shares.pop() - change @ vector / (move @ change)) * move
    return vector
