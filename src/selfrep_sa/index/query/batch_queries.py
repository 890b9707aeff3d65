"""What a batch of phrases can ask of shards."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out, offsets_of, sorted_order
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.base.threads import stream_map, thread_count
from selfrep_sa.index.query.document_filter import DocumentFilter
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.shard import Matches, Shard
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.vocabulary import merge_vocabularies

R = TypeVar("R")

MAX_QUERY_TOKENS = 50_000

_MIN_PHRASES_FOR_THREADS = 1024


def refuse_long(lengths: I64) -> None:
    """Matching at every position of a text costs, at worst, the square of its length."""
    if lengths.max(initial=0) > MAX_QUERY_TOKENS:
        raise InputError(
            f"a query has {lengths.max():,} tokens, and the limit is {MAX_QUERY_TOKENS:,}; split it"
        )


def ask_each(shards: Sequence[Shard], query: Callable[[Shard, Phrases], R], phrases: Phrases) -> Iterator[R]:
    """The answer of each shard in turn. Many shards share the threads; with few, each search does."""
    prepared = phrases.prepared() if len(shards) > 2 else phrases
    parallel = len(shards) >= 2 * thread_count() and len(phrases) >= _MIN_PHRASES_FOR_THREADS
    return (stream_map if parallel else map)(lambda shard: query(shard, prepared), shards)


def matches_in(shards: Sequence[Shard], phrases: Phrases) -> Iterator[Matches]:
    return ask_each(shards, lambda shard, own: shard.matches(own, mostly_absent=len(shards) > 1), phrases)


def count(wanted: DocumentFilter, mostly_absent: bool, shard: Shard, phrases: Phrases) -> tuple[I64, I64]:
    """The numbers of the phrases that the shard has, and their occurrences in the wanted documents."""
    numbers, low, high = shard.matches(phrases, mostly_absent=mostly_absent)
    passing = wanted.passing(shard) if len(numbers) else None
    if passing is None:
        return numbers, high - low
    return numbers, shard.locator.count_positions(shard.order.suffixes, low, high, passing)


def count_documents(
    wanted: DocumentFilter, mostly_absent: bool, shard: Shard, phrases: Phrases
) -> tuple[I64, I64]:
    """The numbers of the phrases that the shard has, and how many of the wanted documents hold each."""
    numbers, low, high = shard.matches(phrases, mostly_absent=mostly_absent)
    return numbers, shard.locator.count_documents(shard.order.suffixes, low, high, wanted.passing(shard))


def longest_prefix(shard: Shard, phrases: Phrases) -> I64:
    return shard.find(phrases).longest


def places(shards: Sequence[Shard], place_starts: I64, phrases: Phrases) -> tuple[I64, I64]:
    """Every occurrence, as the number of its phrase and its place, in the order of the phrases."""
    found = list(matches_in(shards, phrases))
    counts = np.zeros(len(phrases), np.int64)
    for numbers, low, high in found:
        counts[numbers] += high - low
    cursors = offsets_of(counts)
    listed = np.empty(cursors[-1], np.int64)
    for shard, start, matches in zip(shards, place_starts.tolist(), found, strict=False):
        _copy_places(shard.order.suffixes, start, *matches, cursors, listed)
    return np.repeat(np.arange(len(phrases)), counts), listed


def next_tokens(shards: Sequence[Shard], phrases: Phrases) -> list[dict[str, int]]:
    """The tokens that follow each phrase, with their counts: the most frequent first, then by spelling."""
    none = np.empty(0, np.int64)
    owners, ids, counts, vocabularies = [none], [], [none], []
    for shard, (numbers, low, high) in zip(shards, matches_in(shards, phrases), strict=True):
        rows = np.empty((np.minimum(high - low, len(shard.tokens.words)).sum(), 3), np.int64)
        arrays = shard.tokens.ids, shard.order.suffixes, phrases.lengths[numbers], low, high
        rows = rows[: _list_followers(*arrays, rows.ravel())]
        used, renumbered = np.unique(np.append(0, rows[:, 1]), return_inverse=True)
        vocabularies.append(shard.tokens.words.take(used))
        owners.append(numbers[rows[:, 0]])
        ids.append(renumbered[1:])
        counts.append(rows[:, 2])
    words, tables = merge_vocabularies(vocabularies)
    shared_ids = np.concatenate([none, *(table[own] for table, own in zip(tables, ids, strict=True))])
    return _count_tables(
        len(phrases), words, np.concatenate(owners) << 32 | shared_ids, np.concatenate(counts)
    )


def _count_tables(size: int, words: Texts, keys: I64, counts: I64) -> list[dict[str, int]]:
    """Sum the counts by key, which is the number of a table above bit 32 and a word's id below."""
    keys, rows = np.unique(keys, return_inverse=True)
    counts = np.bincount(rows, counts, len(keys)).astype(np.int64)
    order = sorted_order(keys >> 32, -counts)
    spelled, sums = np.array(list(words), object)[keys[order] & 0xFFFFFFFF].tolist(), counts[order].tolist()
    edges = keys.searchsorted(np.arange(size + 1) << 32).tolist()
    return [dict(zip(spelled[start:stop], sums[start:stop], strict=True)) for start, stop in pairwise(edges)]


@kernel
def _copy_places(
    suffixes: U32, start: int, numbers: I64, low: I64, high: I64, cursors: Out[I64], listed: Out[I64]
) -> None:
    """Append each range to its phrase's part of `listed`. O(occurrences)."""
    for i in range(len(numbers)):
        positions, own = suffixes[low[i] : high[i]], listed[cursors[numbers[i]] :]
        for k in range(len(positions)):
            own[k] = start + positions[k]
        cursors[numbers[i]] += len(positions)


@helper
def _follower(tokens: U32, suffixes: U32, rank: int, length: int) -> int:
    return as_int(tokens[min(as_int(suffixes[rank]) + length, len(tokens) - 1)])


@kernel
def _list_followers(tokens: U32, suffixes: U32, lengths: I64, low: I64, high: I64, rows: Out[I64]) -> int:
    """List (query, next token, count). In a range the next tokens ascend, so each costs O(log count)."""
    listed = 0
    for query in range(len(low)):
        start, length = low[query], lengths[query]
        while start < high[query] and 3 * listed < len(rows):
            token, last, stride = _follower(tokens, suffixes, start, length), start, 1
            while last + stride < high[query] and _follower(tokens, suffixes, last + stride, length) == token:
                last, stride = last + stride, 2 * stride
            while stride > 1:
                stride >>= 1
                if (
                    last + stride < high[query]
                    and _follower(tokens, suffixes, last + stride, length) == token
                ):
                    last += stride
            rows[3 * listed], rows[3 * listed + 1], rows[3 * listed + 2] = query, token, last + 1 - start
            listed, start = listed + (token != 0), last + 1
    return listed
