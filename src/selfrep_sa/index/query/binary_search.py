"""Binary search in a suffix array, for many phrases at once so that their cache misses overlap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out
from selfrep_sa.base.jit import ArrayTable, as_int, equal_eights, helper, i64_in, kernel, prefetch, u32_in
from selfrep_sa.base.threads import even_slices, thread_map
from selfrep_sa.index.sort.suffix_sort import SuffixArray
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.text.vocabulary import Vocabularies

_LANES = 32
_SMALLEST_SHARE = 2048
# A lane's state: its shard, the range left to search, what the query shares with the suffixes at either side
# of that range, the first rank known to lie beyond the matches, and the position that is compared next.
_SHARD, _LOW, _HIGH, _LOW_SHARED, _HIGH_SHARED, _BEYOND, _POSITION = range(7)
_STATE = 8
_NON_NEGATIVE = 0xFFFF  # A mask that lets the compiler drop its test for a negative index.
_SCRATCH = _LANES * (_STATE + 1)  # The states, and then the list of lanes that are still searching.


class Ranges(NamedTuple):
    """For each phrase, the ranks `low:high` that start with it, and its longest prefix that occurs at all."""

    low: I64
    high: I64
    longest: I64


def find_ranges(tokens: U32, order: SuffixArray, ids: U32, starts: I64, lengths: I64) -> Ranges:
    """Search for each `ids[start:start + length]`, in O(length + log n) as a rule. An empty one is absent."""
    table, found = ArrayTable(_arrays(tokens, order)), np.empty((len(starts), 3), np.int64)
    starts, lengths = np.ascontiguousarray(starts), np.ascontiguousarray(lengths)

    def search(part: slice) -> None:
        queries = np.zeros_like(starts[part]), ids, starts[part], lengths[part]
        _search(table.entries, *queries, np.empty(_SCRATCH, np.int64), found[part].ravel())

    thread_map(search, even_slices(len(starts), _SMALLEST_SHARE))
    return Ranges(*found.T)


class PhraseCounter:
    """Counts one phrase in any number of shards, in two kernel calls and without the set-up of a batch."""

    def __init__(self, tokens: Sequence[Tokens], orders: Sequence[SuffixArray]):
        self._vocabularies = Vocabularies([own.words for own in tokens])
        pairs = zip(tokens, orders, strict=True)
        self._table = ArrayTable(array for own, order in pairs for array in _arrays(own.ids, order))

    def __call__(self, words: Texts) -> int:
        shards, ids = self._vocabularies.holding(words)
        if not (len(words) and len(shards)):
            return 0
        scratch = np.empty(_SCRATCH + 5 * len(shards), np.int64)
        return _count_in_each(self._table.entries, shards, ids, len(words), scratch)


def _arrays(tokens: U32, order: SuffixArray) -> tuple[U32, U32, I64]:
    return tokens, order.suffixes, order.buckets


@helper
def _narrow(table: I64, ids: U32, starts: I64, lengths: I64, scratch: I64, past_matches: bool) -> None:
    """Close each lane's range on the first match of its query, or just past the last."""
    searching, count = scratch[_LANES * _STATE :], 0
    for lane in range(len(starts)):
        searching[count] = lane
        count += scratch[lane * _STATE + _LOW] < scratch[lane * _STATE + _HIGH]
    while count:
        for k in range(count):
            own = scratch[searching[k] * _STATE & _NON_NEGATIVE :]
            own[_POSITION] = u32_in(table, 3 * own[_SHARD] + 1)[np.uint64(own[_LOW] + own[_HIGH] >> 1)]
            prefetch(
                u32_in(table, 3 * own[_SHARD]), own[_POSITION] + min(own[_LOW_SHARED], own[_HIGH_SHARED])
            )
        waiting, count = count, 0
        for k in range(waiting):
            lane = searching[k]
            own = scratch[lane * _STATE & _NON_NEGATIVE :]
            tokens, position, start = u32_in(table, 3 * own[_SHARD]), own[_POSITION], starts[np.uint64(lane)]
            limit = min(lengths[np.uint64(lane)], len(tokens) - position)
            shared, beyond = min(own[_LOW_SHARED], own[_HIGH_SHARED]), False
            while shared + 8 <= limit and equal_eights(tokens, position + shared, ids, start + shared):
                shared += 8
            while shared < limit:
                theirs, ours = tokens[np.uint64(position + shared)], ids[np.uint64(start + shared)]
                beyond = theirs > ours
                if theirs != ours:
                    break
                shared += 1
            # The side is chosen by an index, since a branch would be mispredicted half of the time.
            middle, high = (
                own[_LOW] + own[_HIGH] >> 1,
                as_int(beyond | ((shared >= limit) & (not past_matches))),
            )
            own[np.uint64(_LOW + high)], own[np.uint64(_LOW_SHARED + high)] = middle + 1 - high, shared
            own[_BEYOND] += (middle - own[_BEYOND]) * beyond
            prefetch(u32_in(table, 3 * own[_SHARD] + 1), own[_LOW] + own[_HIGH] >> 1)
            searching[np.uint64(count)] = lane
            count += own[_LOW] < own[_HIGH]


@helper
def _search_lanes(
    table: I64, shards: I64, ids: U32, starts: I64, lengths: I64, scratch: I64, found: I64
) -> None:
    """From the bucket of the first token, close in on the first match, then on the end of the matches."""
    for first in range(0, len(starts), _LANES):
        these_starts, these_lengths = starts[first : first + _LANES], lengths[first : first + _LANES]
        for stage in range(3):
            for lane in range(len(these_starts)):
                own, result, length = (
                    scratch[lane * _STATE :],
                    found[3 * (first + lane) :],
                    these_lengths[lane],
                )
                if stage == 0:
                    own[_SHARD] = shards[first + lane]
                    buckets = i64_in(table, 3 * own[_SHARD] + 2)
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
                _narrow(table, ids, these_starts, these_lengths, scratch, stage == 1)


@kernel
def _search(
    table: I64, shards: I64, ids: U32, starts: I64, lengths: I64, scratch: Out[I64], found: Out[I64]
) -> None:
    """Write three values of `Ranges` for each query. What both ends of a range share is not read again."""
    _search_lanes(table, shards, ids, starts, lengths, scratch, found)


@kernel
def _count_in_each(table: I64, shards: I64, ids: U32, length: int, scratch: Out[I64]) -> int:
    """One search in each of `shards`, side by side. `ids` has a row of `length` for every shard."""
    count, own = len(shards), scratch[_SCRATCH:]
    starts, lengths, found = own[:count], own[count : 2 * count], own[2 * count :]
    for k in range(count):
        starts[k], lengths[k] = shards[k] * length, length
    _search_lanes(table, shards, ids, starts, lengths, scratch, found)
    total = 0
    for k in range(count):
        total += found[3 * k + 1] - found[3 * k]
    return total
