"""Counting the tokens that lie in an n-gram which another document has too, for several n at once.

One scan of the sorted suffixes finds, for each place, the longest span from there that another document has.
Only the spans that cannot be extended to the left are kept, since they cover the rest. A token is repeated at
length n exactly if one of the kept spans of n tokens or more covers it.
"""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain

import numpy as np

from selfrep_sa.base.arrays import I32, I64, U32, Out, budget_slices
from selfrep_sa.base.jit import as_int, kernel
from selfrep_sa.base.mapped_arrays import spooled
from selfrep_sa.base.threads import thread_map
from selfrep_sa.index.index import Index
from selfrep_sa.index.scan.blocks import Block, map_blocks

LENGTHS = (8, 13, 50)

# A span is packed into one integer, its place above its length, so that sorting puts spans in text order.
LENGTH_BITS = 24
MAX_LENGTH = (1 << LENGTH_BITS) - 1
_SPANS_IN_MEMORY = 1 << 20
_TOKENS_PER_TASK = 1 << 22


def repeated_tokens(index: Index, lengths: Sequence[int] = LENGTHS, executor: Executor | None = None) -> I32:
    """The repeated tokens of each document: a row for each of `lengths`, and a column for each document."""
    lists = map_blocks(index, min(lengths), _collect, executor, left_maximal=True)
    return count_covered(index, list(chain.from_iterable(lists)), lengths)


def _collect(blocks: Iterator[Block]) -> list[I64]:
    spans = SpanLists()
    for block in blocks:
        spans.add(shared_spans(block, block.previous, block.documents))
    return spans.finish()


def shared_spans(block: Block, previous: U32, owners: I64, shortest: int = 1) -> I64:
    """The packed spans that start in this block and that a suffix with another owner has too."""
    starts, lengths = np.empty((2, len(owners)), np.int64)
    kept = _shared_spans(block.lcp, previous, owners, block.places, shortest, starts, lengths)
    starts, lengths = starts[:kept], lengths[:kept]
    spans = [starts << LENGTH_BITS | np.minimum(lengths, MAX_LENGTH)]
    # A span that is too long to pack goes on in pieces, which overlap so that each is still a long span.
    while (too_long := lengths > MAX_LENGTH).any():
        starts, lengths = starts[too_long] + MAX_LENGTH // 2, lengths[too_long] - MAX_LENGTH // 2
        spans.append(starts << LENGTH_BITS | np.minimum(lengths, MAX_LENGTH))
    return np.concatenate(spans)


class SpanLists:
    """Gathers packed spans into sorted lists. Long lists go to temporary files, so memory stays bounded."""

    def __init__(self) -> None:
        self._lists: list[I64] = []
        self._waiting: list[I64] = []

    def add(self, spans: I64) -> None:
        self._waiting.append(spans)
        if sum(map(len, self._waiting)) > _SPANS_IN_MEMORY:
            self._lists.append(spooled([_sorted(self._waiting)], np.int64))
            self._waiting = []

    def finish(self) -> list[I64]:
        rest = _sorted(self._waiting)
        return [*self._lists, spooled([rest], np.int64) if self._lists else rest]


def count_covered(index: Index, lists: Sequence[I64], lengths: Sequence[int]) -> I32:
    """For each of `lengths` and each document, the tokens that spans of at least that length cover."""
    counts = np.zeros((len(lengths), index.documents), np.int32)

    def count(number: int, part: slice) -> None:
        edges = index.shards[number].tokens.offsets[part.start : part.stop + 1] + index.place_starts[number]
        ends = edges[[0, -1]] << LENGTH_BITS
        spans = _sorted(spans[slice(*spans.searchsorted(ends))] for spans in lists)
        for length, row in zip(lengths, counts, strict=True):
            _count_covered(spans, edges, length, row[index.document_starts[number] + part.start :])

    tasks = [
        partial(count, number, part)
        for number, shard in enumerate(index.shards)
        for part in budget_slices(shard.tokens.offsets, _TOKENS_PER_TASK)
    ]
    thread_map(lambda task: task(), tasks)
    return counts


def longest_spans(lists: Sequence[I64], starts: I64, ends: I64) -> tuple[I64, I64]:
    """The place and length of the longest span in each range of places, which must have one."""
    bounds = [spans.searchsorted(np.stack([starts, ends], axis=1) << LENGTH_BITS) for spans in lists]
    longest = np.empty(len(starts), np.int64)
    for row in range(len(starts)):
        own = _sorted(spans[slice(*edges[row])] for spans, edges in zip(lists, bounds, strict=True))
        longest[row] = own[(own & MAX_LENGTH).argmax()]
    return longest >> LENGTH_BITS, longest & MAX_LENGTH


def _sorted(parts: Iterable[I64]) -> I64:
    spans = np.concatenate([np.empty(0, np.int64), *parts])
    spans.sort()
    return spans


@kernel
def _shared_spans(
    lcp: U32, previous: U32, owners: I64, places: I64, shortest: int, starts: Out[I64], lengths: Out[I64]
) -> int:
    """Two linear passes find the nearest suffix with another owner, below and above; no other shares more.

    A span is left out if that suffix has the same token before it, since a longer span then covers it. The
    first pass leaves twice the shared length in `lengths`, plus one if the span can be left out.
    """
    size = len(lcp)
    shared = partner = 0
    for i in range(size - 1, -1, -1):
        following = as_int(lcp[i + 1]) if i + 1 < size else 0
        if i + 1 < size and owners[i + 1] != owners[i]:
            shared, partner = following, i + 1
        shared = min(shared, following)
        lengths[i] = 2 * shared + (previous[i] != 0 and previous[i] == previous[partner])
    shared = partner = kept = 0
    for i in range(size):
        if i and owners[i - 1] != owners[i]:
            shared, partner = as_int(lcp[i]), i - 1
        shared = min(shared, as_int(lcp[i]))
        best = max(lengths[i], 2 * shared + (previous[i] != 0 and previous[i] == previous[partner]))
        starts[kept], lengths[kept] = places[i], best >> 1
        kept += best >> 1 >= shortest and best & 1 == 0
    return kept


@kernel
def _count_covered(spans: I64, edges: I64, shortest: int, counts: Out[I32]) -> None:
    """One linear sweep over sorted spans. All tokens before `reached` have been counted or passed."""
    document = reached = 0
    for span in spans:
        start, length = span >> LENGTH_BITS, span & MAX_LENGTH
        if length >= shortest and start + length > reached:
            while edges[document + 1] <= start:
                document += 1
            counts[document] += start + length - max(start, reached)
            reached = start + length
