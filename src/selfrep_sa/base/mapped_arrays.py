"""Arrays that live in files, so that the system can page them out."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from selfrep_sa.base.arrays import U8

CHUNK_ROWS = 1 << 22


def map_file(path: str | os.PathLike[str]) -> U8:
    """Map a file read-only. Unlike `mmap`, Arrow keeps no descriptor open, so many shards can be mapped."""
    import pyarrow

    with pyarrow.memory_map(os.fspath(path)) as file:
        return np.frombuffer(file.read_buffer(), np.uint8)


def spooled(parts: Iterable[NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
    """Write the parts end to end to a temporary file, and map it. The file has no name, so a kill leaves
    none.
    """
    with tempfile.TemporaryFile() as file:
        for part in parts:
            file.write(np.ascontiguousarray(part).view(np.uint8).data)
        file.flush()
        return map_file(f"/dev/fd/{file.fileno()}").view(dtype) if file.tell() else np.empty(0, dtype)


def chunks(rows: NDArray[Any]) -> Iterator[tuple[int, NDArray[Any]]]:
    """Yield slices of a large array that are small enough to compute on, each with its start."""
    return ((start, rows[start : start + CHUNK_ROWS]) for start in range(0, max(len(rows), 1), CHUNK_ROWS))
