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
    """A row a repeat."""

    place: I64
    """Of its first occurrence."""
    length: I64
    documents: I64
    """Holders that have it."""
    unsupported: I64
    """Those of them whose own input lacks it; all, where there are no inputs."""
    occurrences: I64

    @classmethod
    def concatenate(cls, parts: Iterable[Spans]) -> Spans:
        listed = list(parts)
        return cls(
            *(
                np.concatenate([np.empty(0, np.int64), *(getattr(p, f.name) for p in listed)])
                for f in fields(cls)
            )
        )

    def __len__(self) -> int:
        return len(self.place)

    def take(self, rows: I64 | Bool | slice) -> Spans:
        return Spans(*(getattr(self, field.name)[rows] for field in fields(self)))


def maximal_repeats(block: Block, holders: I64 | None, support: I64 | None, min_documents: int = 2) -> Spans:
    """Every node of the tree has several followers; it is maximal if it has several predecessors too."""
    tree = Intervals.of(block.lcp, block.documents if holders is None else holders[block.documents])
    df = tree.count_colours()
    previous = block.previous
    changes = np.cumsum((previous != np.roll(previous, 1)) | (previous == 0))
    nodes = np.flatnonzero(
        (df >= min_documents) & (tree.depth > 0) & (changes[tree.right - 1] > changes[tree.left])
    )
    unsupported = df if support is None else tree.count_colours(longer_than=support[block.places])
    occurrences = tree.right[nodes] - tree.left[nodes]
    return Spans(
        tree.least(block.places)[nodes], tree.depth[nodes], df[nodes], unsupported[nodes], occurrences
    )
