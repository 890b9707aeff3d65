"""The sorted order of one shard or of many, in blocks that analyses can take one at a time."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from selfrep_sa.base import progress
from selfrep_sa.base.arrays import I64, U32, Out
from selfrep_sa.base.jit import kernel
from selfrep_sa.base.threads import is_memory_tight, run_tasks, thread_map
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.shard_tokens import POSITION_BITS, token_at
from selfrep_sa.index.scan.merge_shards import Merger
from selfrep_sa.index.scan.ngram_groups import WantedGroups, in_large_groups, in_left_maximal_groups
from selfrep_sa.index.scan.work_stealing import map_stretches

R = TypeVar("R")

BLOCK_SUFFIXES = 1 << 20

_SAMPLES_PER_BLOCK = 16
_EXECUTOR_TASKS = 64
_MAX_CUT_TOKENS = 16


@dataclass(frozen=True, eq=False)
class Block:
    """Consecutive sorted suffixes, without those whose first `n` tokens no other suffix has.

    A block never parts suffixes that share `n` tokens. `lcp` is 0 where it would be under `n`.
    """

    index: Index
    lcp: U32
    places: I64
    documents: I64
    known_previous: U32 | None = None
    """`previous`, if the scan had to read it anyway."""

    @property
    def previous(self) -> U32:
        """The token before each suffix; 0 at a document's start."""
        return self.index.tokens_at(self.places - 1) if self.known_previous is None else self.known_previous


def map_blocks(
    index: Index,
    n: int,
    analysis: Callable[[Iterator[Block]], R],
    executor: Executor | None = None,
    *,
    min_occurrences: int = 2,
    left_maximal: bool = False,
) -> list[R]:
    """Run `analysis` on stretches of consecutive blocks, in parallel.

    Args:
        index: The shards to walk, as if they were one.
        n: The length of the shortest repeats of interest.
        analysis: Takes the blocks of one stretch. Where stretches end varies from run to run.
        executor: Runs the stretches, in place of this process's threads.
        min_occurrences: Leaves out the n-grams that occur less often.
        left_maximal: Leaves out the n-grams that always follow one token, and so start no maximal repeat.
            Suffixes that share more and all follow one token may then be in any order, with too low an `lcp`.

    Returns:
        The result of each stretch, in sorted order. There is at least one.
    """
    cuts, wanted = _cuts(index, n), WantedGroups(n, max(2, min_occurrences), left_maximal)
    blocks = len(cuts) - 1
    tasks = min(blocks, _EXECUTOR_TASKS)
    with progress.task("Finding repeats", tasks if executor else blocks) as advance:
        if executor:
            edges = pairwise(blocks * k // tasks for k in range(tasks + 1))
            work = partial(_analyse, index, wanted, analysis)
            return run_tasks(work, [cuts[start : stop + 1] for start, stop in edges], executor, advance)

        def ranks(numbers: Iterator[int]) -> Iterator[tuple[I64, I64]]:
            for number in numbers:
                yield cuts[number], cuts[number + 1]
                advance(1)

        return map_stretches(lambda numbers: analysis(_blocks(index, wanted, ranks(numbers))), blocks)


def _analyse(index: Index, wanted: WantedGroups, analysis: Callable[[Iterator[Block]], R], cuts: I64) -> R:
    return analysis(_blocks(index, wanted, pairwise(cuts)))


def _cuts(index: Index, n: int) -> I64:
    """For each edge between blocks, a rank in each shard: that of the first suffix from some n-gram on."""
    orders = [shard.order.suffixes for shard in index.shards]
    sizes = [len(suffixes) for suffixes in orders]
    if sum(sizes) <= BLOCK_SUFFIXES:
        return np.array([[0] * len(sizes), sizes], np.int64)
    # Merging takes more memory for each suffix.
    block = BLOCK_SUFFIXES // 2 if len(orders) > 1 and is_memory_tight() else BLOCK_SUFFIXES
    step, width = max(1, block // _SAMPLES_PER_BLOCK), min(n, _MAX_CUT_TOKENS)
    # Counting on from shard to shard spreads the samples of small shards over the whole order.
    firsts, tokens = -np.cumsum([0, *sizes[:-1]]) % step, index.shard_tokens
    samples = np.concatenate(
        thread_map(
            lambda k: tokens.windows(orders[k][firsts[k] :: step] + np.int64(k << POSITION_BITS), width),
            range(len(orders)),
        )
    )
    edges = samples[np.lexsort(samples.T[::-1])[_SAMPLES_PER_BLOCK::_SAMPLES_PER_BLOCK]]
    ranks, table = np.empty((len(orders), len(edges)), np.int64), tokens.table
    thread_map(
        lambda k: _first_ranks(table, k << POSITION_BITS, orders[k], edges.ravel(), width, ranks[k]),
        range(len(orders)),
    )
    return np.unique(np.vstack([[0] * len(sizes), ranks.T, sizes]), axis=0)


def _blocks(index: Index, wanted: WantedGroups, ranks: Iterable[tuple[I64, I64]]) -> Iterator[Block]:
    merger = Merger(index.shard_tokens, wanted) if len(index.shards) > 1 else None
    for lows, highs in ranks if index.shards else ():
        runs = list(zip((shard.order for shard in index.shards), lows.tolist(), highs.tolist(), strict=True))
        lcp = np.concatenate([order.lcp.read(low, high) for order, low, high in runs])
        if merger:
            addresses = np.repeat(np.arange(len(runs)) << POSITION_BITS, highs - lows)
            addresses |= np.concatenate([order.suffixes[low:high] for order, low, high in runs])
            addresses, lcp, previous = merger.merge(addresses, lcp)
        else:
            addresses, previous = runs[0][0].suffixes[lows[0] : highs[0]], None
        kept = in_large_groups(lcp, wanted.n, wanted.min_occurrences)
        lcp, addresses = lcp[kept], addresses[kept].astype(np.int64, copy=False)
        if wanted.left_maximal:
            previous = (
                index.shard_tokens.windows(addresses - 1, 1).ravel() if previous is None else previous[kept]
            )
            kept = in_left_maximal_groups(lcp, wanted.n, previous)
            lcp, addresses, previous = lcp[kept], addresses[kept], previous[kept]
        if len(kept):
            places = index.shard_tokens.places(addresses) if merger else addresses
            yield Block(index, lcp * (lcp >= wanted.n), places, index.documents_at(places), previous)


@kernel
def _first_ranks(table: I64, shard: int, suffixes: U32, ngrams: U32, width: int, ranks: Out[I64]) -> None:
    """For each row of `ngrams`, the first rank whose suffix is not below it. O(width log n) for each."""
    for row in range(len(ranks)):
        ngram, low, high = ngrams[row * width :], 0, len(suffixes)
        while low < high:
            middle, k = low + high >> 1, 0
            while k < width - 1 and token_at(table, shard + suffixes[middle] + k) == ngram[k] != 0:
                k += 1
            if token_at(table, shard + suffixes[middle] + k) < ngram[k]:
                low = middle + 1
            else:
                high = middle
        ranks[row] = low
