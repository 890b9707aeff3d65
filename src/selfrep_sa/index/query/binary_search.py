"""Binary search in a suffix array, for many phrases at once so that their cache misses overlap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out
from selfrep_sa.base.jit import ArrayTable, as_int, equal_eights, helper, i64_in, kernel, prefetch, u32_in
from selfrep_sa.base.threads import even_slices, thread_map
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.sort.suffix_sort import SuffixArray
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.text.vocabulary import UNKNOWN, Vocabularies

_LANES = 32
_SMALLEST_SHARE = 2048
_SCREENED_TOKENS = 12
_RARE_OCCURRENCES = 64
_SCREEN_BATCH = 256
_PREFETCHED_PLACES = 6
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


def may_occur(tokens: U32, order: SuffixArray, own_ids: U32, phrases: Phrases) -> I64:
    """The numbers of the phrases that are worth a search. `own_ids` takes their ids to those of `tokens`.

    In one of many shards most phrases are absent, and a missing or rare word shows that cheaply.
    """
    known = np.where(own_ids == UNKNOWN, 0, own_ids)
    occurrences = (order.buckets[1:][known] - order.buckets[known]).astype(np.uint32)
    kept = np.empty(len(phrases) + 1, np.int64)
    queries = phrases.ids, np.ascontiguousarray(phrases.starts), np.ascontiguousarray(phrases.lengths)
    arrays, scratch = _arrays(tokens, order), np.empty(2 * _SCREEN_BATCH, np.int64)
    return kept[: _screen(*arrays, own_ids, occurrences, *queries, scratch, kept)]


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


@kernel
def _screen(
    tokens: U32,
    suffixes: U32,
    buckets: I64,
    own_ids: U32,
    occurrences: U32,
    ids: U32,
    starts: I64,
    lengths: I64,
    scratch: Out[I64],
    kept: Out[I64],
) -> int:
    """Take the rarest of a phrase's first words. If it is rare enough, try each of its places. O(1) each.

    A batch goes through each step together, so that its cache misses overlap.
    """
    count, rarest, ranks = 0, scratch[:_SCREEN_BATCH], scratch[_SCREEN_BATCH:]
    for first in range(0, len(starts), _SCREEN_BATCH):
        batch = (
            0  # `rarest` packs the occurrences of the word, its place in the phrase, and the phrase's number.
        )
        for query in range(first, min(first + _SCREEN_BATCH, len(starts))):
            least = (1 << 62) * (lengths[query] > 0)
            for k in range(min(lengths[query], _SCREENED_TOKENS)):
                least = min(least, as_int(occurrences[ids[np.uint64(starts[query] + k)]]) << 16 | k << 8)
            rarest[np.uint64(batch)] = least | query - first
            batch += least >> 16 > 0
        for i in range(batch):
            ranks[i] = buckets[own_ids[ids[starts[first + (rarest[i] & 0xFF)] + (rarest[i] >> 8 & 0xFF)]]]
            prefetch(suffixes, ranks[i])
        for i in range(batch):
            for k in range(_PREFETCHED_PLACES):
                prefetch(tokens, suffixes[np.uint64(ranks[i] + min(k, (rarest[i] >> 16) - 1))])
        for i in range(batch):
            times, offset, query = rarest[i] >> 16, rarest[i] >> 8 & 0xFF, first + (rarest[i] & 0xFF)
            length, possible = min(lengths[query], _SCREENED_TOKENS), times > _RARE_OCCURRENCES
            # Two of the neighbours decide nearly always; a phrase that passes is searched for in any case.
            left = max(min(offset - 1, length - 3), 0)
            right = min(left + 2, length - 1)
            before, after = own_ids[ids[starts[query] + left]], own_ids[ids[starts[query] + right]]
            middle = own_ids[ids[starts[query] + (left + right >> 1)]]
            for rank in range(ranks[i], ranks[i] + times * (not possible and length <= len(tokens))):
                at = max(min(as_int(suffixes[np.uint64(rank)]) - offset, len(tokens) - length), 0)
                possible |= (
                    (tokens[np.uint64(at + left)] == before)
                    & (tokens[np.uint64(at + (left + right >> 1))] == middle)
                    & (tokens[np.uint64(at + right)] == after)
                )
            kept[count] = query
            count += possible
    return count
