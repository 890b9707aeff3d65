"""Compiling kernels in other processes, since numba's compiler uses one core. Its cache passes them on."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

from selfrep_sa.base import jit
from selfrep_sa.base.threads import thread_count

_MOST_PROCESSES = 3  # Each takes about 250 MB.


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """If a kernel must be compiled within the block, other cores start on those of all imported modules."""
    processes: list[subprocess.Popen[bytes]] = []

    def start() -> None:
        shares, modules = min(thread_count() - 1, _MOST_PROCESSES), dict.fromkeys(m for m, _ in jit.KERNELS)
        for share in range(0 if processes else shares):
            command = [sys.executable, "-P", "-m", __name__, str(share), str(shares), *modules]
            processes.append(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL))

    jit.BEFORE_COMPILING.append(start)
    try:
        yield
    finally:
        jit.BEFORE_COMPILING.remove(start)
        for process in processes:
            process.terminate()
            process.wait()


def _compile_share(share: int, shares: int, modules: list[str]) -> None:
    """Start from the last imported, which the first process is likely to need last."""
    for name in modules:
        import_module(name)
    for _, load in jit.KERNELS[::-1][share::shares]:
        load()


if __name__ == "__main__":
    _compile_share(int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:])
