"""Array types for annotations, and small helpers for ragged arrays and sorted sets."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, TypeVar

import numpy as np
from numpy.typing import NDArray

Bool = NDArray[np.bool_]
U8 = NDArray[np.uint8]
U32 = NDArray[np.uint32]
I32 = NDArray[np.int32]
I64 = NDArray[np.int64]
F64 = NDArray[np.float64]

_FEW_ROWS = 1024

T = TypeVar("T")
Out = Annotated[T, "written"]
"""Marks an array that a kernel writes. All others may be read-only."""


def offsets_of(lengths: NDArray[np.integer] | Bool) -> I64:
    """Return where each of these consecutive runs starts, and then where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=offsets[1:])
    return offsets


def concatenated_ranges(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> I64:
    """Return `start, start + 1, ...` for each start and length, end to end."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])


def budget_slices(offsets: I64, budget: int) -> list[slice]:
    """Group consecutive runs into slices of at most `budget` elements; a longer run stands alone."""
    if len(offsets) > 1 and offsets[-1] - offsets[0] <= budget:
        return [slice(0, len(offsets) - 1)]
    slices, start = [], 0
    while start < len(offsets) - 1:
        stop = max(start + 1, int(np.searchsorted(offsets, offsets[start] + budget, "right")) - 1)
        slices.append(slice(start, stop))
        start = stop
    return slices


def sorted_order(*keys: NDArray[np.integer]) -> I64:
    """Return the stable order by the first key, then the second, and so on.

    Keys are packed with the row numbers, since sorting plain integers is many times quicker than `lexsort`.
    """
    size, row_bits = len(keys[0]), len(keys[0]).bit_length()
    widths = [(int(key.max()) - int(key.min())).bit_length() for key in keys] if size >= _FEW_ROWS else []
    if not widths or max(widths) + row_bits > 63:
        return np.lexsort(keys[::-1])
    order = rows = np.arange(size)
    left = list(zip(keys, widths, strict=True))
    while left:
        packed, used = np.zeros(size, np.int64), row_bits
        while left and used + left[-1][1] <= 63:
            key, width = left.pop()
            packed |= (key.astype(np.int64) - int(key.min())) << used
            used += width
        order = order[np.sort(packed[order] | rows) & (1 << row_bits) - 1]
    return order


def rank_among_equals(keys: I64) -> I64:
    """Return for each key how many earlier ones equal it."""
    order, ranks = sorted_order(keys), np.empty(len(keys), np.int64)
    ranks[order] = np.arange(len(keys)) - keys[order].searchsorted(keys[order])
    return ranks


def first_of_each(values: NDArray[np.integer]) -> I64:
    """Return the first index of each distinct value, in ascending order of the values."""
    order = sorted_order(values)
    return order[_starts_of_runs(values[order])]


def groups_of(keys: I64) -> Iterator[tuple[int, I64]]:
    """Yield each distinct key in ascending order, with the indices that have it."""
    order = sorted_order(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=keys.min(initial=0) - 1)).tolist()
    for start, stop in pairwise([*starts, len(keys)]):
        yield int(keys[order[start]]), order[start:stop]


def distinct(*arrays: I64) -> I64:
    """Return the distinct values of the arrays, sorted. `np.unique` is far slower on packed keys."""
    values = np.sort(np.concatenate(arrays))
    return values[_starts_of_runs(values)]


def _starts_of_runs(values: NDArray[np.integer]) -> Bool:
    return np.append(True, values[1:] != values[:-1])[: len(values)]


def is_among(values: NDArray[np.integer], ordered: NDArray[np.integer]) -> Bool:
    """Which values occur in the sorted array `ordered`. Unlike `np.isin`, this does not read all of it."""
    return ordered.searchsorted(values, "right") > ordered.searchsorted(values)
