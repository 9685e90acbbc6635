"""The one way to go parallel: map a pure function over fixed shards, and reduce in order."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from itertools import islice
from time import monotonic
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Seconds of work before a bar appears, and between the lines that take its place in a file.
BAR_DELAY, LINE_INTERVAL = 2.0, 15.0
#: So many tasks for each job may be under way, or waiting for the consumer.
LOOK_AHEAD = 4


def usable_cores() -> int:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def shards(count: int, size: int) -> list[range]:
    """Cut ``range(count)`` into pieces. The number of jobs has no say, so results never vary."""
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


class Progress:
    """On a terminal a bar, and in a file a line now and then. Short work shows neither."""

    def __init__(self, title: str | None, total: int) -> None:
        self._title, self._total, self._done = title, total, 0
        self._start = self._shown = monotonic()
        self._terminal = sys.stderr.isatty()
        self._bar: Any = None

    def update(self) -> None:
        """Count one more part of the work as done."""
        self._done += 1
        if self._bar is not None:
            self._bar.update()
        elif self._title and self._done < self._total:
            now = monotonic()
            if now - self._shown >= (BAR_DELAY if self._terminal else LINE_INTERVAL):
                self._shown = now
                self._open_bar() if self._terminal else self._write_line()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _open_bar(self) -> None:
        from tqdm import tqdm

        self._bar = tqdm(
            desc=self._title,
            total=self._total,
            initial=self._done,
            mininterval=1,
            leave=False,
            bar_format="{desc}: {percentage:3.0f}%|{bar:30}| {n_fmt}/{total_fmt} [{remaining}]",
        )

    def _write_line(self) -> None:
        done, total, elapsed = self._done, self._total, self._shown - self._start
        left = timedelta(seconds=round(elapsed * (total - done) / done))
        sys.stderr.write(f"tbsr: {self._title}: {done} of {total}, about {left} left\n")
        sys.stderr.flush()


def progress(title: str | None, total: int) -> AbstractContextManager[Progress]:
    """Show on standard error how far some work has got, unless it has no title."""
    return closing(Progress(title, total))


class Workers:
    """Where work is done, `jobs` tasks at once. This plainest kind is the calling thread."""

    jobs = 1

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], title: str | None = None
    ) -> Iterator[Result]:
        """Yield ``function(item)`` in order, running only a little ahead of the consumer.

        The function may run on another machine, as a copy, and perhaps more than once an item.
        """
        with progress(title, len(items)) as bar:
            for result in self._results(function, items):
                yield result
                bar.update()

    def local(self) -> AbstractContextManager["Workers"]:
        """Workers in this process, for a function that changes objects or cannot be pickled."""
        return nullcontext(self)

    def _results(
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        return map(function, items)

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers that a task takes to another process do their work within that task."""
        return Workers, ()


@dataclass(eq=False)
class _Threads(Workers):
    executor: Executor
    jobs: int

    def _results(
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        submitted = (self.executor.submit(function, item) for item in items)
        return (future.result() for future in ahead(submitted, self))


def ahead(tasks: Iterator[Item], workers: Workers) -> Iterator[Item]:
    """Yield tasks that start when they are drawn, having drawn enough to keep the workers busy."""
    pending: deque[Item] = deque()
    while True:
        pending.extend(islice(tasks, max(0, LOOK_AHEAD * workers.jobs - len(pending))))
        if not pending:
            return
        yield pending.popleft()


class _SerialBlas:
    """The cap on BLAS's threads is the whole process's, so the last caller out lifts it.

    Only the thread that set the cap may lift it, so one thread is kept for that.
    """

    def __init__(self) -> None:
        self._lock, self._callers = threading.Lock(), 0

    def __enter__(self) -> None:
        import scipy.linalg  # noqa: F401  (the kernels' BLAS can be capped only once it is loaded)

        with self._lock:
            if not self._callers:
                self._keeper, self._cap = ThreadPoolExecutor(1), ExitStack()
                self._keeper.submit(lambda: self._cap.enter_context(threadpool_limits(1))).result()
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._keeper.submit(self._cap.close)
                self._keeper.shutdown()


serial_blas = _SerialBlas()


@contextmanager
def local_workers(jobs: int | None = None) -> Iterator[Workers]:
    """Threads on this machine, each with a serial BLAS."""
    jobs = jobs or usable_cores()
    executor = ThreadPoolExecutor(jobs)
    with serial_blas:
        try:
            yield _Threads(executor, jobs)
        finally:
            executor.shutdown(cancel_futures=True)
