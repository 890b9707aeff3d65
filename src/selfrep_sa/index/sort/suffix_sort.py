"""Sorting the suffixes of a token array: buckets by first token, then packed keys, then the long repeats.

A suffix ends with its document. A suffix sorts before its extensions, and equal ones by position.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Out, budget_slices, offsets_of
from selfrep_sa.base.jit import as_int, helper, kernel, prefetch
from selfrep_sa.base.threads import cached_property, even_slices, thread_map
from selfrep_sa.index.sort.lcp import Lcp
from selfrep_sa.index.sort.long_repeats import find_branches, sort_long_repeats
from selfrep_sa.index.sort.tied_groups import extend_lcp, sort_groups, tied_ranks

MAX_TOKENS = 1 << 28
MINIMUM_EVERY = 256

_LARGE_CORPUS = 1 << 25
_MIN_SUFFIXES_PER_BRANCH = 8
_FEW_BRANCHES = 1 << 15
_MAX_DEPTH = 200  # A last pair of rounds must still leave it under the escape value of the LCP array.
_CHUNK = 1 << 18
_LOOK_AHEAD = 24
_MAX_PACKED = 8


@dataclass(frozen=True, eq=False)
class SuffixArray:
    """`suffixes[buckets[t]:buckets[t + 1]]` are the positions of token `t`. Document ends are left out."""

    suffixes: U32
    lcp: Lcp
    buckets: I64

    @cached_property
    def minima(self) -> U32:
        """The least position in each whole stretch of `MINIMUM_EVERY` suffixes."""
        count = len(self.suffixes) // MINIMUM_EVERY
        stretches = self.suffixes[: count * MINIMUM_EVERY].reshape(count, MINIMUM_EVERY)
        parts = even_slices(count, _CHUNK // MINIMUM_EVERY)
        return np.concatenate(thread_map(lambda part: stretches[part].min(axis=1), parts))


class _KeyLayout(NamedTuple):
    """A key is the next `packed` tokens of a suffix, then its position."""

    packed: int
    token_bits: int
    position_bits: int


def sort_suffixes(tokens: U32, alphabet: int, *, key_bits: int = 64, key_depth: int = 0) -> SuffixArray:
    """Build the suffix and LCP arrays in O(n log n), whatever the tokens hold.

    Args:
        tokens: Ids below `alphabet`, with a 0 after each document.
        alphabet: The size of the vocabulary.
        key_bits: The width of a sort key. Like `key_depth`, it changes the route and never the result.
        key_depth: The least number of tokens that keys compare, before the long repeats are taken on.
            By default 7, or 9 in a corpus so large that 6-grams often recur by chance.
    """
    token_bits, position_bits = max(1, (alphabet - 1).bit_length()), len(tokens).bit_length()
    packed = min(max(1, (key_bits - position_bits) // token_bits), _MAX_PACKED)
    layout = _KeyLayout(packed, token_bits, position_bits)
    keys, buckets = _bucket(tokens, alphabet, layout)
    lcp = np.empty(len(keys), np.uint8)
    depth = 1 + packed
    while depth < (key_depth or (9 if len(tokens) > _LARGE_CORPUS else 7)):
        depth += 2 * packed

    token_ranges = [
        part for part in budget_slices(buckets, _CHUNK) if buckets[part.stop] > buckets[part.start]
    ]
    token_ranges.sort(key=lambda part: buckets[part.start] - buckets[part.stop])  # the longest job first
    chunks = [buckets[part.start : part.stop + 1] for part in token_ranges]
    found = thread_map(partial(_sort_chunk, tokens, keys, lcp, layout, 1, depth), chunks)
    # Text of few distinct tokens branches nearly everywhere, until the keys are deep enough to part it.
    while (
        sum(map(len, found)) > max(len(keys) // _MIN_SUFFIXES_PER_BRANCH, _FEW_BRANCHES)
        and depth < _MAX_DEPTH
    ):
        del found
        found = thread_map(partial(_sort_chunk, tokens, keys, lcp, layout, depth, depth + 2 * packed), chunks)
        depth += 2 * packed
    branches = np.concatenate([np.empty(0, np.int64), *found])
    del found
    suffixes = _positions_in_place(keys, position_bits)
    ranks = [slice(chunk[0], chunk[-1]) for chunk in chunks]
    return SuffixArray(suffixes, sort_long_repeats(tokens, suffixes, lcp, depth, branches, ranks), buckets)


def _bucket(tokens: U32, alphabet: int, layout: _KeyLayout) -> tuple[I64, I64]:
    """A key for each suffix, grouped by first token and in position order; and where each group starts."""
    parts = even_slices(len(tokens), max(_CHUNK, 16 * alphabet))
    counts = np.zeros((len(parts), alphabet), np.uint32)
    thread_map(lambda k: _count(tokens[parts[k]], counts[k]), range(len(parts)))
    counts[:, 0] = 0
    buckets = offsets_of(counts.sum(axis=0, dtype=np.int64))
    ends = (buckets[:-1] + counts.cumsum(axis=0, dtype=np.int64)).astype(np.uint32)
    keys = np.empty(buckets[-1], np.int64)
    thread_map(
        lambda k: _scatter(tokens, parts[k].start, parts[k].stop, ends[k], keys, *layout), range(len(parts))
    )
    return keys, buckets


def _sort_chunk(
    tokens: U32, keys: I64, lcp: U8, layout: _KeyLayout, first_depth: int, final_depth: int, buckets: I64
) -> I64:
    """Sort the buckets between these edges from one depth on to another, and return their branches."""
    first, stop = int(buckets[0]), int(buckets[-1])
    keys, lcp = keys[first:stop], lcp[first:stop]

    def refine(tied: U32, depth: int) -> None:
        sort_groups(keys, lcp, tied, depth)
        extend_lcp(keys, lcp, depth, *layout)

    if first_depth == 1:  # The keys of the first round are in place already.
        lcp[:] = 1
        lcp[buckets[buckets < stop] - first] = 0
        refine(np.arange(len(keys), dtype=np.uint32), 1)
        first_depth += layout.packed
    # Reading the text is a cache miss for each suffix, so one reading fetches the keys of two rounds.
    for depth in range(first_depth, final_depth, 2 * layout.packed):
        tied = tied_ranks(lcp, depth)
        next_keys = np.empty(len(tied), np.int64)
        _fetch_keys(tokens, keys, tied, depth, next_keys, *layout)
        refine(tied, depth)
        _advance_keys(keys, tied, next_keys, layout.position_bits)
        del next_keys, tied
        refine(tied_ranks(lcp, depth + layout.packed), depth + layout.packed)
    return find_branches(keys, lcp, final_depth, layout.position_bits, first)


def _positions_in_place(keys: I64, position_bits: int) -> U32:
    """The position in each key, in the first half of the keys' memory. The other half is given back."""
    size, positions = len(keys), keys.view(np.uint32)
    done = min(size, _CHUNK)
    _narrow(keys[:done], positions, position_bits)
    while done < size:
        # As many keys again are written only over those that are done, so threads can share them.
        source, target = keys[done : 2 * done], positions[done:]
        parts = [(source[part], target[part], position_bits) for part in even_slices(len(source), _CHUNK)]
        thread_map(lambda arguments: _narrow(*arguments), parts)
        done *= 2
    keys.resize((size + 1) // 2, refcheck=False)
    return keys.view(np.uint32)[:size]


@helper
def _pack(tokens: U32, at: int, packed: int, token_bits: int) -> tuple[int, int]:
    """The next tokens from `at` as one integer, with zeros past the document's end; and where they stop."""
    key = 0
    for _ in range(packed):
        token = tokens[np.uint64(at)]
        key = key << token_bits | token
        at += token != 0
    return key, at


@kernel
def _count(tokens: U32, counts: Out[U32]) -> None:
    """Count each token. O(n)."""
    for token in tokens:
        counts[token] += 1


@kernel
def _scatter(
    tokens: U32,
    start: int,
    stop: int,
    ends: Out[U32],
    keys: Out[I64],
    packed: int,
    token_bits: int,
    position_bits: int,
) -> None:
    """Fill each bucket from its end. Going backwards, a key is the one before, shifted by a token. O(n)."""
    following = _pack(tokens, stop, packed, token_bits)[0] if stop < len(tokens) else 0
    for position in range(stop - 1, start - 1, -1):
        prefetch(keys, as_int(ends[tokens[np.uint64(max(position - _LOOK_AHEAD, 0))]]) - 1)
        token = tokens[np.uint64(position)]
        if token:
            ends[token] -= 1
            keys[ends[token]] = following << position_bits | position
            following = following >> token_bits | as_int(token) << (packed - 1) * token_bits
        else:
            following = 0


@kernel
def _fetch_keys(
    tokens: U32,
    keys: Out[I64],
    tied: U32,
    depth: int,
    next_keys: Out[I64],
    packed: int,
    token_bits: int,
    position_bits: int,
) -> None:
    """Key each tied suffix by its tokens from `depth` on, at one cache miss each.

    In place of its position, the key holds the index in `next_keys` of its key for the round after.
    """
    mask = (1 << position_bits) - 1
    for i in range(len(tied)):
        ahead = (keys[tied[np.uint64(min(i + _LOOK_AHEAD, len(tied) - 1))]] & mask) + depth
        prefetch(tokens, ahead)
        prefetch(tokens, ahead + 2 * packed - 1)
        position = keys[tied[i]] & mask
        key, at = _pack(tokens, position + depth, packed, token_bits)
        keys[tied[i]] = key << position_bits | i
        next_keys[i] = _pack(tokens, at, packed, token_bits)[0] << position_bits | position


@kernel
def _advance_keys(keys: Out[I64], fetched: U32, next_keys: I64, position_bits: int) -> None:
    """Replace each key from `_fetch_keys` by the one that it points to. O(fetched)."""
    for rank in fetched:
        keys[rank] = next_keys[np.uint64(keys[rank] & (1 << position_bits) - 1)]


@kernel
def _narrow(keys: I64, positions: Out[U32], position_bits: int) -> None:
    """`positions` may be the same memory as `keys`, since writing never overtakes reading. O(n)."""
    for rank in range(len(keys)):
        positions[rank] = keys[rank] & ((1 << position_bits) - 1)
