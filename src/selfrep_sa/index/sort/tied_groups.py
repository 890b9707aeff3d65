"""Sorting groups of tied suffixes by integer keys, for the suffix sort and the merge of shards.

While the sort is at some depth, `lcp[rank] == depth` says that a rank ties with the one before it.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from selfrep_sa.base.arrays import I64, U8, U32, Out, offsets_of
from selfrep_sa.base.jit import as_int, kernel

U64 = NDArray[np.uint64]

_SMALL_GROUP = 24
_MEDIUM_GROUP = 2048
_ROW_WIDTHS = np.array([32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, _MEDIUM_GROUP])
_NEARLY_SORTED = 256  # With fewer descents than one in this many keys, merging runs beats quicksort.


def sort_groups(signed_keys: I64, lcp: U8, tied: U32, depth: int) -> None:
    """Sort the distinct keys of each group in place, as unsigned. `tied` lists the ranks of all groups."""
    keys, scratch = signed_keys.view(np.uint64), np.empty(_SMALL_GROUP, np.uint64)
    large = np.empty(3 * (len(tied) // _SMALL_GROUP + 1), np.int64)
    listed = _sort_small_groups(keys, lcp, tied, depth, scratch, large)
    groups = large[:listed].reshape(-1, 3)
    alone = groups[:, 1] > _MEDIUM_GROUP
    for start, size, runs in groups[alone].tolist():
        keys[start : start + size].sort(kind="stable" if runs * _NEARLY_SORTED < size else None)
    if not alone.all():
        _sort_as_rows(keys, *groups[~alone, :2].T)


def _sort_as_rows(keys: U64, starts: I64, sizes: I64) -> None:
    """Sort groups of like size as the padded rows of one matrix. A call for each would fight for the GIL."""
    order = np.argsort(sizes)
    starts, sizes = starts[order], sizes[order]
    classes = _ROW_WIDTHS.searchsorted(sizes)
    offsets = offsets_of(_ROW_WIDTHS[classes])
    rows = np.full(offsets[-1], np.iinfo(np.uint64).max, np.uint64)
    _copy_runs(keys, starts, sizes, offsets, rows)
    edges = offsets[classes.searchsorted(np.arange(len(_ROW_WIDTHS) + 1))].tolist()
    for width, (start, stop) in zip(_ROW_WIDTHS.tolist(), pairwise(edges), strict=True):
        if stop > start:
            rows[start:stop].reshape(-1, width).sort()
    _copy_runs(rows, offsets, sizes, starts, keys)


def tied_ranks(lcp: U8, depth: int) -> U32:
    """The ranks that tie with a neighbour."""
    tied = np.empty(len(lcp) + 1, np.uint32)
    return tied[: _list_tied(lcp, depth, tied)]


@kernel
def extend_lcp(keys: I64, lcp: Out[U8], depth: int, packed: int, token_bits: int, position_bits: int) -> None:
    """Extend the LCP of tied ranks by the tokens that their keys share, other than a document's end.

    It takes a pass over all ranks for each token, which vector instructions make quicker than skipping.
    """
    earlier, later, shared = keys[:-1], keys[1:], lcp[1:]
    for k in range(packed):
        mask, length = (1 << token_bits) - 1 << position_bits + (packed - 1 - k) * token_bits, depth + k
        for i in range(len(shared)):
            token = later[i] & mask
            shared[i] += (shared[i] == length) & (token == earlier[i] & mask) & (token != 0)


@kernel
def _list_tied(lcp: U8, depth: int, tied: Out[U32]) -> int:
    """One pass, in which every rank is written and only the tied ones are kept."""
    listed, ties_with_previous = 0, False
    for rank in range(len(lcp) - 1):
        ties_with_next = lcp[rank + 1] == depth
        tied[np.uint64(listed)] = rank
        listed += ties_with_previous | ties_with_next
        ties_with_previous = ties_with_next
    tied[listed] = len(lcp) - 1
    return listed + ties_with_previous


@kernel
def _sort_small_groups(
    keys: Out[U64], lcp: U8, tied: U32, depth: int, scratch: Out[U64], large: Out[I64]
) -> int:
    """Sort small groups by counting smaller keys, which is quadratic but has no branch to mispredict.

    Large groups that are out of order are listed in `large` as (start, size, monotone runs).
    """
    listed = i = 0
    while i < len(tied):
        start = as_int(tied[i])
        stop = start + 1
        while stop < len(lcp) and lcp[np.uint64(stop)] == depth:
            stop += 1
        group = keys[start:stop]
        size = len(group)
        i += size
        if size == 2:
            group[0], group[1] = min(group[0], group[1]), max(group[0], group[1])
            continue
        descents = 0
        for k in range(size - 1):
            descents += group[k] > group[k + 1]
        if descents and size <= _SMALL_GROUP:
            for k in range(size):
                key, smaller = group[k], 0
                for other in range(size):
                    smaller += group[other] < key
                scratch[np.uint64(smaller)] = key
            for k in range(size):
                group[k] = scratch[k]
        elif descents:
            large[listed], large[listed + 1], large[listed + 2] = start, size, min(descents, size - descents)
            listed += 3
    return listed


@kernel
def _copy_runs(source: U64, source_starts: I64, sizes: I64, target_starts: I64, target: Out[U64]) -> None:
    """Copy runs of keys from one array to another. O(keys)."""
    for run in range(len(sizes)):
        old, new = source[source_starts[run] :], target[target_starts[run] :]
        for k in range(sizes[run]):
            new[k] = old[k]
