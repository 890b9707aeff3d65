"""The last step of the suffix sort: suffixes inside long repeats, where comparing on would be quadratic.

Each tied position, and the one after it, is named by its rank so far. The names in text order make a
much shorter string whose suffixes sort as the originals do: every run of tied names ends in a unique one.
"""

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Out, offsets_of
from selfrep_sa.base.jit import as_int, helper, kernel, popcount, prefetch
from selfrep_sa.index.sort.induced_sort import induced_sort
from selfrep_sa.index.sort.lcp import LONG, Lcp

_NAMED = 0x80  # set in the LCP entry of a named rank; depths are far below it
_NONE = 0xFFFFFFFF
_LOOK_AHEAD = 32


def sort_long_repeats(tokens: U32, suffixes: U32, lcp: U8, depth: int) -> Lcp:
    """Finish, in place, arrays that are right except within groups that share `depth` tokens."""
    marked = np.zeros(len(tokens) // 64 + 1, np.int64)
    ties = _mark(suffixes, lcp, depth, marked)
    if not ties:
        return Lcp(lcp, np.empty(0, np.uint32))
    marked_before = offsets_of(np.bitwise_count(marked.view(np.uint64)))
    count = int(marked_before[-1])
    names = np.empty(count, np.uint32)
    _name(suffixes, lcp, depth, marked, marked_before, names)
    order = induced_sort(names, count - ties)
    del names

    positions, shared = np.empty(count, np.uint32), np.empty(count, np.uint32)
    _list_marked(marked, positions)
    _place(order, positions, depth, lcp, suffixes, shared)
    _kasai(tokens, positions, depth, shared)
    # The positions have served, and their memory takes the long values.
    return Lcp(lcp, positions[: _write_lcp(order, shared, lcp, positions)].copy())


@helper
def _set_two(marked: I64, position: int) -> None:
    marked[position >> 6] |= 1 << (position & 63)
    marked[position + 1 >> 6] |= 1 << (position + 1 & 63)


@kernel
def _mark(suffixes: U32, lcp: U8, depth: int, marked: Out[I64]) -> int:
    """Set the bit of each tied position and of the one after it. Return how many ranks tie with the last."""
    ties = 0
    for rank in range(len(lcp)):
        if lcp[rank] == depth:
            ties += 1
            _set_two(marked, suffixes[rank - 1])
            _set_two(marked, suffixes[rank])
    return ties


@kernel
def _name(suffixes: U32, lcp: Out[U8], depth: int, marked: I64, marked_before: I64, names: Out[U32]) -> None:
    """Name the marked positions densely, in sorted order."""
    name = -1
    for rank in range(len(lcp)):
        prefetch(marked, suffixes[min(rank + _LOOK_AHEAD, len(lcp) - 1)] >> 6)
        word, bit = suffixes[rank] >> 6, as_int(suffixes[rank] & 63)
        if marked[word] >> bit & 1:
            name += lcp[rank] < depth
            lcp[rank] |= _NAMED
            names[marked_before[word] + popcount(marked[word] & ~(-1 << bit))] = name


@kernel
def _list_marked(marked: I64, positions: Out[U32]) -> None:
    listed = 0
    for word in range(len(marked)):
        bits = marked[word]
        while bits:
            positions[listed] = 64 * word + popcount(~bits & bits - 1)
            listed += 1
            bits &= bits - 1


@kernel
def _place(order: U32, positions: U32, depth: int, lcp: U8, suffixes: Out[U32], previous: Out[U32]) -> None:
    """Put the named suffixes in their final order, and note for each the one before it if the two tie."""
    i = 0
    for rank in range(len(lcp)):
        if lcp[rank] & _NAMED:
            prefetch(positions, order[min(i + _LOOK_AHEAD, len(order) - 1)])
            prefetch(previous, order[min(i + _LOOK_AHEAD, len(order) - 1)])
            suffixes[rank] = positions[order[i]]
            previous[order[i]] = suffixes[rank - 1] if lcp[rank] == _NAMED | depth else _NONE
            i += 1


@kernel
def _kasai(tokens: U32, positions: U32, depth: int, shared: Out[U32]) -> None:
    """Replace each predecessor by the LCP with it. In text order the LCP falls by one at most: O(n)."""
    length = 0
    for i in range(len(positions)):
        if shared[i] == _NONE:
            length = 0
            continue
        here, there = as_int(positions[i]), as_int(shared[i])
        length = max(length - 1, depth)
        while tokens[here + length] == tokens[there + length] != 0:
            length += 1
        shared[i] = length


@kernel
def _write_lcp(order: U32, shared: U32, lcp: Out[U8], long: Out[U32]) -> int:
    i = longs = 0
    for rank in range(len(lcp)):
        if lcp[rank] & _NAMED:
            prefetch(shared, order[min(i + _LOOK_AHEAD, len(order) - 1)])
            length = shared[order[i]]
            i += 1
            lcp[rank] = lcp[rank] ^ _NAMED if length == _NONE else min(length, LONG)
            if lcp[rank] == LONG:
                long[longs] = length
                longs += 1
    return longs
