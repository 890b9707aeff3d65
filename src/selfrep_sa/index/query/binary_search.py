"""Binary search in a suffix array, for many phrases at once so that their cache misses overlap."""

from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out
from selfrep_sa.base.jit import as_int, helper, kernel, prefetch
from selfrep_sa.base.threads import even_slices, thread_map
from selfrep_sa.index.sort.suffix_sort import SuffixArray

_LANES = 32
_SMALLEST_SHARE = 2048
# A lane's state: the range left to search, what the query shares with the suffixes at its two sides,
# and the first rank known to lie beyond the query's matches.
_LOW, _HIGH, _LOW_SHARED, _HIGH_SHARED, _BEYOND = range(5)
_STATE = 5


class Ranges(NamedTuple):
    """For each phrase, the ranks `low:high` that start with it, and its longest prefix that occurs at all."""

    low: I64
    high: I64
    longest: I64


def find_ranges(tokens: U32, order: SuffixArray, ids: U32, starts: I64, lengths: I64) -> Ranges:
    """Search for each `ids[start:start + length]`, in O(length + log n) as a rule. An empty one is absent."""
    found = np.empty((len(starts), 3), np.int64)

    def search(part: slice) -> None:
        state = np.empty(_LANES * _STATE, np.int64)
        _search(
            tokens,
            order.suffixes,
            order.buckets,
            ids,
            starts[part],
            lengths[part],
            state,
            found[part].ravel(),
        )

    thread_map(search, even_slices(len(starts), _SMALLEST_SHARE))
    return Ranges(*found.T)


def count_one(tokens: U32, order: SuffixArray, ids: U32) -> int:
    """The occurrences of one phrase, without the set-up of a batch."""
    scratch = np.zeros(5 + _STATE, np.int64)
    scratch[1] = len(ids)
    _search(tokens, order.suffixes, order.buckets, ids, scratch[:1], scratch[1:2], scratch[5:], scratch[2:5])
    return int(scratch[3] - scratch[2])


@helper
def _narrow(
    tokens: U32, suffixes: U32, ids: U32, starts: I64, lengths: I64, state: I64, past_matches: bool
) -> None:
    """Close each lane's range on the first match of its query, or just past the last."""
    searching = True
    while searching:
        searching = False
        for lane in range(len(starts)):
            own = state[lane * _STATE :]
            if own[_LOW] < own[_HIGH]:
                prefetch(
                    tokens, suffixes[own[_LOW] + own[_HIGH] >> 1] + min(own[_LOW_SHARED], own[_HIGH_SHARED])
                )
        for lane in range(len(starts)):
            own = state[lane * _STATE :]
            if own[_LOW] >= own[_HIGH]:
                continue
            middle = own[_LOW] + own[_HIGH] >> 1
            position, start = as_int(suffixes[middle]), starts[lane]
            limit = min(lengths[lane], len(tokens) - position)
            shared = min(own[_LOW_SHARED], own[_HIGH_SHARED])
            while shared < limit and tokens[position + shared] == ids[start + shared]:
                shared += 1
            beyond = shared < limit and tokens[position + shared] > ids[start + shared]
            if beyond or (shared >= limit and not past_matches):
                own[_HIGH], own[_HIGH_SHARED] = middle, shared
                own[_BEYOND] = middle if beyond else own[_BEYOND]
            else:
                own[_LOW], own[_LOW_SHARED] = middle + 1, shared
            prefetch(suffixes, own[_LOW] + own[_HIGH] >> 1)
            searching = True


@kernel
def _search(
    tokens: U32,
    suffixes: U32,
    buckets: I64,
    ids: U32,
    starts: I64,
    lengths: I64,
    state: Out[I64],
    found: Out[I64],
) -> None:
    for first in range(0, len(starts), _LANES):
        these_starts, these_lengths = starts[first : first + _LANES], lengths[first : first + _LANES]
        for stage in range(3):
            for lane in range(len(these_starts)):
                own, result, length = state[lane * _STATE :], found[3 * (first + lane) :], these_lengths[lane]
                if stage == 0:
                    token = as_int(ids[these_starts[lane]]) if length else 0
                    token = token if token < len(buckets) - 1 else 0
                    own[_LOW], own[_BEYOND] = buckets[token], buckets[token + 1]
                    own[_HIGH] = own[_BEYOND] if length > 1 else own[_LOW]
                    own[_LOW_SHARED] = own[_HIGH_SHARED] = own[_LOW] < own[_BEYOND]
                elif stage == 1:
                    result[0], result[2] = own[_LOW], max(own[_LOW_SHARED], own[_HIGH_SHARED])
                    if result[2] == length:
                        own[_LOW] = own[_LOW] + 1 if length > 1 else own[_BEYOND]
                        own[_HIGH], own[_LOW_SHARED], own[_HIGH_SHARED] = own[_BEYOND], length, 1
                else:
                    result[1] = own[_LOW]
            if stage < 2:
                _narrow(tokens, suffixes, ids, these_starts, these_lengths, state, stage == 1)
