"""Choosing, in sorted suffixes, the groups with a common n-gram that an analysis needs."""

from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out
from selfrep_sa.base.jit import kernel


class WantedGroups(NamedTuple):
    """The groups of at least `min_occurrences` suffixes that share `n` tokens.

    If `left_maximal`, only those whose suffixes do not all follow the same token. The other groups hold no
    maximal repeat, and they are nearly all of a copied passage.
    """

    n: int
    min_occurrences: int = 2
    left_maximal: bool = False


def in_large_groups(lcp: U32, n: int, min_occurrences: int) -> I64:
    """The ranks in groups of at least `min_occurrences` suffixes."""
    ranks = np.empty(len(lcp) + 1, np.int64)
    return ranks[: _list_large_groups(lcp, n, min_occurrences, ranks)]


def in_left_maximal_groups(lcp: U32, n: int, previous: U32) -> I64:
    """The ranks in groups that have several `previous` tokens. A document's start is unlike any other."""
    ranks = np.empty(len(lcp) + 1, np.int64)
    return ranks[: _list_left_maximal_groups(lcp, n, previous, ranks)]


@kernel
def _list_large_groups(lcp: U32, n: int, min_occurrences: int, ranks: Out[I64]) -> int:
    """Every rank is written, and a group is taken back when it turns out too small. O(n), with no branch."""
    listed = size = 0
    for rank in range(len(lcp)):
        joined = lcp[rank] >= n
        listed -= size * ((not joined) & (size < min_occurrences))
        ranks[np.uint64(listed)] = rank
        listed, size = listed + 1, size * joined + 1
    return listed - size * (size < min_occurrences)


@kernel
def _list_left_maximal_groups(lcp: U32, n: int, previous: U32, ranks: Out[I64]) -> int:
    """Every rank is written, and a group is taken back if its previous token never changed. O(n)."""
    listed = size = last = 0
    varied = False
    for rank in range(len(lcp)):
        joined = lcp[rank] >= n
        listed -= size * ((not joined) & (not varied))
        ranks[np.uint64(listed)] = rank
        varied = joined & (varied | (previous[rank] != last) | (last == 0))
        listed, size, last = listed + 1, size * joined + 1, previous[rank]
    return listed - size * (not varied)
