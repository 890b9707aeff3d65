"""The scan of the suffix array: at each place, the longest maximal repeat that several records hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from selfrep_sa.base.arrays import I64, U32
from selfrep_sa.cleanup.find.training_data import TrainingData
from selfrep_sa.index.scan.blocks import Block, map_blocks
from selfrep_sa.index.scan.lcp_intervals import Intervals
from selfrep_sa.index.scan.ngram_groups import in_large_groups
from selfrep_sa.profiling.repeated_tokens import (
    LENGTH_BITS,
    LENGTHS,
    MAX_LENGTH,
    SpanLists,
    count_covered,
    shared_spans,
)

MIN_HOLDERS = 5
MIN_TOKENS = 5


@dataclass(frozen=True, eq=False)
class RepeatPlaces:
    """The places of the maximal repeats that have `MIN_TOKENS` tokens and `MIN_HOLDERS` holders or more."""

    lists: list[I64]
    """Sorted lists of spans, each packed as its place above its length."""
    repeated_tokens: dict[str, int]
    """The figures of `selfrep profile`, which the same scan gives almost for nothing."""

    def between(self, first: int, last: int) -> tuple[I64, I64]:
        """The places and lengths of those that start in this range, in order, without any inside another."""
        limits = np.array([first, last]) << LENGTH_BITS
        parts = [spans[slice(*spans.searchsorted(limits))] for spans in self.lists]
        spans = np.sort(np.concatenate([np.empty(0, np.int64), *parts]))
        places, lengths = spans >> LENGTH_BITS, spans & MAX_LENGTH
        ends = places + lengths
        outer = ends > np.maximum.accumulate(np.append(0, ends[:-1]))[: len(ends)]
        return places[outer], lengths[outer]


def find_repeats(data: TrainingData) -> RepeatPlaces:
    parts = map_blocks(data.index, MIN_TOKENS, partial(_scan, data.holders), data.executor, left_maximal=True)
    shared = [spans for _, lists in parts for spans in lists]
    totals = count_covered(data.index, shared, LENGTHS).sum(axis=1, dtype=np.int64).tolist()
    frequent = [spans for lists, _ in parts for spans in lists]
    return RepeatPlaces(frequent, dict(zip(map(str, LENGTHS), totals, strict=True)))


def _scan(holders: I64, blocks: Iterator[Block]) -> tuple[list[I64], list[I64]]:
    frequent, shared = SpanLists(), SpanLists()
    for block in blocks:
        previous = block.previous
        shared.add(shared_spans(block, previous, block.documents, min(LENGTHS)))
        crowded = in_large_groups(block.lcp, MIN_TOKENS, MIN_HOLDERS)
        if len(crowded):
            own_holders = holders[block.documents[crowded]]
            frequent.add(_longest(block.lcp[crowded], block.places[crowded], own_holders, previous[crowded]))
    return frequent.finish(), shared.finish()


def _longest(lcp: U32, places: I64, holders: I64, previous: U32) -> I64:
    """Each suffix's deepest interval with enough holders, unless one token precedes all of its suffixes."""
    tree = Intervals.of(lcp, holders)
    # The ancestors of such an interval have enough holders too, so these steps add up to its number.
    steps = (np.arange(len(tree.depth)) - tree.parent) * (tree.count_colours() >= MIN_HOLDERS)
    nodes = tree.path_sums(steps)[tree.node_of]
    kept = tree.are_maximal(previous, nodes)
    return places[kept] << LENGTH_BITS | np.minimum(tree.depth[nodes[kept]], MAX_LENGTH)
