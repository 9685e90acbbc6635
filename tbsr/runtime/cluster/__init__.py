"""Workers on a Dask cluster that shares a file system with this machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tbsr.errors import TbsrError
from tbsr.runtime.parallel import Workers, local_workers


@contextmanager
def cluster_workers(address: str, scratch: Path, jobs: int | None = None) -> Iterator[Workers]:
    """The workers of the scheduler at `address`, with `jobs` threads here for `Workers.local`.

    `scratch` is a folder that the workers can see. It is ours to wipe, and is gone afterwards.
    """
    try:
        from tbsr.runtime.cluster.client import Cluster, connection
        from tbsr.runtime.cluster.packing import temporary_store
    except ImportError as error:
        raise TbsrError(
            f"--scheduler needs Dask ({error}); in the checkout, with tbsr's environment active, "
            'run: pip install ".[cluster]"'
        ) from None
    with (
        local_workers(jobs) as threads,
        temporary_store(scratch.absolute()) as store,
        connection(address) as client,
    ):
        yield Cluster(client, address, store, threads)
