"""Spans within a few word edits of a phrase, found through the index.

Cut a phrase into one piece more than the edits allowed: any such span holds one of the pieces unchanged.
So only the places of the pieces are examined, and no span is missed.
"""

from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Bool, Out, concatenated_ranges, distinct
from selfrep_sa.base.jit import kernel
from selfrep_sa.index.query.binary_search import find_ranges
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.shard import Shard

_UNREACHED = -(1 << 32)


class NearSpans(NamedTuple):
    """A row for each place that is near a phrase, except those amid a stutter that only repeat another.

    Of spans that are shifts of one another, the closest.
    """

    phrase: I64
    position: I64
    length: I64
    edits: I64


def near_spans(shard: Shard, phrases: Phrases, most_edits: I64) -> NearSpans:
    """Each phrase must be longer than its `most_edits`."""
    tokens, ids = shard.tokens.ids, phrases.ids_in(shard.tokens.words)
    owner = np.repeat(np.arange(len(phrases)), most_edits + 1)
    number = concatenated_ranges(np.zeros(len(phrases), np.int64), most_edits + 1)
    begin, end = (phrases.lengths[owner] * k // (most_edits[owner] + 1) for k in (number, number + 1))
    low, high, _ = find_ranges(tokens, shard.order, ids, phrases.starts[owner] + begin, end - begin)

    reach = int(most_edits.max(initial=0))
    found_at = shard.order.suffixes[concatenated_ranges(low, high - low)]
    piece, at = np.divmod(np.sort(np.repeat(np.arange(len(owner)), high - low) << 32 | found_at), 1 << 32)
    new = ~_inside_stutter(piece, at, (end - begin)[piece], phrases.lengths[owner[piece]] + 2 * reach)
    piece, at = piece[new], at[new]
    starts = np.clip((at - begin[piece])[:, None] + np.arange(-reach, reach + 1), 0, len(tokens) - 1)
    phrase, position = np.divmod(distinct((owner[piece, None] << 32 | starts).ravel()), 1 << 32)

    length, edits = np.zeros((2, len(phrase)), np.int64)
    furthest = np.empty(2 * reach + 3, np.int64)
    _align(
        tokens, ids, phrases.starts, phrases.lengths, most_edits, phrase, position, furthest, length, edits
    )
    found = NearSpans(*(column[length > 0] for column in (phrase, position, length, edits)))
    return NearSpans(*(column[_closest(found, most_edits)] for column in found))


def _inside_stutter(piece: I64, at: I64, piece_length: I64, margin: I64) -> Bool:
    """Places deep in a run of evenly overlapping ones, where the text around is as at the place before.

    They can yield no new span, and aligning each would be quadratic.
    """
    gap = np.diff(at, prepend=0) * (np.diff(piece, prepend=-1) == 0)
    run = np.cumsum((np.diff(gap, prepend=-1) != 0) | (gap == 0))
    first, last = at[run.searchsorted(run)], at[run.searchsorted(run, "right") - 1]
    return (gap > 0) & (gap <= piece_length) & (first <= at - margin) & (at + margin <= last)


def _closest(found: NearSpans, most_edits: I64) -> I64:
    """Drop a span that overlaps a closer or shorter one starting within a few tokens."""
    cost = found.edits << 32 | found.length
    beaten = np.zeros(len(cost), np.bool_)
    for step in range(1, 2 * int(most_edits.max(initial=0)) + 1):
        gap = found.position[step:] - found.position[:-step]
        rivals = (found.phrase[step:] == found.phrase[:-step]) & (gap <= 2 * most_edits[found.phrase[step:]])
        beaten[step:] |= rivals & (cost[:-step] < cost[step:])
        beaten[:-step] |= rivals & (cost[step:] < cost[:-step])
    return np.flatnonzero(~beaten)


@kernel
def _align(
    tokens: U32,
    ids: U32,
    starts: I64,
    lengths: I64,
    most_edits: I64,
    phrases: I64,
    positions: I64,
    furthest: Out[I64],
    span_lengths: Out[I64],
    span_edits: Out[I64],
) -> None:
    """From each position, the shortest span of its document with the fewest edits (Landau and Vishkin).

    `furthest[most + 1 + d]` is the most words of the phrase that align with `d` more tokens of the text.
    """
    for i in range(len(phrases)):
        phrase, text = ids[starts[phrases[i]] :], tokens[positions[i] :]
        length, most = lengths[phrases[i]], most_edits[phrases[i]]
        for k in range(2 * most + 3):
            furthest[k] = _UNREACHED
        for edits in range(most + 1):
            below = _UNREACHED
            for d in range(-edits, edits + 1):
                same, above = furthest[most + 1 + d], furthest[most + 2 + d]
                row = max(same, above + 1) if edits else 0
                if same >= 0 and text[same + d] != 0:
                    row = max(row, same + 1)
                if below >= 0 and text[below + d - 1] != 0:
                    row = max(row, below)
                while 0 <= row < length and phrase[row] == text[row + d]:
                    row += 1
                below, furthest[most + 1 + d] = same, row
                if row == length and not span_lengths[i]:
                    span_lengths[i], span_edits[i] = length + d, edits
            if span_lengths[i]:
                break
