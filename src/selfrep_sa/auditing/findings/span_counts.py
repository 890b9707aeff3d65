"""Counting every repeated span in two samples at once, by sorting their suffixes together."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from selfrep_sa.auditing.findings.samples import Sample
from selfrep_sa.base.arrays import I64, U32, Bool, Out, budget_slices, offsets_of
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import even_slices, thread_map
from selfrep_sa.index.document_lookup import Locator
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.scan.lcp_intervals import Intervals
from selfrep_sa.index.sort.suffix_sort import SuffixArray, sort_suffixes
from selfrep_sa.repetition.heaviest_repeats import MIN_DOCUMENTS
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.vocabulary import merge_vocabularies

_BLOCK_SUFFIXES = 1 << 16
_STUTTER = 8
_EXTRA_TOKENS = 3  # A start mark, an end mark and the separator.


@dataclass(frozen=True, eq=False)
class SpanCounts:
    """Spans as parallel arrays. One that `opens` or `closes` is tied to that edge of its documents.

    Attributes:
        first: The number of holders in the first sample that have the span.
        second: The same in the second sample.
        occurrences: Its places in both samples together.
    """

    phrases: Phrases
    opens: Bool
    closes: Bool
    first: I64
    second: I64
    occurrences: I64

    @property
    def stutters(self) -> Bool:
        """Spans such as `a a a ...`, which recur within documents at every length and cost quadratic time."""
        return (self.phrases.lengths > _STUTTER) & (self.occurrences > _STUTTER * (self.first + self.second))

    def swapped(self) -> SpanCounts:
        return SpanCounts(self.phrases, self.opens, self.closes, self.second, self.first, self.occurrences)


def count_spans(first: Sample, second: Sample) -> SpanCounts:
    """Count every maximal span that three holders have, in both samples together.

    A document's start and end count as tokens. Any other span has the counts of a maximal one around it.
    """
    words, tokens, offsets = _with_edge_marks(first, second)
    end_mark = len(words) + 1
    order = sort_suffixes(tokens, end_mark + 1)
    in_first = len(first.documents)
    holders = np.append(first.holders[first.documents], second.holders[second.documents] + len(first.holders))
    count = partial(_count_block, tokens, order, Locator(offsets), holders, int(offsets[in_first]))
    # Each block clears a table of all holders, so it is not much smaller than that.
    size = max(_BLOCK_SUFFIXES, min(len(holders) // 2, 16 * _BLOCK_SUFFIXES))
    # The last bucket, which is left out, has only end marks.
    parts = budget_slices(order.buckets[: end_mark + 1], size)
    blocks = [slice(order.buckets[part.start], order.buckets[part.stop]) for part in parts]
    found = thread_map(count, [block for block in blocks if block.stop > block.start] or [slice(0, 0)])
    starts, lengths, opens, closes, own, other, occurrences = thread_map(
        np.concatenate, zip(*found, strict=True)
    )
    phrases = Phrases(Texts.concatenate([words, Texts.of("^$")]), tokens, starts, lengths)
    return SpanCounts(phrases, opens, closes, own, other, occurrences)


def _count_block(
    tokens: U32, order: SuffixArray, locator: Locator, holders: I64, boundary: int, block: slice
) -> tuple[I64, I64, Bool, Bool, I64, I64, I64]:
    """The start and length of each span, and the other fields of `SpanCounts`. Samples meet at `boundary`."""
    positions = order.suffixes[block]
    tree = Intervals.of(order.lcp.read(block.start, block.stop), holders[locator.documents(positions)])
    both = tree.count_colours()
    own = tree.count_colours(among=positions < boundary)
    nodes = np.flatnonzero(both >= MIN_DOCUMENTS)
    nodes = nodes[tree.are_maximal(tokens[positions.astype(np.int64) - 1], nodes)]
    starts, depths = positions[tree.left[nodes]].astype(np.int64), tree.depth[nodes]
    end_mark = len(order.buckets) - 2
    opens, closes = tokens[starts] == end_mark - 1, tokens[starts + depths - 1] == end_mark
    lengths = depths - opens - closes
    rows = np.flatnonzero(lengths > 0)
    nodes = nodes[rows]
    counts = own[nodes], both[nodes] - own[nodes], tree.right[nodes] - tree.left[nodes]
    return (starts + opens)[rows], lengths[rows], opens[rows], closes[rows], *counts


def _with_edge_marks(*samples: Sample) -> tuple[Texts, U32, I64]:
    """One vocabulary, the documents' tokens between marks that follow its ids, and where each starts."""
    words, tables = merge_vocabularies([s.tokens.words for sample in samples for s in sample.index.shards])
    offsets = offsets_of(np.concatenate([s.lengths[s.documents] for s in samples]) + _EXTRA_TOKENS)
    marked = np.empty(offsets[-1], np.uint32)
    copies, done, table = [], 0, iter(tables)
    for sample in samples:
        for shard, start in zip(sample.index.shards, sample.index.document_starts, strict=False):
            documents = np.flatnonzero(sample.holders[start : start + len(shard.tokens)] >= 0)
            source = shard.tokens.ids, shard.tokens.offsets, next(table), len(words)
            for part in even_slices(len(documents), 1 << 12):
                copies.append((*source, documents[part], marked[offsets[done + part.start] :]))
            done += len(documents)
    thread_map(lambda arguments: _copy_marked(*arguments), copies)
    return words, marked, offsets


@kernel
def _copy_marked(
    ids: U32, offsets: I64, table: U32, start_mark: int, documents: I64, marked: Out[U32]
) -> None:
    """Write each document as a start mark, its translated ids, an end mark and a 0. O(tokens)."""
    at = 0
    for document in documents:
        marked[at] = start_mark
        for position in range(offsets[document], offsets[document + 1] - 1):
            at += 1
            marked[at] = table[ids[position]]
        marked[at + 1] = start_mark + 1
        marked[at + 2] = 0
        at += _EXTRA_TOKENS
