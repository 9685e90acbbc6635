"""A real scheduler and real worker processes, on loopback."""

import json
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from test_path_sh import BASH, Machine
from threadpoolctl import threadpool_info

import tbsr
from tbsr.errors import FileError, TbsrError
from tbsr.frontend.frames import Frames
from tbsr.runtime import arrays
from tbsr.runtime.cluster import client, cluster_workers
from tbsr.runtime.cluster.packing import LARGE, RECENT_MAPS
from tbsr.runtime.files import file_stats
from tbsr.runtime.lazy import Computed
from tbsr.train.gmm_mce import _costs

ROOT = Path(tbsr.__file__).parents[1]
LOOPBACK = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Dask:
    """A scheduler, whose processes have another working directory than the tests."""

    def __init__(self, folder):
        self.folder, self.processes, file = folder, [], folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={file}")
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self, code=ROOT, threads=1):
        options = ["--no-nanny", f"--nthreads={threads}", f"--local-directory={self.folder}"]
        return self._start("worker", self.address, *options, code=code)

    def _start(self, role, *options, code=ROOT):
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *LOOPBACK, *options]
        variables = {**os.environ, "PYTHONPATH": str(code), "OPENBLAS_NUM_THREADS": "2"}
        with (self.folder / f"{len(self.processes)}.log").open("w") as log:
            self.processes.append(
                subprocess.Popen(command, cwd=self.folder, env=variables, stdout=log, stderr=log)
            )
        return self.processes[-1]


@contextmanager
def running(folder):
    dask = Dask(folder)
    try:
        yield dask
    finally:
        for process in dask.processes:
            process.kill()
            process.wait()


@pytest.fixture
def empty(tmp_path_factory):
    with running(tmp_path_factory.mktemp("dask")) as dask:
        yield dask


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with running(tmp_path_factory.mktemp("dask")) as dask:
        dask.add_worker(threads=2)
        yield dask


@pytest.fixture
def scratch(tmp_path):
    yield tmp_path / "scratch"
    assert not (tmp_path / "scratch").exists()


@pytest.fixture
def cluster(shared, scratch):
    with cluster_workers(shared.address, scratch) as workers:
        yield workers


def large_files(scratch):
    return {path for path in scratch.iterdir() if path.stat().st_size >= LARGE}


def test_tiny_items_go_in_batches_and_come_back_in_order(cluster, monkeypatch):
    tasks, submit = [], client.Client.submit
    monkeypatch.setattr(client.Client, "submit", lambda *a, **k: tasks.append(1) or submit(*a, **k))
    assert list(cluster.map(lambda n: n * n, range(20_000))) == [n * n for n in range(20_000)]
    assert len(tasks) < 50
    assert list(cluster.map(abs, [])) == []


def test_items_are_drawn_only_a_little_ahead(cluster):
    drawn = []
    next(cluster.map(abs, Computed(lambda n: drawn.append(n) or n, 1000)))
    assert len(drawn) <= 8


@pytest.mark.parametrize("rows", [6, LARGE // 16])
def test_arrays_keep_their_layout_there_and_back(cluster, rows):
    plain = np.random.default_rng(0).random((rows, 12), np.float32)
    views = [plain, plain.T, plain[::-1, 1::2], plain[:0], np.broadcast_to(plain[0], plain.shape)]

    def describe(array):
        flags = array.flags.writeable, array.flags.aligned, array.dtype, array.shape
        return flags, array.size and array.strides, array.tobytes(), (array.T[:3] @ array[:, :3])

    def same(one, other):
        return one[:3] == other[:3] and one[3].tobytes() == other[3].tobytes()

    captured = cluster.map(lambda n: describe(views[n]), range(len(views)))
    returned = map(describe, cluster.map(lambda view: view, views))
    for found in (captured, returned):
        assert all(same(*pair) for pair in zip(found, map(describe, views), strict=True))


def test_a_large_array_is_written_once_and_deleted_when_out_of_use(cluster, scratch):
    values = np.ones(LARGE)
    assert list(cluster.map(lambda n: values[n], [0])) == [1]
    (first,) = large_files(scratch)
    assert list(cluster.map(lambda n: -values[n], [0])) == [-1]
    assert large_files(scratch) == {first}
    values[0] = 2
    assert list(cluster.map(lambda n: values[n], [0])) == [2]
    for _ in range(RECENT_MAPS):
        list(cluster.map(abs, [0]))
    assert not large_files(scratch)


def test_a_map_keeps_its_files_while_others_come_and_go(cluster):
    values = np.ones(LARGE)
    for first in cluster.map(lambda array: array[0], [values] * 9):
        assert list(cluster.map(abs, [first])) == [1]


def test_a_mapped_file_is_copied_only_if_the_map_has_changed(cluster, scratch, tmp_path):
    arrays.save(tmp_path / "frames", Frames(np.arange(2.0**20).reshape(-1, 4), np.arange(3)))
    values = arrays.load(tmp_path / "frames", Frames).values
    views = list(values[:3000, 1:])  # more than there may be open files
    assert list(cluster.map(lambda n: views[n][0], [0, 2999])) == [1, 11997]
    assert not large_files(scratch)
    values[0, 1] = -1
    assert list(cluster.map(lambda view: view[0], views[:2])) == [-1, 5]
    assert len(large_files(scratch)) == 1


def test_a_worker_has_a_serial_blas_cached_kernels_and_serial_workers(cluster):
    def look(_):
        threads = {pool["num_threads"] for pool in threadpool_info()}
        same_kernel = _costs is sys.modules["tbsr.train.gmm_mce"]._costs
        return threads, same_kernel, list(cluster.map(lambda _: os.getpid(), [0])) == [os.getpid()]

    assert list(cluster.map(look, [0])) == [({1}, True, True)]


def test_local_work_stays_in_this_process(cluster):
    lock = threading.Lock()
    with cluster.local() as local:
        assert list(local.map(lambda _: lock, [0])) == [lock]


def test_relative_paths_are_the_clients(shared, scratch, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("note").write_text("found")
    with cluster_workers(shared.address, Path(scratch.name)) as workers:
        assert list(workers.map(Path.read_text, [Path("note")])) == ["found"]


def test_runs_in_different_folders_share_a_worker(cluster, tmp_path, monkeypatch):
    def folder(seconds):
        time.sleep(seconds)
        return Path.cwd()

    here, first = Path.cwd(), cluster.map(folder, [0, 0.3])
    assert next(first) == here
    monkeypatch.chdir(tmp_path)
    assert [*cluster.map(folder, [0]), *first] == [Path.cwd(), here]


@pytest.mark.parametrize("error", [FileError("text", 3, "mend it"), OSError(28, "No space left")])
def test_an_error_arrives_as_itself_after_the_results_before_it(cluster, error):
    def fail(number):
        if number == 500:
            raise error
        return number

    results = []
    with pytest.raises(type(error)) as caught:
        results.extend(cluster.map(fail, range(1000)))
    assert (str(caught.value), results) == (str(error), list(range(500)))


def test_a_worker_that_cannot_see_the_files_is_explained(cluster, scratch):
    with pytest.raises(TbsrError, match=r"cannot see .*scratch.*put --exp on a file system"):
        list(cluster.map(str, Computed(lambda _: shutil.rmtree(scratch), 1)))


def test_a_worker_with_other_code_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(client, "software", lambda: "tbsr source 0")
    with pytest.raises(TbsrError, match=r"has tbsr source \w{8}.*start the workers afresh"):
        list(cluster.map(abs, [0]))


def test_a_late_worker_is_awaited_and_one_without_tbsr_is_refused(empty, scratch, tmp_path, caplog):
    (tmp_path / "tbsr.py").write_text("raise ModuleNotFoundError('No module named tbsr')")
    caplog.set_level(logging.INFO, "tbsr")
    with cluster_workers(empty.address, scratch) as workers:
        empty.add_worker(code=tmp_path)
        with pytest.raises(TbsrError, match=r"cannot run this tbsr \(No module named tbsr\)"):
            list(workers.map(abs, [0]))
    assert caplog.text.count("waiting for workers") == 1


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_scheduler_that_goes_away_is_explained(empty, scratch, caplog, monkeypatch, ending):
    monkeypatch.setattr(logging.getLogger("distributed"), "propagate", True)
    monkeypatch.setattr(client, "PATIENCE", 2)
    with (
        pytest.raises(TbsrError, match="lost the scheduler"),
        cluster_workers(empty.address, scratch) as workers,
    ):
        threading.Timer(0.2, empty.scheduler.send_signal, [ending]).start()
        list(workers.map(abs, [0]))
    assert all(record.name.startswith("tbsr") for record in caplog.records)


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}"])
def test_a_wrong_address_is_explained(scratch, monkeypatch, form):
    monkeypatch.setattr(client, "PATIENCE", 0.2)
    with socket.socket() as deaf, pytest.raises(TbsrError, match="cannot reach a Dask scheduler"):
        deaf.bind(("127.0.0.1", 0))
        cluster_workers(form.format(deaf.getsockname()[1]), scratch).__enter__()


def test_the_missing_extra_is_named(scratch, monkeypatch):
    monkeypatch.delitem(sys.modules, "tbsr.runtime.cluster.client")
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(TbsrError, match=r"pip install .*\[cluster\]"):
        cluster_workers("unused", scratch).__enter__()


@pytest.fixture
def recipe_installs(tmp_path):
    """Run a recipe where Python and tbsr are fakes, and return what pip was asked for."""
    machine, calls = Machine(tmp_path.resolve()), tmp_path / "calls"
    machine.add_python("python3", 12)
    shutil.copytree(ROOT / "recipes", machine.root / "recipes", dirs_exist_ok=True)

    def installs(name, *options, **variables):
        calls.write_text("")
        variables |= {"PATH": str(machine.bin), "CALLS": str(calls)}
        subprocess.run([BASH, machine.root / "recipes" / name, *options], env=variables, check=True)
        machine.calls = calls.read_text().splitlines()
        return machine.installs

    return installs


@pytest.mark.parametrize("name", ["an4/run.sh", "librispeech/run.sh", "uci/run.sh", "table3.sh"])
def test_after_setup_only_a_recipe_installs_nothing(recipe_installs, name):
    assert recipe_installs(name, "--setup-only") == [".[cluster]", ".[kenlm]"]
    assert recipe_installs("wsj/run.sh") == []
    assert recipe_installs("wsj/run.sh", "--scheduler", "unused") == []


def test_a_scheduler_adds_the_extra_to_those_asked_for(recipe_installs):
    installs = recipe_installs("wsj/run.sh", "--scheduler=unused", TBSR_EXTRAS="encoder")
    assert installs[0] == ".[encoder,cluster]"


@pytest.mark.slow
def test_a_run_that_loses_a_worker_equals_the_local_one(empty, run, trained, tmp_path):
    doomed, _ = empty.add_worker(), empty.add_worker()
    exp = tmp_path / "exp"

    def kill_at_work():
        until(lambda: any(exp.glob("log/3-*.log")))
        with client.Client(empty.address, set_as_default=False) as watcher:
            addresses = {pid: address for address, pid in watcher.run(os.getpid).items()}
            until(lambda: len(watcher.processing()[addresses[doomed.pid]]) > 1)
            doomed.kill()

    threading.Thread(target=kill_at_work, daemon=True).start()
    done = run(exp, "--scheduler", empty.address)
    assert done.returncode == 0, done.stderr
    assert doomed.poll() == -signal.SIGKILL

    def contents(root):
        files = [root / "model" / name for name in file_stats(root / "model")]
        files += root.glob("stages/*-search/sets/*/*")
        return {file.relative_to(root): file.read_bytes() for file in files}

    ours, theirs = contents(exp), contents(trained)
    assert {"hyp.txt", "lattices.slf", "frames.npy"} <= {path.name for path in theirs}
    assert [path for path in ours | theirs if ours.get(path) != theirs.get(path)] == []
