"""Spans within a few word edits of a phrase, found through the index.

Cut a phrase into one piece more than the edits allowed: any such span holds one of the pieces unchanged.
So only the places of the pieces are examined, and no span is missed.
"""

from typing import NamedTuple

import numpy as np

from selfrep_sa.arrays import I64, U32, Out, concatenated_ranges
from selfrep_sa.index.phrases import Phrases
from selfrep_sa.index.search import find_ranges
from selfrep_sa.index.shard import Shard
from selfrep_sa.jit import kernel


class NearSpans(NamedTuple):
    """A row for each place that is near a phrase. Of spans that are shifts of one another, the closest."""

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

    aligned = shard.order.suffixes[concatenated_ranges(low, high - low)] - np.repeat(begin, high - low)
    reach = int(most_edits.max(initial=0))
    starts = np.clip(aligned[:, None] + np.arange(-reach, reach + 1), 0, len(tokens) - 1)
    candidates = np.sort((np.repeat(owner, high - low)[:, None] << 32 | starts).ravel())
    phrase, position = np.divmod(candidates[np.diff(candidates, prepend=-1) > 0], 1 << 32)

    length, edits = np.zeros((2, len(phrase)), np.int64)
    band = np.empty(2 * reach + 2, np.int64)
    _align(tokens, ids, phrases.starts, phrases.lengths, most_edits, phrase, position, band, length, edits)
    found = NearSpans(*(column[length > 0] for column in (phrase, position, length, edits)))
    return NearSpans(*(column[_closest(found, most_edits)] for column in found))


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
    band: Out[I64],
    span_lengths: Out[I64],
    span_edits: Out[I64],
) -> None:
    """Edit distance in a band, from each position to the best end within its document. O(length x edits).

    After `row` words of the phrase, `band[k]` is their distance from the first `row + k - most` tokens.
    """
    for i in range(len(phrases)):
        phrase, text = ids[starts[phrases[i]] :], tokens[positions[i] :]
        length, most = lengths[phrases[i]], most_edits[phrases[i]]
        far, available, best = most + 1, 0, 0
        band[2 * most + 1] = far
        for row in range(length + 1):
            while available < row + most and text[available] != 0:
                available += 1
            best = far
            for k in range(2 * most + 1):
                taken, distance = row + k - most, far
                if 0 <= taken <= available:
                    distance = max(row, taken)
                    if row and taken:
                        distance = min(band[k] + (phrase[row - 1] != text[taken - 1]), band[k + 1] + 1)
                        distance = min(distance, band[k - 1] + 1 if k else far)
                band[k] = distance
                if distance < best:
                    best, span_lengths[i], span_edits[i] = distance, taken, distance
            if best == far:
                span_lengths[i] = 0
                break
