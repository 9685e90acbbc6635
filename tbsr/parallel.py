"""The one way to go parallel: map a pure function over fixed shards, and reduce in order."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import TypeVar

from threadpoolctl import threadpool_limits
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")


def usable_cores() -> int:
    """The cores that this process may run on."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def shards(count: int, size: int) -> list[range]:
    """Cut ``range(count)`` into pieces. The number of jobs has no say, so results never vary."""
    return [range(start, min(start + size, count)) for start in range(0, count, size)]


def progress(title: str | None, total: int) -> tqdm:
    """A bar on standard error, which appears once the work has taken two seconds."""
    bar_format = "{desc}: {percentage:3.0f}%|{bar:30}| {n_fmt}/{total_fmt} [{elapsed}<{remaining}]"
    return tqdm(
        desc=title,
        total=total,
        delay=2,
        mininterval=1,
        leave=False,
        disable=title is None,
        bar_format=bar_format,
    )


@dataclass(frozen=True)
class Workers:
    """An executor, and how many tasks it runs at once."""

    executor: Executor
    jobs: int

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], title: str | None = None
    ) -> Iterator[Result]:
        """Yield ``function(item)`` in order, running only a little ahead of the consumer."""
        pending: deque[Future[Result]] = deque()
        with progress(title, len(items)) as bar:
            for done in range(len(items)):
                for index in range(done + len(pending), min(done + 4 * self.jobs, len(items))):
                    pending.append(self.executor.submit(function, items[index]))
                yield pending.popleft().result()
                bar.update()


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


_serial_blas = _SerialBlas()


@contextmanager
def local_workers(jobs: int | None = None) -> Iterator[Workers]:
    """Threads on this machine, each with a serial BLAS."""
    jobs = jobs or usable_cores()
    executor = ThreadPoolExecutor(jobs)
    with _serial_blas:
        try:
            yield Workers(executor, jobs)
        finally:
            executor.shutdown(cancel_futures=True)
