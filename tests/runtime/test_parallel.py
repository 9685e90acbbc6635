import pickle
import subprocess
import sys
import threading

import pytest

from tbsr.runtime import parallel
from tbsr.runtime.lazy import Computed
from tbsr.runtime.parallel import LOOK_AHEAD, progress


@pytest.fixture
def work(monkeypatch):
    """Go through some steps of a second each, by a clock of our own."""
    now = [0]
    monkeypatch.setattr(parallel, "monotonic", lambda: now[0])

    def steps(title, count):
        with progress(title, count) as bar:
            for _ in range(count):
                now[0] += 1
                bar.update()

    return steps


def test_results_come_in_order_and_items_are_drawn_only_a_little_ahead(workers):
    drawn = []
    results = workers.map(lambda n: n * n, Computed(lambda n: drawn.append(n) or n, 100))
    assert next(results) == 0
    assert len(drawn) == LOOK_AHEAD * workers.jobs
    assert list(results) == [n * n for n in range(1, 100)]


def test_threads_are_their_own_local_workers(workers):
    with workers.local() as local:
        assert local is workers


def test_pickled_workers_work_in_the_calling_thread(workers):
    copy = pickle.loads(pickle.dumps(workers))
    assert copy.jobs == 1
    assert set(copy.map(lambda _: threading.get_ident(), range(3))) == {threading.get_ident()}


def test_redirected_progress_is_a_plain_line_now_and_then(work, capsys):
    work("aligning", 45)
    assert capsys.readouterr() == (
        "",
        "tbsr: aligning: 15 of 45, about 0:00:30 left\n"
        "tbsr: aligning: 30 of 45, about 0:00:15 left\n",
    )


def test_a_terminal_gets_a_bar_that_is_wiped_at_the_end(work, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    work("aligning", 10)
    shown = capsys.readouterr().err
    assert shown.startswith("\raligning:  20%|") and shown.endswith(" \r")


@pytest.mark.parametrize(
    ("terminal", "title", "seconds"),
    [(False, "short", 14), (True, "short", 1), (False, None, 60), (True, None, 60)],
)
def test_short_or_untitled_work_shows_nothing(work, capsys, monkeypatch, terminal, title, seconds):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    work(title, seconds)
    assert capsys.readouterr() == ("", "")


def test_short_work_imports_neither_tqdm_nor_dask():
    script = (
        "import sys, tbsr.runtime.cluster, tbsr.runtime.parallel as p;"
        "sys.stderr.isatty = lambda: True;"
        "list(p.Workers().map(abs, range(9), 'title'));"
        "sys.exit(bool({'tqdm', 'dask'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
