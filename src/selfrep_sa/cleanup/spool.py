"""Large arrays: grown on disk, so that a corpus need not fit in memory, and used as sorted sets."""

import mmap
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from selfrep_sa.arrays import I64, Bool

CHUNK_ROWS = 1 << 22


def spooled(parts: Iterable[NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
    """The parts end to end, mapped from a temporary file that has no name and so outlives no kill."""
    with tempfile.TemporaryFile() as file:
        for part in parts:
            file.write(np.ascontiguousarray(part).view(np.uint8).data)
        file.flush()
        return np.frombuffer(
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.tell() else b"", dtype
        )


def distinct(*arrays: I64) -> I64:
    """Their values, sorted. `np.unique` hashes, which takes many times as long on packed keys."""
    values = np.sort(np.concatenate(arrays))
    return values[np.append(True, values[1:] != values[:-1])[: len(values)]]


def is_among(values: I64, ordered: I64) -> Bool:
    """`np.isin` for a sorted second array, which it need not read whole."""
    return ordered.searchsorted(values, "right") > ordered.searchsorted(values)


def chunks(rows: NDArray[Any]) -> Iterator[tuple[int, NDArray[Any]]]:
    """Pieces small enough to compute on, each with its start."""
    return ((start, rows[start : start + CHUNK_ROWS]) for start in range(0, max(len(rows), 1), CHUNK_ROWS))
