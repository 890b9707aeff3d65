"""The sorted order of one shard or of many, in blocks that analyses can take one at a time."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64, U32, offsets_of
from selfrep_sa.base.threads import run_tasks, thread_count
from selfrep_sa.index.index import Index
from selfrep_sa.index.scan.merge_shards import POSITION_BITS, POSITION_MASK, Merger

R = TypeVar("R")

BLOCK_SUFFIXES = 1 << 20
_SAMPLES_PER_BLOCK = 16
_EXECUTOR_TASKS = 64


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive sorted suffixes, without those whose first `n` tokens no other suffix has.

    A block never parts suffixes that share `n` tokens. `lcp` is 0 where it would be under `n`.
    """

    index: Index
    lcp: U32
    places: I64
    documents: I64

    @property
    def previous(self) -> U32:
        """The token before each suffix; 0 at a document's start."""
        return self.index.tokens_at(self.places - 1)


def map_blocks(
    index: Index, n: int, analysis: Callable[[Iterator[Block]], R], executor: Executor | None = None
) -> list[R]:
    """Run `analysis` on stretches of blocks, in parallel. The results are in sorted order."""
    cuts = _cuts(index, n)
    tasks = min(len(cuts) - 1, _EXECUTOR_TASKS if executor else thread_count())
    stretches = [cuts[a : b + 1] for a, b in pairwise((len(cuts) - 1) * k // tasks for k in range(tasks + 1))]
    with progress.task("Finding repeats", tasks if executor else len(cuts) - 1) as advance:
        task = partial(_analyse, index, n, analysis, None if executor else advance)
        return run_tasks(task, stretches, executor, advance if executor else None)


def iterate_blocks(index: Index, n: int) -> Iterator[Block]:
    """Every block in turn, for results that are too large to gather."""
    return _blocks(index, n, _cuts(index, n), None)


def _analyse(
    index: Index,
    n: int,
    analysis: Callable[[Iterator[Block]], R],
    advance: progress.Advance | None,
    cuts: I64,
) -> R:
    return analysis(_blocks(index, n, cuts, advance))


def _cuts(index: Index, n: int) -> I64:
    """For each edge between blocks, a rank in each shard: that of the first suffix from some n-gram on."""
    sizes = [len(shard.order.suffixes) for shard in index.shards]
    if sum(sizes) <= BLOCK_SUFFIXES:
        return np.array([[0] * len(sizes), sizes], np.int64)

    def ngram(number: int, position: int) -> list[int]:
        ids = index.vocabulary[1][number][index.shards[number].tokens.ids[position : position + n]].tolist()
        return ids[: ids.index(0)] if 0 in ids else ids

    step = max(1, BLOCK_SUFFIXES // _SAMPLES_PER_BLOCK)
    samples = sorted(
        ngram(number, position)
        for number, shard in enumerate(index.shards)
        # Counting on from shard to shard spreads the samples of small shards over the whole order.
        for position in shard.order.suffixes[-sum(sizes[:number]) % step :: step].tolist()
    )
    rows = [
        [
            bisect_left(shard.order.suffixes, edge, key=partial(ngram, k))
            for k, shard in enumerate(index.shards)
        ]
        for edge in samples[_SAMPLES_PER_BLOCK::_SAMPLES_PER_BLOCK]
    ]
    return np.unique(np.array([[0] * len(sizes), *rows, sizes], np.int64), axis=0)


def _blocks(index: Index, n: int, cuts: I64, advance: progress.Advance | None) -> Iterator[Block]:
    merger = (
        Merger([s.tokens.ids for s in index.shards], index.vocabulary[1]) if len(index.shards) > 1 else None
    )
    for lows, highs in pairwise(cuts if index.shards else ()):
        runs = [(s.order, low, high) for s, low, high in zip(index.shards, lows, highs, strict=True)]
        if merger:
            keys, lcp = merger.merge(
                np.concatenate(
                    [o.suffixes[a:b] + np.int64(k << POSITION_BITS) for k, (o, a, b) in enumerate(runs)]
                ),
                np.concatenate([order.lcp.read(low, high) for order, low, high in runs]),
                offsets_of(highs - lows),
                n,
            )
        else:
            ((order, low, high),) = runs
            keys, lcp = order.suffixes[low:high].astype(np.int64), order.lcp.read(low, high)
        joined = lcp >= n
        kept = np.flatnonzero(joined | np.append(joined[1:], False))
        if len(kept):
            places = keys[kept]
            if merger:
                places = index.place_starts[places >> POSITION_BITS] + (places & POSITION_MASK)
            yield Block(index, lcp[kept] * joined[kept], places, index.documents_at(places))
        if advance:
            advance(1)
