"""The pieces of phrases that a corpus has, from the longest match at each of their tokens."""

from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, offsets_of, sorted_order
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS

_PIECES_SHOWN = 5


class PieceSpans(NamedTuple):
    """Piece `i` is tokens `start[i]:end[i]` of phrase `phrase[i]`. The pieces come phrase by phrase."""

    phrase: I64
    start: I64
    end: I64
    is_stitched: Bool
    """For each phrase, whether its pieces make up the whole of it."""


def find_pieces(longest: I64, lengths: I64) -> PieceSpans:
    """The pieces of phrases that lie end to end, given the `longest` match at each of their tokens.

    If each 4-gram of a phrase occurs, they are the fewest overlapping matches that make it up. Otherwise they
    are its longest matches, the longest first; single words are given only if there is nothing longer.
    """
    offsets = offsets_of(lengths)
    owner = np.repeat(np.arange(len(lengths)), lengths)
    unmatched = (longest < MIN_TOKENS) & (np.arange(len(longest)) + MIN_TOKENS <= offsets[owner + 1])
    is_stitched = (lengths > MIN_TOKENS) & (np.bincount(owner[unmatched], minlength=len(lengths)) == 0)
    starts, ends = maximal_matches(longest)
    owner = owner[starts]

    covering = np.flatnonzero(is_stitched[owner])
    covering = covering[fewest_cover(starts[covering], ends[covering], overlap=1)]
    others = np.flatnonzero(~is_stitched[owner])
    others = others[sorted_order(owner[others], (starts - ends)[others])]
    sizes, best = (ends - starts)[others], owner[others].searchsorted(owner[others])
    others = others[(np.arange(len(others)) - best < _PIECES_SHOWN) & (sizes >= np.minimum(2, sizes[best]))]

    rows = np.concatenate([covering, others])
    rows = rows[np.argsort(owner[rows], kind="stable")]
    first = offsets[owner[rows]]
    return PieceSpans(owner[rows], starts[rows] - first, ends[rows] - first, is_stitched)


def maximal_matches(longest: I64) -> tuple[I64, I64]:
    """The starts and the ends of the matches that no other contains. Both ascend."""
    ends = np.arange(len(longest)) + longest
    starts = np.flatnonzero((np.diff(ends, prepend=0) > 0) & (longest > 0))
    return starts, ends[starts]


def fewest_cover(starts: I64, ends: I64, overlap: int) -> I64:
    """The rows of the fewest maximal matches that cover what all of them do.

    Of the matches that share at least `overlap` tokens with the last one taken, it takes the one that reaches
    furthest; where there is none, the next.
    """
    furthest = (starts.searchsorted(ends - overlap, "right") - 1).tolist()
    rows, row = [], 0
    while row < len(furthest):
        rows.append(row)
        row = max(furthest[row], row + 1)
    return np.array(rows, np.int64)
