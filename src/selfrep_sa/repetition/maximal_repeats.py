"""Maximal repeats, as arrays. Text is made only for the rows that are shown."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, fields

import numpy as np

from selfrep_sa.base.arrays import I64, Bool
from selfrep_sa.index.scan.blocks import Block
from selfrep_sa.index.scan.lcp_intervals import Intervals

MIN_TOKENS = 4


@dataclass(frozen=True, eq=False)
class Spans:
    """Maximal repeats as parallel arrays, one entry per repeat."""

    place: I64
    """The place of its first occurrence."""
    length: I64
    documents: I64
    """How many holders have it."""
    unsupported: I64
    """How many of them have an input that lacks it; all of them, where there are no inputs."""
    occurrences: I64

    @staticmethod
    def concatenate(parts: Iterable[Spans]) -> Spans:
        listed = list(parts)
        return Spans(
            *(
                np.concatenate([np.empty(0, np.int64), *(getattr(p, f.name) for p in listed)])
                for f in fields(Spans)
            )
        )

    def __len__(self) -> int:
        return len(self.place)

    def take(self, rows: I64 | Bool | slice) -> Spans:
        return Spans(*(getattr(self, field.name)[rows] for field in fields(Spans)))


def maximal_repeats(block: Block, holders: I64 | None, support: I64 | None, min_documents: int = 2) -> Spans:
    """The maximal repeats that start in a block.

    Args:
        block: Sorted suffixes.
        holders: The holder of each document, unless each is its own.
        support: For each place, the length of the longest span from there that its own input has.
        min_documents: How many holders must have a repeat.
    """
    return maximal_repeats_and_rows(block, holders, support, min_documents)[0]


def maximal_repeats_and_rows(
    block: Block, holders: I64 | None, support: I64 | None, min_documents: int
) -> tuple[Spans, I64]:
    """`maximal_repeats`, and the row of the block at which the occurrences of each start.

    Every LCP interval is followed by several tokens. It is maximal if it follows several tokens too.
    """
    tree = Intervals.of(block.lcp, block.documents if holders is None else holders[block.documents])
    df = tree.count_colours()
    nodes = np.flatnonzero(df >= min_documents)
    nodes = nodes[tree.are_maximal(block.previous, nodes)]
    unsupported = df if support is None else tree.count_colours(longer_than=support[block.places])
    occurrences = tree.right[nodes] - tree.left[nodes]
    firsts = tree.least(block.places)[nodes]
    return Spans(firsts, tree.depth[nodes], df[nodes], unsupported[nodes], occurrences), tree.left[nodes]
