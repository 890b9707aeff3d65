"""A page of the occurrences of each phrase, in record order."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out, budget_slices, concatenated_ranges, groups_of, offsets_of
from selfrep_sa.base.bulk import collector_paused
from selfrep_sa.base.errors import require_count
from selfrep_sa.base.jit import helper, kernel
from selfrep_sa.base.threads import thread_map
from selfrep_sa.corpus.documents import ROLES
from selfrep_sa.index.query.batch_queries import matches_in
from selfrep_sa.index.query.document_filter import DocumentFilter
from selfrep_sa.index.query.hits import Hit, HitMaker
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.shard import Shard
from selfrep_sa.index.sort.suffix_sort import MINIMUM_EVERY

_UNLIMITED = 1 << 61
_POSITIONS_PER_TASK = 1 << 22


@collector_paused()
def locate(
    shards: Sequence[Shard],
    phrases: Phrases,
    offset: int | I64,
    limit: int | I64 | None,
    wanted: DocumentFilter,
    maker: HitMaker,
) -> list[list[Hit]]:
    """Shards of one role are in record order, so its later shards are needed only until a page is full."""
    skipped = _for_each("offset", offset, len(phrases))
    stops = skipped + _for_each("limit", _UNLIMITED if limit is None else limit, len(phrases))
    missing = {role: stops.copy() for role in ROLES}
    parts = [np.empty((3, 0), np.int64)]
    for number, (shard, matches) in enumerate(zip(shards, matches_in(shards, phrases), strict=True)):
        if missing[shard.role][matches.numbers].any():
            counts, positions = _first_positions(
                shard, *matches[1:], missing[shard.role][matches.numbers], wanted
            )
            missing[shard.role][matches.numbers] -= counts
            parts.append(
                np.stack([np.repeat(matches.numbers, counts), np.full(len(positions), number), positions])
            )
    found = np.concatenate(parts, axis=1)
    if len(parts) > 2:
        found = found[:, _record_order(shards, *found)]
    rank = np.arange(found.shape[1]) - found[0].searchsorted(found[0])
    owners, shard_numbers, positions = found[:, (skipped[found[0]] <= rank) & (rank < stops[found[0]])]

    hits = np.empty(len(owners), object)
    for number, members in groups_of(shard_numbers):
        own = maker.hits(shards[number], positions[members], phrases.lengths[owners[members]])
        hits[members] = np.fromiter(own, object, len(own))
    listed, edges = hits.tolist(), owners.searchsorted(np.arange(len(phrases) + 1)).tolist()
    return [listed[start:stop] for start, stop in pairwise(edges)]


def _for_each(name: str, counts: int | I64, size: int) -> I64:
    if isinstance(counts, np.ndarray):
        require_count(name, int(counts.min(initial=0)))
        return np.minimum(counts, _UNLIMITED)
    require_count(name, counts)
    return np.full(size, min(counts, _UNLIMITED))


def _first_positions(shard: Shard, low: I64, high: I64, most: I64, wanted: DocumentFilter) -> tuple[I64, I64]:
    """How many of each range's positions are taken; and those, the smallest, in ascending order."""
    positions, passing = shard.order.suffixes, wanted.passing(shard)
    if passing is not None:
        sizes = np.where(most > 0, high - low, 0)
        positions = positions[concatenated_ranges(low, sizes)]
        passes = passing[shard.locator.documents(positions)]
        edges = offsets_of(passes.view(np.uint8))[offsets_of(sizes)]
        positions, low, high = positions[passes], edges[:-1], edges[1:]
    counts = np.minimum(high - low, most)
    offsets = offsets_of(counts)
    firsts = np.empty(offsets[-1], np.int64)
    # A table of minima costs one pass, and then spares the reading of nearly all of a long range.
    long = passing is None and (high - low)[most > 0].sum() > len(positions) // 4
    minima = shard.order.minima if long else positions[:0]
    thread_map(
        lambda part: _select_smallest(positions, minima, low, high, offsets, part.start, part.stop, firsts),
        budget_slices(offsets_of(high - low), _POSITIONS_PER_TASK),
    )
    firsts.sort()
    return counts, firsts & 0xFFFFFFFF


def _record_order(shards: Sequence[Shard], owners: I64, shard_numbers: I64, positions: I64) -> I64:
    """By phrase, file, record, turn and role. The sort is stable, so ties stay in the order of the text."""
    keys = np.empty((3, len(owners)), np.int64)
    for number, members in groups_of(shard_numbers):
        shard = shards[number]
        documents = shard.locator.documents(positions[members])
        keys[0, members] = ROLES.index(shard.role)
        keys[1:, members] = shard.catalog.turns[documents], shard.catalog.record_keys[documents]
    return np.lexsort((*keys, owners))


@helper
def _sift_down(heap: I64, node: int, value: int) -> None:
    """Put `value` at `node` of a max-heap, or as far below it as it belongs."""
    child = 2 * node + 1
    while child < len(heap):
        child += child + 1 < len(heap) and heap[child + 1] > heap[child]
        if heap[child] <= value:
            break
        heap[node], node, child = heap[child], child, 2 * child + 1
    heap[node] = value


@kernel
def _select_smallest(
    positions: U32, minima: U32, low: I64, high: I64, offsets: I64, start: int, stop: int, firsts: Out[I64]
) -> None:
    """Fill each range's part of `firsts` with its smallest positions, each under the range's number.

    That part is a max-heap of the smallest so far, so k of n cost O(n log k), and as a rule about n. With
    `minima`, a stretch of positions that has nothing smaller is not read.
    """
    for query in range(start, stop):
        heap, own = firsts[offsets[query] : offsets[query + 1]], positions[low[query] : high[query]]
        for k in range(len(heap) - 1, -1, -1):
            _sift_down(heap, k, query << 32 | own[k])
        rank = low[query] + len(heap)
        while len(heap) and rank < high[query]:
            stretch = rank // MINIMUM_EVERY
            end = min((stretch + 1) * MINIMUM_EVERY, high[query])
            if stretch >= len(minima) or query << 32 | minima[stretch] < heap[0]:
                for position in positions[rank:end]:
                    if query << 32 | position < heap[0]:
                        _sift_down(heap, 0, query << 32 | position)
            rank = end
