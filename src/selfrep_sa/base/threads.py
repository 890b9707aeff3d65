"""Running work in parallel: on a pool of threads (kernels release the GIL), or on a Dask cluster."""

import functools
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import pairwise
from typing import Any, Protocol, Self, TypeVar, overload

from selfrep_sa.base.errors import InputError, require_extra
from selfrep_sa.base.limits import usable_cores
from selfrep_sa.base.progress import notes

T = TypeVar("T")
R = TypeVar("R")

_PREFIX = "selfrep-kernel"
_thread_limit = ContextVar("thread_limit", default=sys.maxsize)
_is_background = ContextVar("is_background", default=False)
_CONNECT_SECONDS = 10
_SWITCH_SECONDS = 0.0001
_THREADS_IN_AMPLE_MEMORY = 8


class cached_property(functools.cached_property[R]):  # noqa: TID251
    """Without the lock of Python 3.11, which all instances share, so that threads would compute in turn.

    If two threads compute the same value, both get the one that was stored first.
    """

    @overload
    def __get__(self, instance: None, owner: Any = None) -> Self: ...
    @overload
    def __get__(self, instance: object, owner: Any = None) -> R: ...
    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else vars(instance).setdefault(self.attrname, self.func(instance))


def thread_count() -> int:
    """`SELFREP_THREADS`, or else the cores that this process may use; fewer within `at_most_threads`."""
    setting = os.environ.get("SELFREP_THREADS")
    if setting and (not setting.isdecimal() or int(setting) < 1):
        raise InputError(f"SELFREP_THREADS is {setting!r}; it must be a whole number, 1 or more")
    return min(int(setting) if setting else usable_cores(), _thread_limit.get())


@contextmanager
def at_most_threads(limit: int) -> Iterator[None]:
    """Use no more threads within the block. Each one holds batches in flight, so this bounds memory."""
    token = _thread_limit.set(min(limit, _thread_limit.get()))
    try:
        yield
    finally:
        _thread_limit.reset(token)


def is_memory_tight() -> bool:
    """Whether `at_most_threads` was told of room for only a few threads."""
    return _thread_limit.get() < _THREADS_IN_AMPLE_MEMORY


@functools.cache
def _pool(threads: int, process: int, is_background: bool) -> ThreadPoolExecutor:
    # Keyed by process too: a forked child inherits the pool but not its threads. Background work has a pool
    # of its own, or its waiting for the GIL would fill the places of kernels that could run.
    return ThreadPoolExecutor(threads, thread_name_prefix=_PREFIX)


class _QuickSwitching:
    """Shortens the interpreter's switch interval for as long as any of our threads have work.

    A thread needs the GIL between kernels, and by default waits 5 ms for it whenever another runs Python.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._usual = threading.RLock(), 0, 0.0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._usual = sys.getswitchinterval()
                sys.setswitchinterval(min(self._usual, _SWITCH_SECONDS))
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setswitchinterval(self._usual + 5e-7)  # It rounds down to whole microseconds.


_quick_switching = _QuickSwitching()


def stream_map(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, in order, on the pool, with only a few items in flight.

    Called from a pool thread it runs in place, so nested calls cannot deadlock.
    """
    threads = thread_count()
    if threads == 1 or threading.current_thread().name.startswith(_PREFIX):
        yield from map(work, items)
        return
    pool, pending = _pool(threads, os.getpid(), _is_background.get()), deque[Future[R]]()
    try:
        with _quick_switching:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def thread_map(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """`work` of each item, in order. A single item is done in place."""
    listed = list(items)
    return list(map(work, listed) if len(listed) < 2 else stream_map(work, listed))


class RunLater(Protocol):
    def __call__(self, task: Callable[[], R], /) -> Callable[[], R]:
        """Start a task, and return a function that waits for its result."""


@contextmanager
def in_background(max_waiting: int = sys.maxsize, *, bulky: bool = False) -> Iterator[RunLater]:
    """Yield a function that runs tasks in order on one more thread. The block ends when they all have.

    `bulky` tasks take much memory, so they run in place where it is tight.
    """
    pending: deque[Future[Any]] = deque()

    def run_later(task: Callable[[], R], /) -> Callable[[], R]:
        if thread_count() == 1 or (bulky and is_memory_tight()):
            result = task()
            return lambda: result
        while pending and (pending[0].done() or len(pending) >= max_waiting):
            pending.popleft().result()
        context = copy_context()
        context.run(_is_background.set, True)
        pending.append(thread.submit(context.run, task))
        return pending[-1].result

    thread = ThreadPoolExecutor(1)
    try:
        with _quick_switching:
            yield run_later
            for future in pending:
                future.result()
    finally:
        thread.shutdown(cancel_futures=True)


def even_slices(size: int, smallest: int) -> list[slice]:
    """Cut `range(size)` into one slice for each thread, or into fewer if they would be under `smallest`."""
    count = 1 if size < 2 * smallest else min(thread_count(), size // smallest)
    return [slice(a, b) for a, b in pairwise(size * part // count for part in range(count + 1))]


def run_tasks(
    work: Callable[[T], R],
    items: Sequence[T],
    executor: Executor | None,
    advance: Callable[[int], None] | None = None,
) -> list[R]:
    """`work` of each item, in order: on `executor`, which may be a cluster, or else on our own threads.

    The first failure is raised as soon as it is known, and cancels what has not started.
    """
    if executor is None:
        return thread_map(work, items)
    futures = [executor.submit(work, item) for item in items]
    try:
        for future in as_completed(futures):
            future.result()
            if advance:
                advance(1)
        return [future.result() for future in futures]
    finally:
        for future in futures:
            future.cancel()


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
