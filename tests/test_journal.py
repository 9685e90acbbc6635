from typing import NamedTuple

import numpy as np
import pytest

from tbsr.journal import Journal


class State(NamedTuple):
    values: np.ndarray
    scalar: np.ndarray


def test_iterations_go_on_from_the_last_that_was_finished(tmp_path):
    done, start = [], State(np.empty(0), np.zeros((), np.float32))

    def step(state, number):
        done.append(number)
        if done == [0, 1, 2]:
            raise KeyboardInterrupt
        return State(np.append(state.values, number), state.scalar + 1)

    with pytest.raises(KeyboardInterrupt):
        Journal(tmp_path).iterate("steps", start, step, 4)
    for _ in range(2):
        end = Journal(tmp_path).iterate("steps", start, step, 4)
        assert (end.values.tolist(), end.scalar) == ([0, 1, 2, 3], 4)
    assert done == [0, 1, 2, 2, 3]
    assert len([*tmp_path.iterdir()]) == 1
