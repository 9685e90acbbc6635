import os
import shutil
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
import pytest

from tbsr.pipeline.experiment import Experiment
from tbsr.pipeline.plan import STAGES
from tbsr.runtime import arrays
from tbsr.runtime.journal import Journal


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


def work(root, version):
    """The file operations of a run of the last two stages, whose files each hold one number."""
    experiment = Experiment(root)
    with experiment.in_use():
        experiment.withdraw(STAGES[-1])
        for stage in STAGES[-2:]:
            wanted = {"stage": stage.name, "version": version}
            with experiment.journal(wanted) as steps, experiment.making(stage, {}) as out:
                start = State(np.zeros(1), np.zeros(1))
                end = Journal(steps).iterate("steps", start, count_up, 2)
                arrays.save(out / stage.publishes[0], State(*(array + version for array in end)))
                for name in stage.publishes[1:]:
                    (out / name).write_text(f"{version}")
            experiment.publish(stage)


def count_up(state, _):
    return State(state.values + 1, state.scalar + 1)


def test_resumed_steps_and_small_arrays_keep_no_file_open(tmp_path):
    journal, state = Journal(tmp_path), State(np.ones(arrays.SMALLEST_MAP), np.array(1))
    journal.keep("step", state)
    before = len(list(Path("/dev/fd").iterdir()))
    resumed = [journal.once("step", State, None) for _ in range(3)]
    small = [arrays.load(journal.find("step"), State).scalar for _ in range(3)]
    assert len(list(Path("/dev/fd").iterdir())) <= before
    assert small == [found.values[-1] for found in resumed] == [1, 1, 1]


def numbers(folder):
    return {array.item() for array in arrays.load(folder, State)}


def test_a_sudden_end_between_any_two_file_operations_loses_nothing(tmp_path, monkeypatch):
    root, moments, copying = tmp_path / "exp", [], Lock()

    def after_a_copy(operation):
        """The copy is what a kill just before the operation would leave."""

        def operate(*arguments, **options):
            if not copying.locked():
                with copying:
                    moments.append(tmp_path / str(len(moments)))
                    shutil.copytree(root, moments[-1])
            return operation(*arguments, **options)

        return operate

    work(root, 10)
    for part in ("model", "details"):
        (root / part / "notes").write_text("mine")
    with monkeypatch.context() as patch:
        for name in ("link", "rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, after_a_copy(getattr(os, name)))
        work(root, 20)
    assert len(moments) > 50
    for left in moments:
        assert numbers(left / "model") in ({12}, {22})
        if (left / "results.json").exists():
            assert numbers(left / "details") == numbers(left / "model")
        work(left, 20)
        assert numbers(left / "model") == numbers(left / "details") == {22}
        assert [path.read_text() for path in left.glob("*/notes")] == ["mine"] * 2
        assert not [*left.rglob("*.kept*")]
        assert [path.name for path in left.glob("stages/.*")] == [".lock"]
