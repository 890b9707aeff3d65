"""Ruling out phrases without a search, for a batch that is large beside its shard."""

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Out
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.index.query.phrases import Phrases

TOKENS_PER_SEARCH = 64
"""Reading this many tokens of a shard takes about as long as one search in it."""

_GRAM = 3
_ID_BITS = 21
_TRIED_TOKENS = 12
_MULTIPLIER = 2 * 0x4F1BBCDCBFA53E0B - (1 << 64)  # Twice an odd number, which drops the key's top bit.


def may_occur(tokens: U32, own_ids: U32, phrases: Phrases) -> I64:
    """The numbers of the phrases whose 3-grams `tokens` may have. `own_ids` takes their ids to its own."""
    bits = len(tokens).bit_length() + 2
    seen, kept = np.zeros(1 << bits - 3, np.uint8), np.empty(len(phrases) + 1, np.int64)
    queries = phrases.ids, np.ascontiguousarray(phrases.starts), np.ascontiguousarray(phrases.lengths)
    return kept[: _sieve(tokens, own_ids, *queries, bits, seen, kept)]


@helper
def _bit(key: int, bits: int) -> int:
    """The hash of a 3-gram. Ids of over 21 bits overlap in the key, which only lets more phrases pass."""
    return as_int(np.uint64(key * _MULTIPLIER) >> np.uint64(64 - bits))


@kernel
def _sieve(
    tokens: U32, own_ids: U32, ids: U32, starts: I64, lengths: I64, bits: int, seen: Out[U8], kept: Out[I64]
) -> int:
    """Set a bit for each 3-gram of the shard, then try the first few of each phrase. O(tokens + phrases)."""
    key = 0
    for token in tokens:
        key = (key << _ID_BITS) + token
        bit = _bit(key, bits)
        seen[np.uint64(bit >> 3)] |= 1 << (bit & 7)
    count = 0
    for query in range(len(starts)):
        possible = 1
        for k in range(min(lengths[query], _TRIED_TOKENS)):
            key = (key << _ID_BITS) + own_ids[ids[np.uint64(starts[query] + k)]]
            bit = _bit(key, bits)
            possible &= seen[np.uint64(bit >> 3)] >> (bit & 7) | (k < _GRAM - 1)
        kept[count] = query
        count += possible
    return count
