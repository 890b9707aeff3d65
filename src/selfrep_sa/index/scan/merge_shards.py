"""Merging sorted runs of suffixes from several shards, with their LCPs.

A suffix is named by a key: its shard's number above bit 32, its position below. A long duplicate would be
compared afresh for each of its suffixes, so a memo notes how far two places that were compared went on.
"""

from collections.abc import Sequence

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Out
from selfrep_sa.base.jit import as_int, helper, kernel, load_u32, prefetch

POSITION_BITS = 32
POSITION_MASK = (1 << POSITION_BITS) - 1

_MEMO_EVERY = 32
_MOST_MEMO_BITS = 21
_LOOK_AHEAD = 12
_MOST_HASHED = 8
_MULTIPLIER = 0x2545F4914F6CDD1D
# A shard's row in the table that the kernel reads.
_TOKENS, _LAST_POSITION, _GLOBAL_IDS, _LAST_ID = range(4)
_ROW = 4


class Merger:
    """`global_ids[s]` takes the token ids of shard `s` to ids in which all shards sort alike."""

    def __init__(self, tokens: Sequence[U32], global_ids: Sequence[U32]):
        self._keep_alive = tokens, global_ids
        rows = [
            [t.ctypes.data, len(t) - 1, g.ctypes.data, len(g) - 1]
            for t, g in zip(tokens, global_ids, strict=True)
        ]
        self._shards = np.array(rows, np.int64).ravel()
        self._memo_bits = min((sum(map(len, tokens)) // _MEMO_EVERY + 1).bit_length(), _MOST_MEMO_BITS)
        self._memo = np.zeros(3 << self._memo_bits, np.int64)

    def merge(self, keys: I64, lcp: U32, bounds: I64, n: int) -> tuple[I64, U32]:
        """Merge the runs between `bounds`, given in shard order, in O(size log runs). Reuses its input.

        Most suffixes whose first `n` tokens no other has are dropped first, which is most of them all.
        """
        bits = (8 * len(keys) + 1).bit_length()
        slots, seen = np.empty(len(keys), np.int64), np.zeros(1 << bits, np.uint8)
        _drop_singles(self._shards, n, bits, slots, seen, bounds, keys, lcp)
        keys, lcp, bounds = keys[: bounds[-1]], lcp[: bounds[-1]], np.unique(bounds)
        spare_keys, spare_lcp = np.empty_like(keys), np.empty_like(lcp)
        while len(bounds) > 2:
            if len(bounds) % 2 == 0:
                bounds = np.append(bounds, bounds[-1])
            _merge_pairs(self._shards, self._memo, self._memo_bits, bounds, keys, lcp, spare_keys, spare_lcp)
            keys, lcp, spare_keys, spare_lcp = spare_keys, spare_lcp, keys, lcp
            bounds = bounds[::2].copy()
        return keys, lcp


@helper
def _token(shards: I64, key: int) -> int:
    """The global id at `key`. Clamped, so that even a rotten shard is never read out of bounds."""
    row = (key >> POSITION_BITS) * _ROW
    position = key & POSITION_MASK
    if position >= shards[row + _LAST_POSITION]:
        return 0
    token = load_u32(shards[row + _TOKENS], position)
    return load_u32(shards[row + _GLOBAL_IDS], min(token, shards[row + _LAST_ID]))


@helper
def _prefetch_tokens(shards: I64, key: int) -> None:
    prefetch(shards[(key >> POSITION_BITS) * _ROW + _TOKENS], key & POSITION_MASK)


@helper
def _memo_slot(a: int, b: int, bits: int) -> int:
    return 3 * (((a * _MULTIPLIER + b) * _MULTIPLIER >> 64 - bits) & (1 << bits) - 1)


@helper
def _extend(shards: I64, memo: I64, memo_bits: int, a: int, b: int, known: int) -> int:
    """The LCP of suffixes `a` and `b`, which is at least `known`. A lost memo entry only costs time."""
    length, recalled = known, 0
    while True:
        token = _token(shards, a + length)
        if token == 0 or token != _token(shards, b + length):
            break
        if (a + length) % _MEMO_EVERY == 0:
            slot = _memo_slot(a + length, b + length, memo_bits)
            if memo[slot] == a + length and memo[slot + 1] == b + length:
                recalled = memo[slot + 2]
                break
        length += 1
    if length + recalled - known >= _MEMO_EVERY:
        for at in range(known + -(a + known) % _MEMO_EVERY, length, _MEMO_EVERY):
            slot = _memo_slot(a + at, b + at, memo_bits)
            memo[slot], memo[slot + 1], memo[slot + 2] = a + at, b + at, length + recalled - at
    return length + recalled


@kernel
def _drop_singles(
    shards: I64,
    n: int,
    bits: int,
    slots: Out[I64],
    seen: Out[U8],
    bounds: Out[I64],
    keys: Out[I64],
    lcp: Out[U32],
) -> None:
    """Keep the suffixes whose leading tokens hash like another's. A collision only keeps one more."""
    for i in range(len(keys)):
        _prefetch_tokens(shards, keys[min(i + _LOOK_AHEAD, len(keys) - 1)])
        mixed = 0
        for k in range(min(n, _MOST_HASHED)):
            token = _token(shards, keys[i] + k)
            mixed = (mixed + token) * _MULTIPLIER
            if token == 0:
                break
        slots[i] = mixed >> 64 - bits & (1 << bits) - 1
    for slot in slots:
        seen[slot] = min(seen[slot] + 1, 2)
    kept = start = 0
    for run in range(1, len(bounds)):
        shared = 0
        for i in range(start, bounds[run]):
            shared = min(shared, as_int(lcp[i]))
            keys[kept], lcp[kept] = keys[i], shared
            keep = seen[slots[i]] == 2
            kept += keep
            shared = POSITION_MASK if keep else shared
        start, bounds[run] = bounds[run], kept


@kernel
def _merge_pairs(
    shards: I64,
    memo: Out[I64],
    memo_bits: int,
    bounds: I64,
    keys: I64,
    lcp: U32,
    merged: Out[I64],
    merged_lcp: Out[U32],
) -> None:
    """Each head knows what it shares with the last suffix put out; tokens are read only when that ties."""
    for pair in range(0, len(bounds) - 1, 2):
        a, a_end, b_end = bounds[pair], bounds[pair + 1], bounds[pair + 2]
        b, a_shared, b_shared = a_end, 0, 0
        for out in range(a, b_end):
            from_a = b == b_end or (a < a_end and a_shared > b_shared)
            shared = a_shared if from_a else b_shared
            if a < a_end and b < b_end and a_shared == b_shared:
                length = _extend(shards, memo, memo_bits, keys[a], keys[b], shared)
                from_a = _token(shards, keys[a] + length) <= _token(shards, keys[b] + length)
                a_shared = b_shared = length
            taken = a if from_a else b
            merged[out], merged_lcp[out] = keys[taken], shared
            following = as_int(lcp[min(taken + 1, b_end - 1)])
            if from_a:
                a, a_shared = a + 1, following
            else:
                b, b_shared = b + 1, following
            _prefetch_tokens(shards, keys[min(taken + _LOOK_AHEAD, b_end - 1)] + 4)
