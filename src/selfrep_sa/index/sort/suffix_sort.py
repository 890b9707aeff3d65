"""Sorting the suffixes of a token array: buckets by first token, then packed keys, then the long repeats.

A suffix ends with its document. A suffix sorts before its extensions, and equal ones by position.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Out, budget_slices, offsets_of
from selfrep_sa.base.jit import as_int, helper, kernel, prefetch
from selfrep_sa.base.threads import even_slices, thread_map
from selfrep_sa.index.sort.lcp import Lcp
from selfrep_sa.index.sort.long_repeats import sort_long_repeats

MAX_TOKENS = 1 << 28

_CHUNK = 1 << 18
_TRIAL = 1 << 14
_SMALL_GROUP = 64
_LOOK_AHEAD = 24
_MOST_PACKED = 8


@dataclass(frozen=True, eq=False)
class SuffixArray:
    """`suffixes[buckets[t]:buckets[t + 1]]` are the positions of token `t`. Document ends are left out."""

    suffixes: U32
    lcp: Lcp
    buckets: I64


@dataclass(frozen=True)
class _KeyLayout:
    """A key is the next `packed` tokens of a suffix, then its position."""

    packed: int
    token_bits: int
    position_bits: int


def sort_suffixes(tokens: U32, alphabet: int, *, key_bits: int = 63, key_depth: int = 9) -> SuffixArray:
    """Sort `tokens` (ids below `alphabet`, a 0 after each document) in O(n log n), whatever they hold.

    `key_bits` and `key_depth`, the depth to which keys are used, change the route and never the result.
    """
    token_bits, position_bits = max(1, (alphabet - 1).bit_length()), len(tokens).bit_length()
    packed = min(max(1, (key_bits - position_bits) // token_bits), _MOST_PACKED)
    layout = _KeyLayout(packed, token_bits, position_bits)
    keys, buckets = _bucket(tokens, alphabet, layout)
    size = len(keys)
    lcp = np.ones(size, np.uint8)
    lcp[buckets[buckets < size]] = 0

    depths = range(1, max(2, key_depth), packed)
    if size > _CHUNK and _is_mostly_copies(tokens, keys, lcp, buckets, layout, depths):
        depths = depths[:1]
    chunks = [slice(buckets[part.start], buckets[part.stop]) for part in budget_slices(buckets, _CHUNK)]
    chunks.sort(key=lambda chunk: chunk.start - chunk.stop)
    thread_map(partial(_sort_chunk, tokens, keys, lcp, layout, depths), chunks)

    _narrow(keys, keys.view(np.uint32), position_bits)
    keys.resize((size + 1) // 2, refcheck=False)
    suffixes = keys.view(np.uint32)[:size]
    return SuffixArray(suffixes, sort_long_repeats(tokens, suffixes, lcp, depths[-1] + packed), buckets)


def _bucket(tokens: U32, alphabet: int, layout: _KeyLayout) -> tuple[I64, I64]:
    """A key for each suffix, grouped by first token and in position order; and where each group starts."""
    parts = even_slices(len(tokens), max(_CHUNK, alphabet))
    counts = np.zeros((len(parts), alphabet), np.int64)
    thread_map(lambda k: _count(tokens[parts[k]], counts[k]), range(len(parts)))
    counts[:, 0] = 0
    buckets = offsets_of(counts.sum(axis=0))
    cursors = buckets[:-1] + counts.cumsum(axis=0) - counts
    keys = np.empty(buckets[-1], np.int64)
    widths = layout.packed, layout.token_bits, layout.position_bits
    thread_map(
        lambda k: _scatter(tokens, parts[k].start, parts[k].stop, cursors[k], keys, *widths),
        range(len(parts)),
    )
    return keys, buckets


def _is_mostly_copies(
    tokens: U32, keys: I64, lcp: U8, buckets: I64, layout: _KeyLayout, depths: range
) -> bool:
    """Whether deeper keys would be wasted: trials on a few buckets leave nearly every suffix tied."""
    tried = 0
    for quarter in (1, 2, 3):
        # From the first bucket that starts there to the last that fits; one too large tells nothing.
        start = buckets[buckets.searchsorted(quarter * len(keys) // 4)]
        trial = slice(start, buckets[buckets.searchsorted(start + _TRIAL, "right") - 1])
        tied = _sort_chunk(tokens, keys[trial].copy(), lcp[trial].copy(), layout, depths, slice(None))
        if tied < 0.9 * (trial.stop - trial.start):
            return False
        tried += tied
    return tried > _TRIAL


def _sort_chunk(tokens: U32, keys: I64, lcp: U8, layout: _KeyLayout, depths: range, chunk: slice) -> int:
    """Sort whole buckets, and count what stays tied. In a round, `lcp == depth` ties a rank with the last."""
    keys, lcp = keys[chunk], lcp[chunk]
    widths = layout.packed, layout.token_bits, layout.position_bits
    tied = np.arange(len(keys), dtype=np.uint32)
    scratch = np.empty(_SMALL_GROUP, np.int64)
    large = np.empty(3 * (len(keys) // _SMALL_GROUP + 1), np.int64)
    for depth in depths:
        if depth > 1:
            _refill(tokens, keys, tied, depth, *widths)
        left = large[: _sort_small_groups(keys, lcp, tied, depth, scratch, large)]
        for start, stop, descents in left.reshape(-1, 3).tolist():
            keys[start:stop].sort(kind="stable" if descents * 256 < stop - start else None)
        tied = tied[: _compare_neighbours(keys, lcp, tied, depth, *widths)]
    return len(tied)


@helper
def _pack(tokens: U32, at: int, packed: int, token_bits: int) -> int:
    """The next tokens from `at` as one integer, with zeros past the document's end."""
    key = 0
    for _ in range(packed):
        token = tokens[np.uint64(at)]
        key = key << token_bits | token
        at += token != 0
    return key


@kernel
def _count(tokens: U32, counts: Out[I64]) -> None:
    for token in tokens:
        counts[token] += 1


@kernel
def _scatter(
    tokens: U32,
    start: int,
    stop: int,
    cursors: Out[I64],
    keys: Out[I64],
    packed: int,
    token_bits: int,
    position_bits: int,
) -> None:
    for position in range(start, stop):
        prefetch(keys, cursors[tokens[min(position + _LOOK_AHEAD, stop - 1)]])
        token = tokens[position]
        if token:
            keys[np.uint64(cursors[token])] = (
                _pack(tokens, position + 1, packed, token_bits) << position_bits | position
            )
            cursors[token] += 1


@kernel
def _refill(
    tokens: U32, keys: Out[I64], tied: U32, depth: int, packed: int, token_bits: int, position_bits: int
) -> None:
    mask = (1 << position_bits) - 1
    for i in range(len(tied)):
        prefetch(tokens, (keys[tied[min(i + _LOOK_AHEAD, len(tied) - 1)]] & mask) + depth)
        position = keys[tied[i]] & mask
        keys[tied[i]] = _pack(tokens, position + depth, packed, token_bits) << position_bits | position


@kernel
def _sort_small_groups(
    keys: Out[I64], lcp: U8, tied: U32, depth: int, scratch: Out[I64], large: Out[I64]
) -> int:
    """Sort small groups by counting smaller keys, which has no branch to miss.

    Large groups that are out of order go in `large` as (start, stop, descents).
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
        elif size <= _SMALL_GROUP:
            for k in range(size):
                key, smaller = group[k], 0
                for other in range(size):
                    smaller += group[other] < key
                scratch[np.uint64(smaller)] = key
            for k in range(size):
                group[k] = scratch[k]
        else:
            descents = 0
            for k in range(size - 1):
                descents += group[k] > group[k + 1]
            large[listed], large[listed + 1], large[listed + 2] = start, stop, descents
            listed += 3 * (descents > 0)
    return listed


@kernel
def _compare_neighbours(
    keys: I64, lcp: Out[U8], tied: Out[U32], depth: int, packed: int, token_bits: int, position_bits: int
) -> int:
    """Extend the LCP by what neighbouring keys share, and keep in `tied` the ranks that still tie."""
    token_mask = (1 << token_bits) - 1
    kept, last_key, last_rank, last_ties = 0, 0, 0, False
    for i in range(len(tied)):
        rank = tied[i]
        key = keys[rank] >> position_bits
        common = 0
        for k in range(packed):
            prefix = key >> k * token_bits
            common += (prefix == last_key >> k * token_bits) & (prefix & token_mask != 0)
        common *= lcp[rank] == depth
        lcp[rank] += common
        ties = common == packed
        tied[np.uint64(kept)] = last_rank
        kept += last_ties | ties
        last_key, last_rank, last_ties = key, rank, ties
    if last_ties:
        tied[kept] = last_rank
    return kept + last_ties


@kernel
def _narrow(keys: I64, positions: Out[U32], position_bits: int) -> None:
    """`positions` is the same memory as `keys`; writing never overtakes reading."""
    for rank in range(len(keys)):
        positions[rank] = keys[rank] & ((1 << position_bits) - 1)
