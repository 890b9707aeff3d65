"""The score of random subsets, drawn without replacement. Each is a bit, so 64 of them take one pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out
from selfrep_sa.base.jit import kernel
from selfrep_sa.index.index import Index
from selfrep_sa.index.scan.blocks import Block, map_blocks

_BITS = 64


@dataclass(frozen=True)
class SampledScore:
    """The score of a set at a smaller size.

    Attributes:
        documents: The size of each random subset.
        score: The mean of the subsets' scores.
        spread: Their standard deviation.
        samples: The number of subsets.
    """

    documents: int
    score: float
    spread: float
    samples: int


def sampled_scores(
    index: Index, holders: I64 | None, n: int, sizes: Sequence[int], seed: int
) -> list[SampledScore]:
    """The score at each size, from an equal share of the 64 samples."""
    samples = _BITS // len(sizes)
    random = np.random.default_rng(seed)
    membership = np.zeros(index.documents, np.int64)
    bits = (np.int64(1) << np.arange(len(sizes) * samples)).reshape(-1, samples)
    for own_bits in bits.T:
        drawn, added = (
            random.choice(index.documents, max(sizes), replace=False),
            np.zeros(max(sizes), np.int64),
        )
        for size, bit in zip(sizes, own_bits, strict=True):
            added[:size] |= bit
        membership[drawn] |= added
    repeating = repeating_in_samples(index, holders, n, membership)
    counts = np.array([np.count_nonzero(repeating & bit != 0) for bit in bits.ravel()])
    return [
        SampledScore(size, float(row.mean() / size), float(row.std(ddof=1) / size), samples)
        for size, row in zip(sizes, counts.reshape(-1, samples), strict=True)
    ]


def repeating_in_samples(index: Index, holders: I64 | None, n: int, membership: I64) -> I64:
    """For each document, the bits of the samples in which another holder shares an n-gram with it."""
    holders = np.arange(index.documents) if holders is None else holders
    return np.bitwise_or.reduce(map_blocks(index, n, partial(_repeating, holders, membership)))


def _repeating(holders: I64, membership: I64, blocks: Iterator[Block]) -> I64:
    repeating, held = np.zeros(len(holders), np.int64), np.zeros(holders.max() + 1, np.int64)
    for block in blocks:
        _mark(block.lcp, block.documents, holders, membership, held, repeating)
    return repeating


@kernel
def _mark(
    lcp: U32, documents: I64, holders: I64, membership: I64, held: Out[I64], repeating: Out[I64]
) -> None:
    """For each n-gram, find the samples in which one holder has it, and those in which a second does.

    `held` has the samples in which each holder has the current n-gram, and is zero between n-grams. O(n).
    """
    start = once = twice = 0
    for i in range(len(lcp)):
        new = membership[documents[i]] & ~held[holders[documents[i]]]
        held[holders[documents[i]]] |= new
        twice |= once & new
        once |= new
        if i + 1 == len(lcp) or lcp[i + 1] == 0:
            for document in documents[start : i + 1]:
                repeating[document] |= twice & membership[document]
                held[holders[document]] = 0
            start, once, twice = i + 1, 0, 0
