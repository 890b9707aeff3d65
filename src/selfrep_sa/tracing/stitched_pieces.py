"""The pieces of a phrase that a corpus has, from the longest match at each of its tokens."""

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS

_PIECES_SHOWN = 5


def maximal_matches(longest: I64) -> tuple[I64, I64]:
    """Starts and ends of the matches that no other contains. Both rise."""
    ends = np.arange(len(longest)) + longest
    starts = np.flatnonzero((np.diff(ends, prepend=0) > 0) & (longest > 0))
    return starts, ends[starts]


def cover(longest: I64) -> list[tuple[int, int]]:
    """The fewest overlapping matches that make up the phrase; none unless each of its 4-grams occurs."""
    if len(longest) <= MIN_TOKENS or longest[: 1 - MIN_TOKENS].min() < MIN_TOKENS:
        return []
    starts, ends = maximal_matches(longest)
    chosen = [0]
    while ends[chosen[-1]] < len(longest):
        chosen.append(int(starts.searchsorted(ends[chosen[-1]])) - 1)
    return [(int(starts[k]), int(ends[k])) for k in chosen]


def longest_pieces(longest: I64) -> list[tuple[int, int]]:
    """The longest first. Single words are shown only if there is nothing longer."""
    starts, ends = maximal_matches(longest)
    order = np.argsort(starts - ends, kind="stable")[:_PIECES_SHOWN]
    return [(int(starts[k]), int(ends[k])) for k in order if ends[k] - starts[k] >= min(2, longest.max())]
