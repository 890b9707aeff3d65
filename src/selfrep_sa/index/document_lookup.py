"""From positions in a token array to the documents that hold them."""

import numpy as np
from numpy.typing import NDArray

from selfrep_sa.base.arrays import I64, U32, Bool, Out, budget_slices, offsets_of
from selfrep_sa.base.jit import as_int, helper, kernel, prefetch
from selfrep_sa.base.threads import thread_map

_LOOK_AHEAD = 16
_POSITIONS_PER_TASK = 1 << 20
_NEVER_COUNTED = 0xFFFFFFFF


class Locator:
    """Finds the run that holds a position in about constant time, from a table of evenly spaced positions.

    Args:
        offsets: Where each run, such as a document, starts; and then where the last one ends.
        spacing_bits: The table has an entry for every `2 ** spacing_bits` positions.
    """

    def __init__(self, offsets: I64, spacing_bits: int = 6):
        entries = np.diff(-(-offsets >> spacing_bits))
        self._table = offsets, np.repeat(np.arange(len(entries), dtype=np.uint32), entries), spacing_bits

    def documents(self, positions: NDArray[np.integer]) -> I64:
        """The number of the run that holds each position."""
        found = np.empty(len(positions), np.int64)
        _documents(*self._table, np.ascontiguousarray(positions, np.int64), found)
        return found

    def count_documents(self, positions: U32, low: I64, high: I64, counted: Bool | None = None) -> I64:
        """How many documents each `positions[low:high]` touches; of those that are `counted`, if given."""
        counts = high - low
        several = np.flatnonzero(counts > (counted is None))

        def count(part: slice) -> None:
            rows, last_seen = several[part], np.zeros(len(self._table[0]) - 1, np.uint32)
            if counted is not None:
                last_seen[~counted] = _NEVER_COUNTED
            distinct = np.empty(len(rows), np.int64)
            _count_documents(*self._table, positions, low[rows], high[rows], last_seen, distinct)
            counts[rows] = distinct

        thread_map(count, budget_slices(offsets_of(counts[several]), _POSITIONS_PER_TASK))
        return counts

    def count_positions(self, positions: U32, low: I64, high: I64, counted: Bool) -> I64:
        """How many of each `positions[low:high]` lie in the documents that are `counted`."""
        ranges = zip(low.tolist(), high.tolist(), strict=True)
        return np.array(
            [np.count_nonzero(counted[self.documents(positions[a:b])]) for a, b in ranges], np.int64
        )


@helper
def _document(offsets: I64, nearest: U32, spacing_bits: int, position: int) -> int:
    """The position is clamped, so that even a damaged shard is never read out of bounds."""
    position = max(min(position, offsets[-1] - 1), 0)
    document = as_int(nearest[np.uint64(position >> spacing_bits)])
    while offsets[np.uint64(document + 1)] <= position:
        document += 1
    return document


@kernel
def _documents(offsets: I64, nearest: U32, spacing_bits: int, positions: I64, found: Out[I64]) -> None:
    """A table entry and a few offsets for each position."""
    for i in range(len(positions)):
        prefetch(nearest, positions[np.uint64(min(i + _LOOK_AHEAD, len(positions) - 1))] >> spacing_bits)
        found[i] = _document(offsets, nearest, spacing_bits, positions[i])


@kernel
def _count_documents(
    offsets: I64,
    nearest: U32,
    spacing_bits: int,
    positions: U32,
    low: I64,
    high: I64,
    last_seen: Out[U32],
    counts: Out[I64],
) -> None:
    """`last_seen` holds, for each document, the last query that met it, from 1. O(occurrences)."""
    for query in range(len(low)):
        count = 0
        for position in positions[low[query] : high[query]]:
            document = np.uint64(_document(offsets, nearest, spacing_bits, position))
            count += last_seen[document] <= query
            last_seen[document] = max(last_seen[document], query + 1)
        counts[query] = count
