"""From positions in a token array to the documents that hold them."""

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out
from selfrep_sa.base.jit import as_int, helper, kernel

_SHIFT = 6


class Locator:
    """Constant time a position: a table gives the document of every 64th."""

    def __init__(self, offsets: I64):
        self._offsets = offsets
        spans = np.diff(-(-offsets >> _SHIFT))
        self._nearest = np.repeat(np.arange(len(spans), dtype=np.uint32), spans)

    def documents(self, positions: U32) -> I64:
        found = np.empty(len(positions), np.int64)
        _documents(self._offsets, self._nearest, positions, found)
        return found

    def count_documents(self, positions: U32, low: I64, high: I64) -> I64:
        """How many documents each `positions[low:high]` touches."""
        counts = high - low
        several = np.flatnonzero(counts > 1)
        distinct = np.zeros(len(several), np.int64)
        last_seen = np.zeros(len(self._offsets), np.uint32)
        _count_documents(
            self._offsets, self._nearest, positions, low[several], high[several], last_seen, distinct
        )
        counts[several] = distinct
        return counts


@helper
def _document(offsets: I64, nearest: U32, position: int) -> int:
    position = min(position, offsets[-1] - 1)
    document = as_int(nearest[position >> _SHIFT])
    while offsets[document + 1] <= position:
        document += 1
    return document


@kernel
def _documents(offsets: I64, nearest: U32, positions: U32, found: Out[I64]) -> None:
    for i in range(len(positions)):
        found[i] = _document(offsets, nearest, positions[i])


@kernel
def _count_documents(
    offsets: I64, nearest: U32, positions: U32, low: I64, high: I64, last_seen: Out[U32], counts: Out[I64]
) -> None:
    for query in range(len(low)):
        for position in positions[low[query] : high[query]]:
            document = _document(offsets, nearest, position)
            counts[query] += last_seen[document] != query + 1
            last_seen[document] = query + 1
