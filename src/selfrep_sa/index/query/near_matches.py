"""Spans within a few word edits of a phrase, found through the index.

Cut a phrase into one piece more than the edits allowed: any such span holds one of the pieces unchanged.
So only the places of the pieces are examined, and no span is missed.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import (
    I64,
    U32,
    Bool,
    Out,
    budget_slices,
    concatenated_ranges,
    distinct,
    offsets_of,
)
from selfrep_sa.base.jit import as_int, equal_eights, kernel, prefetch
from selfrep_sa.base.threads import thread_map
from selfrep_sa.index.query.binary_search import find_ranges
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.shard import Shard

_UNREACHED = -(1 << 32)
_PLACES_PER_TASK = 1 << 17
_NEIGHBOURS_TESTED = 16
_LOOK_AHEAD = 12


class NearSpans(NamedTuple):
    """Spans near phrases, as parallel arrays. Of shifts of one span, only the closest is listed.

    Deep inside periodic text, a span that only repeats the one before it is left out.
    """

    phrase: I64
    position: I64
    length: I64
    edits: I64


def count_near_spans(
    shards: Sequence[Shard], phrases: Phrases, most_edits: I64
) -> Counter[tuple[int, int, tuple[str, ...]]]:
    """How often each near span was met, by the number of its phrase, its edits and its tokens."""
    counts: Counter[tuple[int, int, tuple[str, ...]]] = Counter()
    for shard in shards:
        found = near_spans(shard, phrases, most_edits)
        if len(found.phrase):
            spans = Phrases(shard.tokens.words, shard.tokens.ids, found.position, found.length)
            # Equal spans have the same first rank and length, so only one of each is spelled.
            identity = np.stack([found.phrase, shard.find(spans).low, found.length], axis=1)
            _, firsts, times = np.unique(identity, axis=0, return_index=True, return_counts=True)
            keys = found.phrase[firsts].tolist(), found.edits[firsts].tolist(), spans.take(firsts).spelled()
            counts.update(dict(zip(zip(*keys, strict=True), times.tolist(), strict=True)))
    return counts


def near_spans(shard: Shard, phrases: Phrases, most_edits: I64) -> NearSpans:
    """The spans within `most_edits` of each phrase, which must be longer than that."""
    tokens, ids = shard.tokens.ids, phrases.ids_in(shard.tokens.words)
    owner = np.repeat(np.arange(len(phrases)), most_edits + 1)
    number = concatenated_ranges(np.zeros(len(phrases), np.int64), most_edits + 1)
    begin, end = (phrases.lengths[owner] * k // (most_edits[owner] + 1) for k in (number, number + 1))
    low, high, _ = find_ranges(tokens, shard.order, ids, phrases.starts[owner] + begin, end - begin)
    queries = ids, np.ascontiguousarray(phrases.starts), np.ascontiguousarray(phrases.lengths), most_edits
    first_pieces, reach = offsets_of(most_edits + 1), int(most_edits.max(initial=0))

    def examine(part: slice) -> list[I64]:
        own = slice(first_pieces[part.start], first_pieces[part.stop])
        keys = np.empty((high[own] - low[own]).sum() + 1, np.int64)
        pieces = owner[own], begin[own], end[own], low[own].copy(), high[own].copy()
        keys = keys[: _promising_places(tokens, shard.order.suffixes, *queries, *pieces, keys)]
        piece, at = np.divmod(np.sort(keys), 1 << 32)
        piece += own.start
        before = begin[piece] + 4 * reach
        after = phrases.lengths[owner[piece]] - end[piece] + 4 * reach
        new = ~_repeats_the_last(piece, at, end[piece] - begin[piece], before, after)
        piece, at = piece[new], at[new]
        starts = np.clip((at - begin[piece])[:, None] + np.arange(-reach, reach + 1), 0, len(tokens) - 1)
        phrase, position = np.divmod(distinct((owner[piece, None] << 32 | starts).ravel()), 1 << 32)
        length, edits = np.zeros((2, len(phrase)), np.int64)
        _align(tokens, *queries, phrase, position, np.empty(2 * reach + 3, np.int64), length, edits)
        found = NearSpans(*(column[length > 0] for column in (phrase, position, length, edits)))
        closest = _closest(found, most_edits)
        return [column[closest] for column in found]

    parts = thread_map(examine, budget_slices(offsets_of(high - low)[first_pieces], _PLACES_PER_TASK))
    return NearSpans(*np.concatenate([np.empty((4, 0), np.int64), *parts], axis=1))


def _repeats_the_last(piece: I64, at: I64, piece_length: I64, before: I64, after: I64) -> Bool:
    """Which places lie so deep in a run of evenly overlapping ones that the text around is as at the last.

    That text reaches `before` tokens back from the piece and `after` tokens on. Such places can yield no new
    span, and aligning each would be quadratic.
    """
    gap = np.diff(at, prepend=0) * (np.diff(piece, prepend=-1) == 0)
    run = np.cumsum((np.diff(gap, prepend=-1) != 0) | (gap == 0)) - 1
    edges = offsets_of(np.bincount(run))
    first, last = at[edges[run]], at[edges[run + 1] - 1]
    return (gap > 0) & (gap <= piece_length) & (first <= at - gap - before) & (at + after <= last)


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
def _promising_places(
    tokens: U32,
    suffixes: U32,
    ids: U32,
    starts: I64,
    lengths: I64,
    most_edits: I64,
    owner: I64,
    begin: I64,
    end: I64,
    low: I64,
    high: I64,
    keys: Out[I64],
) -> int:
    """List the places of the pieces, each under its piece's number, unless the words around rule a place out.

    In a near span, all but `most` of the phrase's words stand within `most` places of where they belong.
    A few words beside the piece are tested, so a place costs O(1) and one cache miss.
    """
    listed = 0
    for piece in range(len(owner)):
        phrase, most = ids[starts[owner[piece]] :], most_edits[owner[piece]]
        first = max(begin[piece] - _NEIGHBOURS_TESTED, 0)
        stop = min(end[piece] + _NEIGHBOURS_TESTED, lengths[owner[piece]])
        for rank in range(low[piece], high[piece]):
            prefetch(tokens, as_int(suffixes[min(rank + _LOOK_AHEAD, len(suffixes) - 1)]))
            origin, missing, word = as_int(suffixes[rank]) - begin[piece], 0, first
            while missing <= most:
                word = end[piece] if word == begin[piece] else word
                if word >= stop:
                    break
                absent = True
                for at in range(origin + word - most, origin + word + most + 1):
                    absent &= tokens[np.uint64(min(max(at, 0), len(tokens) - 1))] != phrase[word]
                missing, word = missing + absent, word + 1
            keys[listed] = piece << 32 | suffixes[rank]
            listed += missing <= most
    return listed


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
    A position costs O(edits x length) at worst.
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
                while 0 <= row <= min(length, len(text) - d) - 8 and equal_eights(phrase, row, text, row + d):
                    row += 8
                while 0 <= row < length and phrase[row] == text[row + d]:
                    row += 1
                below, furthest[most + 1 + d] = same, row
                if row == length and not span_lengths[i]:
                    span_lengths[i], span_edits[i] = length + d, edits
            if span_lengths[i]:
                break
