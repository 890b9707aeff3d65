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
_RARE_OCCURRENCES = 12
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
    starts, lengths = np.ascontiguousarray(starts), np.ascontiguousarray(lengths)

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


def may_occur(tokens: U32, order: SuffixArray, own_ids: U32, phrases: Phrases) -> I64:
    """The numbers of the phrases that are worth a search. `own_ids` takes their ids to those of `tokens`.

    In one of many shards most phrases are absent, and a missing or rare word shows that cheaply.
    """
    known = np.where(own_ids == UNKNOWN, 0, own_ids)
    occurrences = (order.buckets[1:][known] - order.buckets[known]).astype(np.uint32)
    kept = np.empty(len(phrases) + 1, np.int64)
    queries = phrases.ids, np.ascontiguousarray(phrases.starts), np.ascontiguousarray(phrases.lengths)
    return kept[: _screen(tokens, order.suffixes, order.buckets, own_ids, occurrences, *queries, kept)]


class PhraseCounter:
    """Counts one phrase in any number of shards, in two kernel calls and without the set-up of a batch."""

    def __init__(self, tokens: Sequence[Tokens], orders: Sequence[SuffixArray]):
        self._vocabularies = Vocabularies([own.words for own in tokens])
        pairs = zip(tokens, orders, strict=True)
        self._table = ArrayTable(a for own, order in pairs for a in (own.ids, order.suffixes, order.buckets))

    def __call__(self, words: Texts) -> int:
        ids, scratch = self._vocabularies.look_up(words), np.empty(5 + _STATE, np.int64)
        return _count_in_each(self._table.entries, ids, len(words), scratch) if len(words) else 0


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
            while shared + 8 <= limit and equal_eights(tokens, position + shared, ids, start + shared):
                shared += 8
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


@helper
def _search_lanes(
    tokens: U32, suffixes: U32, buckets: I64, ids: U32, starts: I64, lengths: I64, state: I64, found: I64
) -> None:
    """From the bucket of the first token, close in on the first match, then on the end of the matches."""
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
    """Write three values of `Ranges` for each query. What both ends of a range share is not read again."""
    _search_lanes(tokens, suffixes, buckets, ids, starts, lengths, state, found)


@kernel
def _count_in_each(table: I64, ids: U32, length: int, scratch: Out[I64]) -> int:
    """One search in each shard that has all of the words."""
    count = 0
    for shard in range(len(ids) // length):
        if ids[shard * length] != UNKNOWN:
            tokens, suffixes = u32_in(table, 3 * shard), u32_in(table, 3 * shard + 1)
            buckets = i64_in(table, 3 * shard + 2)
            scratch[0], scratch[1] = shard * length, length
            _search_lanes(
                tokens, suffixes, buckets, ids, scratch[:1], scratch[1:2], scratch[5:], scratch[2:5]
            )
            count += scratch[3] - scratch[2]
    return count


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
    kept: Out[I64],
) -> int:
    """Take the rarest of a phrase's first words. If it is rare enough, try each of its places. O(1) each."""
    count = 0
    for query in range(len(starts)):
        phrase = ids[starts[query] : starts[query] + min(lengths[query], _SCREENED_TOKENS)]
        rarest = (1 << 62) * (len(phrase) > 0)
        for k in range(len(phrase)):
            rarest = min(rarest, as_int(occurrences[phrase[k]]) << 8 | k)
        times, offset = rarest >> 8, rarest & 0xFF
        possible = times > _RARE_OCCURRENCES
        if times and not possible:
            first = buckets[own_ids[phrase[offset]]]
            for position in suffixes[first : first + times]:
                start, k = as_int(position) - offset, 0
                if 0 <= start <= len(tokens) - len(phrase):
                    while k < len(phrase) and tokens[np.uint64(start + k)] == own_ids[phrase[k]]:
                        k += 1
                possible |= k == len(phrase)
        kept[count] = query
        count += possible
    return count
