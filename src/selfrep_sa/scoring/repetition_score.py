"""How much each document repeats the others, from the LCP intervals and never by listing n-grams."""

from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.index.index import Index
from selfrep_sa.index.scan.blocks import Block, map_blocks
from selfrep_sa.index.scan.lcp_intervals import ROOT, Intervals


class Repetition(NamedTuple):
    """Parallel arrays with one entry per document."""

    df_sum: I64
    """The sum inside Equation 1: df over its distinct n-grams of `n` tokens or more that have df >= 2."""
    longest: I64
    """The length of its longest span that another holder has; 0 if under `n`."""
    others_sum: I64
    """df - 1, summed over its distinct n-grams of exactly `n` tokens: what `diversity` takes the log of."""
    longest_loop: I64
    """The length of its longest span that occurs twice within it; 0 if under `n`."""


def measure_repetition(
    index: Index, holders: I64 | None, n: int, executor: Executor | None = None
) -> Repetition:
    """Measure every document of `index` by its spans of `n` tokens or more."""
    parts = map_blocks(index, n, partial(_measure, index.documents, holders, n), executor)
    sums, longest, others, loops = zip(*parts, strict=True)
    return Repetition(np.sum(sums, 0), np.max(longest, 0), np.sum(others, 0), np.max(loops, 0))


def _measure(documents: int, holders: I64 | None, n: int, blocks: Iterator[Block]) -> Repetition:
    """A node stands for the n-grams longer than its parent and no longer than itself.

    A document's distinct n-grams are the union of its suffixes' paths to the root: the sum of the paths,
    less the part that each shares with the document's last suffix.
    """
    result = Repetition(*np.zeros((4, documents), np.int64))
    for block in blocks:
        tree = Intervals.of(block.lcp, block.documents)
        df = (tree if holders is None else Intervals.of(block.lcp, holders[block.documents])).count_colours()
        parent_depth = tree.depth[tree.parent]
        repeated = df >= 2
        ngrams = (tree.depth - np.maximum(parent_depth, n - 1)) * repeated
        for total, weights in (
            (result.df_sum, df * ngrams),
            (result.others_sum, (df - 1) * (tree.parent == ROOT)),
        ):
            paths = tree.path_sums(weights)
            np.add.at(total, block.documents, paths[tree.node_of] - paths[tree.shared_with_last])
        reach = tree.path_sums((tree.depth - parent_depth) * repeated)
        np.maximum.at(result.longest, block.documents, reach[tree.node_of])
        twice = np.flatnonzero(tree.shared_with_last != ROOT)
        np.maximum.at(result.longest_loop, block.documents[twice], tree.depth[tree.shared_with_last[twice]])
    return result
