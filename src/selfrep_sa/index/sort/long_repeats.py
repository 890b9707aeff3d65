"""The last stage of the suffix sort: suffixes inside long repeats, where comparing on would be quadratic.

The suffixes are sorted to some depth d. Among the suffixes that share d - 1 tokens, call the most frequent
next token the *usual* one, if it occurs twice. A position whose suffix goes on in any other way is a
*branch*; a document's end always makes one. Branches are about 1% of all positions, in copied text too.

Tied suffixes read the same text until one of them reaches a branch. So a tied group is in order once it is
sorted by each member's *step* (the distance to its next branch, and whether that turns to a smaller or a
larger token than the usual one), and then by the order of those branches. The order of the branches comes
from the suffix array of a short string, which has a symbol for each of them.
"""

from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I32, I64, U8, U32, Out
from selfrep_sa.base.jit import as_int, helper, kernel, popcount, prefetch
from selfrep_sa.base.threads import even_slices, thread_map
from selfrep_sa.index.sort.lcp import LONG, Lcp
from selfrep_sa.index.sort.tied_groups import sort_groups, tied_ranks

# A branch is packed as its position, a bit that is set if it turns to a larger token, and a rank.
_RANK_BITS = 30
_RANK_MASK = (1 << _RANK_BITS) - 1
_POSITION_SHIFT = _RANK_BITS + 1
_LAST_STEP = (1 << 31) - 1
_SMALLEST_SHARE = 1 << 14
_LOOK_AHEAD = 24


@dataclass(frozen=True, eq=False)
class _SortedBranches:
    by_position: I64
    """The packed branches in text order, each with its rank among the branches."""
    bitmap: I64
    """For every 32 positions, a bit for each branch, and above those the number of earlier branches."""
    positions: U32
    """By rank."""
    lcp_tree: U32
    """A segment tree of minima, whose leaves are the LCP array of the branches."""


def find_branches(keys: I64, lcp: U8, depth: int, position_bits: int, first_rank: int) -> I64:
    """The packed branches among whole buckets, each with the first rank that shares its `depth` tokens."""
    branches = np.empty(len(keys), np.int64)
    return branches[: _find_branches(keys, lcp, depth, position_bits, first_rank, branches)].copy()


def sort_long_repeats(
    tokens: U32, suffixes: U32, lcp: U8, depth: int, branches: I64, chunks: list[slice]
) -> Lcp:
    """Finish, in place, arrays that are right except within the groups that share `depth` tokens."""
    if not len(branches):
        return Lcp(lcp, np.empty(0, np.uint32))
    finish = partial(_sort_ties, suffixes, lcp, depth, _sort_branches(tokens, branches, depth))
    long = dict(zip((chunk.start for chunk in chunks), thread_map(finish, chunks), strict=True))
    return Lcp(lcp, np.concatenate([long[start] for start in sorted(long)]))


def _sort_branches(tokens: U32, branches: I64, depth: int) -> _SortedBranches:
    """Sorts `branches` by position, and replaces the rank in each by its rank among the branches."""
    branches.sort()
    order = _suffix_order(_symbols(branches))
    count = len(branches)
    positions, previous = np.empty(count, np.uint32), np.empty(count, np.int64)
    bitmap = np.zeros(len(tokens) // 32 + 1, np.int64)
    _rank_branches(order, branches, positions, previous, bitmap)
    tree = np.empty(2 * count, np.uint32)
    thread_map(
        lambda part: _kasai(tokens, branches[part], previous[part], depth, tree[count:]),
        even_slices(count, _SMALLEST_SHARE),
    )
    _fill_tree(tree)
    return _SortedBranches(branches, bitmap, positions, tree)


def _symbols(branches: I64) -> I64:
    symbols = np.empty_like(branches)
    _spell_branches(branches, symbols)
    return symbols


def _suffix_order(symbols: I64) -> I64:
    """The suffix array of a string whose last symbol is unique.

    A unique symbol ends every comparison. So only repeated symbols, and the one after each, are sorted on.
    """
    order = np.argsort(symbols)
    names = np.zeros(len(order) + 1, np.int32)
    name_count = _name_repeated(symbols, order, names)
    del symbols
    named = np.flatnonzero(names[:-1])
    if len(named):
        order[names[order] > 0] = named[_sort_names(names[named], name_count)]
    return order


def _sort_names(names: I32, largest: int) -> I32:
    """libdivsufsort sorts bytes, so each name is spelled in as few as will do."""
    width = (largest.bit_length() + 7) // 8
    spelled = names.astype(">u4").view(np.uint8).reshape(-1, 4)[:, 4 - width :].flatten()
    divsufsort, openmp = _divsufsort()
    # Its OpenMP threads would ignore SELFREP_THREADS, and would hang a process that is forked later.
    with openmp.limit(limits=1):
        starts = divsufsort(spelled)
    return starts[starts % width == 0] // width


@cache
def _divsufsort() -> tuple[Any, Any]:
    from pydivsufsort import divsufsort
    from threadpoolctl import ThreadpoolController

    return divsufsort, ThreadpoolController().select(user_api="openmp")


def _sort_ties(suffixes: U32, lcp: U8, depth: int, branches: _SortedBranches, chunk: slice) -> U32:
    """Finish whole buckets, and return their long LCP values."""
    suffixes, lcp = suffixes[chunk], lcp[chunk]
    tied, keys = tied_ranks(lcp, depth), np.empty(len(lcp), np.int64)
    _key_by_next_branch(suffixes, tied, branches.bitmap, branches.by_position, keys)
    sort_groups(keys, lcp, tied, depth)
    long_count = _unpack_ties(keys, depth, branches.positions, branches.lcp_tree, tied, suffixes, lcp)
    del keys
    return tied[:long_count].copy()


@kernel
def _find_branches(
    keys: I64, lcp: U8, depth: int, position_bits: int, first_rank: int, branches: Out[I64]
) -> int:
    """Visit each group that shares `depth - 1` tokens and then splits, twice: O(n) in all."""
    listed = stop = 0
    for split in range(len(lcp)):
        if lcp[split] != depth - 1 or split < stop:
            continue
        start = split - 1
        while lcp[start] == depth:
            start -= 1
        usual, usual_size, child, stop = len(lcp), 1, start, start + 1
        while stop < len(lcp) and lcp[stop] >= depth - 1:
            child = child if lcp[stop] == depth else stop
            stop += 1
            if stop - child > usual_size:
                usual, usual_size = child, stop - child
        for rank in range(start, stop):
            child = child if lcp[rank] == depth else rank
            if child != usual:
                position = keys[rank] & (1 << position_bits) - 1
                branches[listed] = (position << 1 | (child > usual)) << _RANK_BITS | first_rank + child
                listed += 1
    return listed


@helper
def _step(position: int, branch: int) -> int:
    """Turning to a smaller token sorts first the sooner it happens; turning to a larger one, last."""
    return (branch >> _POSITION_SHIFT) - position ^ _LAST_STEP * (branch >> _RANK_BITS & 1)


@kernel
def _spell_branches(branches: I64, symbols: Out[I64]) -> None:
    """A branch's symbol is its rank so far, then its step to the next branch. O(branches)."""
    for i in range(len(branches)):
        step = _step(branches[i] >> _POSITION_SHIFT, branches[min(i + 1, len(branches) - 1)])
        symbols[i] = (branches[i] & _RANK_MASK) << 31 | step


@kernel
def _name_repeated(symbols: I64, order: I64, names: Out[I32]) -> int:
    """Number from 1, in sorted order, the repeated symbols and the one after each. O(symbols)."""
    for i in range(1, len(order)):
        if symbols[order[i]] == symbols[order[i - 1]]:
            names[order[i]] = names[order[i] + 1] = names[order[i - 1]] = names[order[i - 1] + 1] = 1
    name, last = 0, -1
    for at in order:
        if names[at]:
            name += symbols[at] != last
            names[at], last = name, symbols[at]
    return name


@kernel
def _rank_branches(
    order: I64, branches: Out[I64], positions: Out[U32], previous: Out[I64], bitmap: Out[I64]
) -> None:
    """Give each branch its final rank, and in `previous` the position before it if the two tied, or -1.

    It also fills the bitmap. O(branches + n / 32).
    """
    last_group = last_position = -1
    for rank in range(len(order)):
        prefetch(branches, order[min(rank + _LOOK_AHEAD, len(order) - 1)])
        branch = branches[order[rank]]
        previous[order[rank]] = last_position if branch & _RANK_MASK == last_group else -1
        last_group, last_position = branch & _RANK_MASK, branch >> _POSITION_SHIFT
        branches[order[rank]], positions[rank] = branch & ~_RANK_MASK | rank, last_position
    for branch in branches:
        bitmap[branch >> _POSITION_SHIFT + 5] |= 1 << (branch >> _POSITION_SHIFT & 31)
    earlier = 0
    for word in range(len(bitmap)):
        bits = bitmap[word]
        bitmap[word] = earlier << 32 | bits
        earlier += popcount(bits)


@kernel
def _kasai(tokens: U32, branches: I64, previous: I64, depth: int, lcp: Out[U32]) -> None:
    """Kasai's method on the branches: in text order, the end of a match never moves back, so it is O(n).

    A branch that did not tie gets `depth - 1`, which is right wherever it is read.
    """
    end = 0
    for i in range(len(branches)):
        here, length = branches[i] >> _POSITION_SHIFT, depth - 1
        if previous[i] >= 0:
            ours, theirs, length = tokens[here:], tokens[previous[i] :], max(end - here, depth)
            while ours[np.uint64(length)] == theirs[np.uint64(length)] != 0:
                length += 1
            end = here + length
        lcp[branches[i] & _RANK_MASK] = length


@kernel
def _fill_tree(tree: Out[U32]) -> None:
    """Each inner node becomes the smaller of its two children. O(leaves)."""
    for node in range(len(tree) // 2 - 1, 0, -1):
        tree[node] = min(tree[2 * node], tree[2 * node + 1])


@helper
def _range_minimum(tree: U32, first: int, last: int) -> int:
    """The least of the leaves from `first` to `last`, in O(log(last - first))."""
    low, high = first + len(tree) // 2, last + len(tree) // 2
    least = min(tree[np.uint64(low)], tree[np.uint64(high)])
    while high - low > 1:
        low, high = low + 1 >> 1, high - 1 >> 1
        least = min(least, tree[np.uint64(low)], tree[np.uint64(high)])
    return as_int(least)


@kernel
def _key_by_next_branch(suffixes: U32, tied: U32, bitmap: I64, branches: I64, keys: Out[I64]) -> None:
    """A tied suffix's key is its step, then the rank of its next branch. Two table look-ups for each."""
    last = len(tied) - 1
    for i in range(len(tied)):
        prefetch(bitmap, suffixes[tied[np.uint64(min(i + _LOOK_AHEAD, last))]] >> 5)
        position = as_int(suffixes[tied[i]])
        word = bitmap[np.uint64(position >> 5)]
        keys[tied[i]] = (word >> 32) + popcount(word & (2 << (position & 31)) - 1)
    for i in range(len(tied)):
        prefetch(branches, keys[tied[np.uint64(min(i + _LOOK_AHEAD, last))]])
        branch = branches[np.uint64(keys[tied[i]])]
        keys[tied[i]] = _step(as_int(suffixes[tied[i]]), branch) << _RANK_BITS | branch & _RANK_MASK


@kernel
def _unpack_ties(
    keys: I64, depth: int, positions: U32, tree: U32, tied: Out[U32], suffixes: Out[U32], lcp: Out[U8]
) -> int:
    """Turn sorted keys into positions and LCP values, with at most one range minimum for each.

    Neighbours share the text up to the nearer of their branches, and then what those two share. The long
    values overwrite the part of `tied` that has been read; the result is their number.
    """
    long_count = last_step = last_distance = last_branch = 0
    for i in range(len(tied)):
        ahead = keys[tied[np.uint64(min(i + _LOOK_AHEAD, len(tied) - 1))]] & _RANK_MASK
        prefetch(positions, ahead)
        prefetch(tree, len(positions) + ahead)
        rank = tied[i]
        step, branch = keys[rank] >> _RANK_BITS, keys[rank] & _RANK_MASK
        distance = min(step, _LAST_STEP - step)
        suffixes[rank] = positions[np.uint64(branch)] - distance
        if lcp[rank] == depth:
            beyond = _range_minimum(tree, last_branch + 1, branch) if step == last_step else depth - 1
            length = min(distance, last_distance) + beyond
            lcp[rank], tied[np.uint64(long_count)] = min(length, LONG), length
            long_count += length >= LONG
        last_step, last_distance, last_branch = step, distance, branch
    return long_count
