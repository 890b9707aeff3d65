"""One run at a time for each output."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from selfrep_sa.errors import InputError


@contextmanager
def sole_writer(output: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    output = output.resolve()
    try:
        held = FileLock(output.with_name(f".{output.name}.lock")).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another run is writing {output}; wait for it, or choose another output") from None
    with held:
        yield
