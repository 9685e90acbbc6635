"""Talking to the scheduler: a map goes out in batches, and comes back in order."""

import logging
import math
import pickle
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from uuid import uuid4

from distributed import Client, Future, KilledWorker

from tbsr.errors import TbsrError
from tbsr.runtime.cluster.packing import LARGE, Call, Store, pack
from tbsr.runtime.cluster.worker import SAME_SOFTWARE, Outcome, forget, run_batch, software
from tbsr.runtime.parallel import LOOK_AHEAD, Item, Result, Workers, ahead

log = logging.getLogger(__name__)

#: Seconds that the scheduler gets to answer, and between counts of its workers.
PATIENCE, RECOUNT = 10.0, 1.0
#: A batch should last this long, and longer if so many would end in a second as to swamp us.
BATCH_SECONDS, BATCHES_A_SECOND = 0.25, 50


@contextmanager
def connection(address: str) -> Iterator[Client]:
    # These log a traceback for each failure that we explain in a line.
    for name in ("distributed", "distributed.client", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(record=True) as mismatches:
            client = Client(address, timeout=PATIENCE, set_as_default=False)
    except Exception as error:  # what answers at a wrong address may say anything
        raise TbsrError(
            f"cannot reach a Dask scheduler at {address} ({error}); "
            "start one, or check --scheduler, which is like tcp://HOST:8786"
        ) from None
    for mismatch in mismatches:
        log.warning("%s", mismatch.message)
    try:
        yield client
    finally:
        with suppress(Exception):  # a failure here would hide the one that matters
            if client.status == "running":
                client.run(forget, on_error="ignore", callback_timeout=PATIENCE)
        with suppress(Exception):
            client.close(timeout=RECOUNT)


class Cluster(Workers):
    """`jobs` follows the number of the workers' threads, as they come and go."""

    def __init__(self, client: Client, address: str, store: Store, threads: Workers) -> None:
        self._client, self._address, self._store, self._threads = client, address, store, threads
        self._counted, self._waiting = -math.inf, False
        with self._explained():
            self.jobs = max(1, sum(client.nthreads().values()))

    def local(self) -> AbstractContextManager[Workers]:
        return nullcontext(self._threads)

    def _results(
        self, function: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Result]:
        done, seconds = 0, 0.0

        def batches() -> Iterator[Future]:
            start, shared = 0, packer.put(pack(function, packer))
            while start < len(items):
                stop = min(start + self._batch_size(len(items), done, seconds), len(items))
                batch = pack([items[number] for number in range(start, stop)], packer)
                sent = packer.put(batch) if len(batch) >= LARGE else batch
                yield self._submit(Call(run_batch, software(), Path.cwd(), shared, sent), start)
                start = stop

        with self._store.packer() as packer:
            for future in ahead(batches(), self):
                outcome = self._outcome(future)
                done, seconds = done + len(outcome.results), seconds + outcome.seconds
                yield from outcome.results
                if outcome.error:
                    raise outcome.error

    def _batch_size(self, total: int, done: int, seconds: float) -> int:
        """Single items until their cost is known, and never so many that a worker gets none."""
        fitting = max(BATCH_SECONDS, self.jobs / BATCHES_A_SECOND) * done / (seconds + 1e-9)
        return max(1, int(min(fitting, total / (LOOK_AHEAD * self.jobs))))

    def _submit(self, call: Call, rank: int) -> Future:
        """The scheduler sees only bytes, and so needs no tbsr."""
        key, task = f"tbsr-{uuid4().hex}", pickle.dumps(call)
        with self._explained():
            return self._client.submit(pickle.loads, task, key=key, priority=-rank)

    def _outcome(self, future: Future) -> Outcome:
        """If a worker dies, the scheduler gives its batches to another."""
        with self._explained():
            while True:
                self._recount()
                with suppress(TimeoutError):
                    failure = future.exception(timeout=RECOUNT)
                    break
            if failure is None:
                return pickle.loads(future.result())
        if isinstance(failure, KilledWorker):
            raise TbsrError(
                "the same task has ended one worker after another; see their logs, and if they "
                "ran out of memory, give them more"
            )
        raise TbsrError(f"a worker cannot run this tbsr ({failure}); {SAME_SOFTWARE}")

    def _recount(self) -> None:
        if time.monotonic() - self._counted >= RECOUNT:
            threads, self._counted = sum(self._client.nthreads().values()), time.monotonic()
            if not threads and not self._waiting:
                log.info("waiting for workers to join the scheduler at %s", self._address)
            elif threads and self._waiting:
                log.info("workers have joined")
            self.jobs, self._waiting = max(1, threads), not threads

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise TbsrError(
                f"lost the scheduler at {self._address}; start it again, and run this again to go "
                "on from this stage"
            ) from None
