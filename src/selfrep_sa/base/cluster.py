"""A Dask cluster as a plain `Executor`."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from selfrep_sa.base.errors import InputError, require_extra
from selfrep_sa.base.progress import notes

_CONNECT_SECONDS = 10


@contextmanager
def connect(address: str | None) -> Iterator[Executor | None]:
    """The executor of the scheduler at `address`. Dask reruns the tasks of a worker that dies."""
    if address is None:
        yield None
        return
    require_extra("cluster", "distributed")
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from error
    with client:
        if not client.nthreads():
            notes.info(f"Waiting for a worker to join {address}.")
        try:
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise InputError(
                f"workers keep dying on one task; if for lack of memory, lower --memory ({error})"
            ) from error
