"""Putting sorted runs of suffixes from several shards in one order, with their LCP values.

Suffixes whose n-gram is too rare are dropped by its hash, and that is most of them. The rest are sorted
afresh by their first eight tokens, which is quicker than merging many runs. Only those that still tie are
merged. A long duplicate would be compared anew for each of its suffixes, so a memo notes how far the text at
two compared addresses went on alike.

Each suffix is on another page of memory, which costs more than all else. So its tokens are copied out once,
in a pass that does nothing more, and are translated afterwards.
"""

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Out
from selfrep_sa.base.jit import as_int, helper, kernel, prefetch
from selfrep_sa.index.query.shard_tokens import (
    POSITION_BITS,
    ShardTokens,
    own_token,
    prefetch_token,
    shard_at,
    token_at,
    translated,
)
from selfrep_sa.index.scan.ngram_groups import WantedGroups, in_large_groups, in_left_maximal_groups
from selfrep_sa.index.sort.tied_groups import extend_lcp, sort_groups, tied_ranks

_KEY_DEPTH = 8
_WIDTH = 1 + _KEY_DEPTH  # A window starts with the token before the suffix.
_SLOTS_PER_SUFFIX = 3
_MAX_SLOT_COUNT = 255
_MEMO_EVERY = 32
_MAX_MEMO_BITS = 21
_LOOK_AHEAD = 64
_MULTIPLIER = 0x2545F4914F6CDD1D


class Merger:
    """Merges blocks for one thread, and keeps its memo from block to block."""

    def __init__(self, tokens: ShardTokens, wanted: WantedGroups):
        self._tokens, self._wanted = tokens, wanted
        self._n = min(wanted.n, _KEY_DEPTH)
        self._memo_bits = min((tokens.size // _MEMO_EVERY + 1).bit_length(), _MAX_MEMO_BITS)
        self._memo = np.zeros(3 << self._memo_bits, np.int64)
        self._windows = np.empty(0, np.uint32)

    def merge(self, addresses: I64, lcp: U32) -> tuple[I64, U32, U32]:
        """Sort a run of each shard, given end to end with each shard's own `lcp`, in O(size log size).

        The result has all the wanted groups, and perhaps others; with each suffix's previous token. The
        arguments are overwritten.
        """
        table, wanted = self._tokens.table, self._wanted
        bits = min((_SLOTS_PER_SUFFIX * len(addresses) + 1).bit_length(), 32)
        slots, counts = np.empty(len(addresses), np.uint32), np.zeros(1 << bits, np.uint8)
        if len(self._windows) < _WIDTH * len(addresses):
            self._windows = np.empty(_WIDTH * len(addresses), np.uint32)
        windows = self._windows
        _copy_windows(table, addresses, windows)
        _hash_ngrams(table, addresses, windows, self._n, bits, slots)
        size = _list_frequent(slots, min(wanted.min_occurrences, _MAX_SLOT_COUNT), counts)
        previous = np.empty(size, np.uint32)
        _keep_translated(table, slots[:size], addresses, lcp, windows, previous)
        del slots, counts

        order, shared = self._sort_by_keys(windows, size)
        kept = in_large_groups(shared, self._n, wanted.min_occurrences)
        order, shared = order[kept], shared[kept]
        previous = previous[order]
        if wanted.left_maximal:
            kept = in_left_maximal_groups(shared, self._n, previous)
            order, shared, previous = order[kept], shared[kept], previous[kept]

        addresses, lcp = addresses[order], lcp[order]
        # Ties that all follow one token hold no maximal repeat, so their order does not matter.
        ties = in_large_groups(shared, _KEY_DEPTH, 2)
        if wanted.left_maximal:
            ties = ties[in_left_maximal_groups(shared[ties], _KEY_DEPTH, previous[ties])]
        merged, merged_lcp = addresses[ties], lcp[ties]
        spare = np.empty(len(ties) + 1, np.int64), np.empty_like(merged), np.empty_like(merged_lcp)
        _merge_ties(table, self._memo, self._memo_bits, shared[ties], *spare, merged, merged_lcp)
        moved = merged != addresses[ties]
        previous[ties[moved]] = self._tokens.windows(merged[moved] - 1, 1).ravel()
        addresses[ties], shared[ties] = merged, merged_lcp
        return addresses, shared, previous

    def _sort_by_keys(self, windows: U32, size: int) -> tuple[I64, U32]:
        """A stable order by the first `_KEY_DEPTH` tokens, and how many of those each neighbour shares."""
        token_bits, row_bits = self._tokens.token_bits, size.bit_length()
        packed = (64 - row_bits) // token_bits
        keys, shared = np.arange(size), np.zeros(size, np.uint8)
        for depth in range(0, _KEY_DEPTH if len(keys) else 0, packed):
            tied, layout = tied_ranks(shared, depth), (min(packed, _KEY_DEPTH - depth), token_bits, row_bits)
            _pack_keys(windows, tied, depth, *layout, keys)
            sort_groups(keys, shared, tied, depth)
            extend_lcp(keys, shared, depth, *layout)
        keys &= (1 << row_bits) - 1
        return keys, shared.astype(np.uint32)


@kernel
def _copy_windows(table: I64, addresses: I64, windows: Out[U32]) -> None:
    """A row for each suffix, in its own shard's ids, at about one cache miss each."""
    for i in range(len(addresses)):
        ahead = addresses[np.uint64(min(i + _LOOK_AHEAD, len(addresses) - 1))]
        prefetch_token(table, ahead - 1)
        prefetch_token(table, ahead + _KEY_DEPTH - 1)
        address, tokens = addresses[i], shard_at(table, addresses[i])[0]
        for k in range(_WIDTH):
            windows[np.uint64(i * _WIDTH + k)] = own_token(tokens, address, k - 1)


@kernel
def _hash_ngrams(table: I64, addresses: I64, windows: U32, n: int, bits: int, slots: Out[U32]) -> None:
    """Hash the first `n` tokens of each suffix. Equal n-grams get equal slots. O(n) each."""
    for i in range(len(addresses)):
        ids, mixed = shard_at(table, addresses[i])[1], 0
        ahead = min(i + _LOOK_AHEAD // 2, len(addresses) - 1) * _WIDTH
        prefetch(windows, ahead + 4 * _LOOK_AHEAD * _WIDTH)
        for k in range(_KEY_DEPTH):  # A constant bound lets the compiler unroll the loop.
            if k == n:
                break
            prefetch(ids, windows[np.uint64(ahead + 1 + k)])
            mixed = (mixed + translated(ids, windows[np.uint64(i * _WIDTH + 1 + k)])) * _MULTIPLIER
        slots[i] = mixed >> 64 - bits & (1 << bits) - 1


@kernel
def _list_frequent(slots: Out[U32], least: int, counts: Out[U8]) -> int:
    """Overwrite `slots` with the rows whose slot has `least` rows. A collision only keeps too many. O(n)."""
    for i in range(len(slots)):
        prefetch(counts, slots[np.uint64(min(i + _LOOK_AHEAD, len(slots) - 1))])
        counts[np.uint64(slots[i])] = min(counts[np.uint64(slots[i])] + 1, least)
    kept = 0
    for i in range(len(slots)):
        prefetch(counts, slots[np.uint64(min(i + _LOOK_AHEAD, len(slots) - 1))])
        frequent = counts[np.uint64(slots[i])] == least
        slots[np.uint64(kept)] = i
        kept += frequent
    return kept


@kernel
def _keep_translated(
    table: I64, rows: U32, addresses: Out[I64], lcp: Out[U32], windows: Out[U32], previous: Out[U32]
) -> None:
    """Move `rows` to the front. A window becomes `_KEY_DEPTH` shared ids, with zeros past a document."""
    for i in range(len(rows)):
        row = as_int(rows[i])
        addresses[i], lcp[i] = addresses[np.uint64(row)], lcp[np.uint64(row)]
        ids, inside = shard_at(table, addresses[i])[1], True
        # A window is fetched first, and some rows later the entries of `ids` that it names.
        ahead = as_int(rows[np.uint64(min(i + _LOOK_AHEAD, len(rows) - 1))]) * _WIDTH
        prefetch(windows, ahead)
        prefetch(windows, ahead + _KEY_DEPTH)
        ahead = as_int(rows[np.uint64(min(i + _LOOK_AHEAD // 4, len(rows) - 1))]) * _WIDTH
        for k in range(_WIDTH):
            prefetch(ids, windows[np.uint64(ahead + k)])
        previous[i] = translated(ids, windows[np.uint64(row * _WIDTH)])
        for k in range(_KEY_DEPTH):
            token = windows[np.uint64(row * _WIDTH + 1 + k)]
            inside &= token != 0
            windows[np.uint64(i * _KEY_DEPTH + k)] = translated(ids, token) * inside


@kernel
def _pack_keys(
    windows: U32, tied: U32, depth: int, packed: int, token_bits: int, row_bits: int, keys: Out[I64]
) -> None:
    """A key becomes the next tokens of its row of `windows`, then the number of that row. O(tied)."""
    mask = (1 << row_bits) - 1
    for i in range(len(tied)):
        prefetch(windows, (keys[tied[np.uint64(min(i + _LOOK_AHEAD, len(tied) - 1))]] & mask) * _KEY_DEPTH)
        row, key = keys[tied[i]] & mask, 0
        for k in range(packed):
            key = key << token_bits | windows[np.uint64(row * _KEY_DEPTH + depth + k)]
        keys[tied[i]] = key << row_bits | row


@helper
def _memo_slot(a: int, b: int, bits: int) -> int:
    return 3 * (((a * _MULTIPLIER + b) * _MULTIPLIER >> 64 - bits) & (1 << bits) - 1)


@helper
def _common_length(table: I64, memo: I64, memo_bits: int, a: int, b: int, known: int) -> int:
    """The LCP of suffixes `a` and `b`, which is at least `known`. A lost memo entry only costs time."""
    length, recalled = known, 0
    while True:
        token = token_at(table, a + length)
        if token == 0 or token != token_at(table, b + length):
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


@helper
def _merge_two(
    table: I64, memo: I64, memo_bits: int, middle: int, runs: I64, lcp: U32, merged: I64, merged_lcp: U32
) -> None:
    """Each head knows what it shares with the last suffix put out; tokens are read only when that ties."""
    a, b, end = 0, middle, len(runs)
    a_shared = b_shared = _KEY_DEPTH
    for out in range(end):
        from_a = b == end or (a < middle and a_shared > b_shared)
        shared = a_shared if from_a else b_shared
        if a < middle and b < end and a_shared == b_shared:
            length = _common_length(table, memo, memo_bits, runs[a], runs[b], shared)
            from_a = token_at(table, runs[a] + length) <= token_at(table, runs[b] + length)
            a_shared = b_shared = length
        taken = a if from_a else b
        merged[out], merged_lcp[out] = runs[taken], shared
        following = as_int(lcp[min(taken + 1, end - 1)])
        if from_a:
            a, a_shared = a + 1, following
        else:
            b, b_shared = b + 1, following
    for out in range(end):
        runs[out], lcp[out] = merged[out], merged_lcp[out]


@kernel
def _merge_ties(
    table: I64,
    memo: Out[I64],
    memo_bits: int,
    shared: U32,
    edges: Out[I64],
    spare: Out[I64],
    spare_lcp: Out[U32],
    addresses: Out[I64],
    lcp: Out[U32],
) -> None:
    """Finish each group that ties to `_KEY_DEPTH`, in O(size log shards) comparisons.

    A group is a sorted run from each of some shards, and within a run `lcp` is the shard's own.
    """
    runs = 0
    for i in range(len(shared)):
        prefetch_token(table, addresses[min(i + _LOOK_AHEAD, len(shared) - 1)] + _KEY_DEPTH)
        if runs == 0 or addresses[i] >> POSITION_BITS != addresses[i - 1] >> POSITION_BITS:
            edges[runs] = i
            runs += 1
        if i + 1 < len(shared) and shared[i + 1] == _KEY_DEPTH:
            continue
        edges[runs], width = i + 1, 1
        while width < runs:
            for run in range(0, runs - width, 2 * width):
                start, stop = edges[run], edges[min(run + 2 * width, runs)]
                middle, both, both_lcp = edges[run + width] - start, addresses[start:stop], lcp[start:stop]
                _merge_two(table, memo, memo_bits, middle, both, both_lcp, spare, spare_lcp)
            width *= 2
        lcp[edges[0]], runs = shared[edges[0]], 0
