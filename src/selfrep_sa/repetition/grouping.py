"""Grouping overlapping spans under heads: repeats into families, and wordings into findings."""

from collections.abc import Callable

import numpy as np

from selfrep_sa.base.arrays import I32, I64, U32, Out, budget_slices, concatenated_ranges, offsets_of
from selfrep_sa.base.jit import helper, kernel, popcount, prefetch
from selfrep_sa.base.threads import even_slices, stream_map, thread_map
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS

PLACES_AT_A_TIME = 1 << 19

_NONE = -1
_LOOK_AHEAD = 16
_PLACES_PER_THREAD = 1 << 20
_MULTIPLIER = 0x2545F4914F6CDD1D


def find_heads(
    phrases: Phrases, occurrences: I64, locate: Callable[[slice], tuple[I64, I64]], places: int
) -> I64:
    """For each span, the number of its head.

    In the order given, a span joins an earlier head if they share a 4-gram, or if half of its occurrences
    overlap earlier heads. Otherwise it is a head. Occurrences are fetched for a few spans at a time.

    Args:
        phrases: The spans, best first.
        occurrences: For each span, at least the number of its occurrences.
        locate: Gives the occurrences of some spans, as `Index.places_of` does.
        places: The number of places in the index.
    """
    ngram_counts = np.maximum(phrases.lengths - MIN_TOKENS + 1, 0)
    ngram_offsets = offsets_of(ngram_counts)
    ngrams = _number_ngrams(phrases.ids, concatenated_ranges(phrases.starts, ngram_counts))
    ngram_head = np.full(len(ngrams), _NONE, np.int32)
    # A bit for each place says whether a head lies on it. That decides which spans are heads.
    covered, head_of = np.zeros(places // 32 + 2, np.int64), np.empty(len(phrases), np.int64)
    parts, unjoined = budget_slices(offsets_of(occurrences), PLACES_AT_A_TIME), []
    for part, (spans, found) in zip(parts, stream_map(locate, parts), strict=True):
        offsets = spans.searchsorted(np.arange(part.stop - part.start + 1))
        _choose_heads(
            part.start, phrases.lengths, ngrams, ngram_offsets, found, offsets, ngram_head, covered, head_of
        )
        needed = (head_of[part] == _NONE) | (head_of[part] == np.arange(part.start, part.stop))
        unjoined.append((part.start, offsets_of(np.diff(offsets) * needed), found[needed[spans]]))
    if not (head_of == _NONE).any():
        return head_of
    # Only now is it known how many places are covered, and each gets an entry for its earliest head.
    earliest = np.full(_count_bits(covered), len(phrases), np.int32)

    def mark(share: slice) -> None:
        for own in unjoined:
            _mark_earliest(*own, phrases.lengths, head_of, covered, share.start, share.stop, earliest)

    def join(own: tuple[int, I64, I64]) -> None:
        _join_by_overlap(
            *own, phrases.lengths, covered, earliest, np.zeros(len(phrases) + 1, np.int32), head_of
        )

    thread_map(mark, even_slices(places, _PLACES_PER_THREAD))
    thread_map(join, unjoined)
    return head_of


def _number_ngrams(ids: U32, starts: I64) -> I64:
    """For each 4-gram, the first of `starts` that has an equal one."""
    bits, numbers = (2 * len(starts) + 1).bit_length(), np.empty(len(starts), np.int64)
    _find_equal_ngrams(ids, starts, bits, np.zeros(1 << bits, np.int32), numbers)
    return numbers


@kernel
def _find_equal_ngrams(ids: U32, starts: I64, bits: int, table: Out[I32], numbers: Out[I64]) -> None:
    """Open addressing, in a table at most half full. The hash only finds; the tokens decide. O(n)."""
    mask = (1 << bits) - 1
    for i in range(len(starts)):
        mixed = 0
        for k in range(MIN_TOKENS):
            mixed = (mixed + ids[starts[i] + k]) * _MULTIPLIER
        numbers[i] = mixed >> 64 - bits & mask
    for i in range(len(starts)):
        prefetch(table, numbers[min(i + _LOOK_AHEAD, len(starts) - 1)])
        slot, same = numbers[i] - 1, 0
        while same < MIN_TOKENS:
            slot, same = slot + 1 & mask, 0
            table[slot] = table[slot] or i + 1
            other = starts[table[slot] - 1]
            while same < MIN_TOKENS and ids[other + same] == ids[starts[i] + same]:
                same += 1
        numbers[i] = table[slot] - 1


@helper
def _bits(start: int, stop: int, word: int) -> int:
    """The bits, in one word of 32 places, of the places from `start` to `stop`."""
    return (1 << min(stop - 32 * word, 32)) - (1 << max(start - 32 * word, 0))


@kernel
def _choose_heads(
    first_span: int,
    lengths: I64,
    ngrams: I64,
    ngram_offsets: I64,
    places: I64,
    place_offsets: I64,
    ngram_head: Out[I32],
    covered: Out[I64],
    head_of: Out[I64],
) -> None:
    """Give each span the earliest head that shares a 4-gram; else `_NONE` if it overlaps heads; else itself.

    The cost is that of the 4-grams, and of the occurrences of the spans that share none.
    """
    for row in range(len(place_offsets) - 1):
        span = head = first_span + row
        own_ngrams, length = ngrams[ngram_offsets[span] : ngram_offsets[span + 1]], lengths[span]
        for ngram in own_ngrams:
            if _NONE < ngram_head[ngram] < head:
                head = ngram_head[ngram]
        start, stop, overlapping = place_offsets[row], place_offsets[row + 1], 0
        for k in range(start, stop if head == span else start):
            prefetch(covered, places[min(k + _LOOK_AHEAD, len(places) - 1)] >> 5)
            met = 0
            for word in range(places[k] >> 5, (places[k] + length + 31) >> 5):
                met |= covered[word] & _bits(places[k], places[k] + length, word)
            overlapping += met != 0
        head_of[span] = _NONE if head == span and overlapping and 2 * overlapping >= stop - start else head
        if head_of[span] == span:
            for ngram in own_ngrams:
                ngram_head[ngram] = span
            for place in places[start:stop]:
                for word in range(place >> 5, (place + length + 31) >> 5):
                    covered[word] |= _bits(place, place + length, word)


@kernel
def _count_bits(covered: Out[I64]) -> int:
    """Put above the 32 bits of each word the number of bits in the words before it. O(places / 32)."""
    earlier = 0
    for word in range(len(covered)):
        bits = covered[word]
        covered[word], earlier = earlier << 32 | bits, earlier + popcount(bits)
    return earlier


@helper
def _covered_before(covered: I64, place: int) -> int:
    word = covered[np.uint64(place >> 5)]
    return (word >> 32) + popcount(word & (1 << (place & 31)) - 1)


@kernel
def _mark_earliest(
    first_span: int,
    place_offsets: I64,
    places: I64,
    lengths: I64,
    head_of: I64,
    covered: I64,
    low: int,
    high: int,
    earliest: Out[I32],
) -> None:
    """Note the earliest head on each place from `low` to `high`. O(tokens in the heads' occurrences)."""
    for row in range(len(place_offsets) - 1):
        span = first_span + row
        for k in range(place_offsets[row], place_offsets[row + (head_of[span] == span)]):
            prefetch(covered, min(max(places[min(k + 2 * _LOOK_AHEAD, len(places) - 1)], low), high) >> 5)
            ahead = min(max(places[min(k + _LOOK_AHEAD, len(places) - 1)], low), high)
            prefetch(earliest, _covered_before(covered, ahead))
            start, stop = max(places[k], low), min(places[k] + lengths[span], high)
            if start < stop:
                own = earliest[_covered_before(covered, start) :]
                for i in range(stop - start):
                    own[i] = min(own[i], span)


@kernel
def _join_by_overlap(
    first_span: int,
    place_offsets: I64,
    places: Out[I64],
    lengths: I64,
    covered: I64,
    earliest: I32,
    votes: Out[I32],
    head_of: Out[I64],
) -> None:
    """Give each span without a head the one that is the earliest on most of its occurrences.

    Each place is overwritten by the head that it met, so that `votes` can be cleared for the next span. The
    cost is that of the covered tokens in the occurrences of these spans.
    """
    for row in range(len(place_offsets) - 1):
        span, favourite = first_span + row, len(votes) - 1
        if head_of[span] != _NONE:
            continue
        for k in range(place_offsets[row], place_offsets[row + 1]):
            prefetch(covered, places[min(k + _LOOK_AHEAD, len(places) - 1)] >> 5)
            prefetch(earliest, _covered_before(covered, places[min(k + _LOOK_AHEAD // 2, len(places) - 1)]))
            first, met = _covered_before(covered, places[k]), span
            for other in earliest[first : _covered_before(covered, places[k] + lengths[span])]:
                met = min(met, other)
            places[k] = met
            if met < span:
                votes[met] += 1
                if votes[met] > votes[favourite] or (votes[met] == votes[favourite] and met < favourite):
                    favourite = met
        head_of[span] = favourite
        for met in places[place_offsets[row] : place_offsets[row + 1]]:
            votes[met] = 0
