"""Grouping overlapping spans under heads: repeats into families, and wordings into findings."""

from collections.abc import Callable

import numpy as np

from selfrep_sa.base.arrays import I32, I64, U32, Out, budget_slices, concatenated_ranges, offsets_of
from selfrep_sa.base.jit import helper, kernel
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS
from selfrep_sa.text.interning import intern_spans

PLACES_AT_A_TIME = 1 << 20

_NONE = -1
_PAGE_BITS = 4
_PAGE = 1 << _PAGE_BITS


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
    ngram_types, ngrams = _number_ngrams(phrases.ids, concatenated_ranges(phrases.starts, ngram_counts))
    ngram_head = np.full(ngram_types, _NONE)
    # Only the pages of places that a head covers are ever written, and so take memory.
    page_table = np.zeros(places // _PAGE + 1, np.int32)
    most_pages = min(len(page_table), int((occurrences * (phrases.lengths // _PAGE + 2)).sum()))
    covered, pages = np.zeros((most_pages + 1) * _PAGE, np.int32), 0
    head_of, votes = np.empty(len(phrases), np.int64), np.zeros(len(phrases), np.int64)
    for part in budget_slices(offsets_of(occurrences), PLACES_AT_A_TIME):
        spans, found = locate(part)
        offsets = spans.searchsorted(np.arange(part.stop - part.start + 1))
        state = ngram_head, page_table, covered, pages, votes, head_of
        pages = _assign(part.start, phrases.lengths, ngrams, ngram_offsets, found, offsets, *state)
    return head_of


def _number_ngrams(ids: U32, starts: I64) -> tuple[int, U32]:
    edges = (np.stack([starts, starts + MIN_TOKENS], axis=1) * ids.itemsize).astype(np.uint32)
    distinct, numbers = intern_spans(ids.view(np.uint8), edges.ravel(), np.array([0, len(starts)]))
    return len(distinct), numbers


@helper
def _slot(page_table: I32, place: int) -> int:
    """Where `covered` holds a place. Page 0 stays empty, and stands for every page not yet in use."""
    return (np.int64(page_table[place >> _PAGE_BITS]) << _PAGE_BITS) + (place & _PAGE - 1)  # type: ignore[return-value]


@kernel
def _assign(
    first_span: int,
    lengths: I64,
    ngrams: U32,
    ngram_offsets: I64,
    places: I64,
    place_offsets: I64,
    ngram_head: Out[I64],
    page_table: Out[I32],
    covered: Out[I32],
    pages: int,
    votes: Out[I64],
    head_of: Out[I64],
) -> int:
    """Give each span the earliest head that shares a 4-gram with it, or else the one that it overlaps most.

    `covered` holds, for each place, one more than the earliest head that lies on it; `votes` is all zeros
    between spans. The cost is that of the tokens in the occurrences of the spans that share no 4-gram.
    Returns the number of pages in use.
    """
    for row in range(len(place_offsets) - 1):
        span = head = first_span + row
        own_ngrams = ngrams[ngram_offsets[span] : ngram_offsets[span + 1]]
        own_places = places[place_offsets[row] : place_offsets[row + 1]]
        for ngram in own_ngrams:
            if _NONE < ngram_head[ngram] < head:
                head = ngram_head[ngram]
        if head == span:
            overlapping, favourite = 0, span
            for counting in (True, False):  # The second pass clears the votes.
                for start in own_places:
                    met = span
                    for place in range(start, start + lengths[span]):
                        other = covered[_slot(page_table, place)] - 1
                        met = other if _NONE < other < met else met
                    votes[met] = votes[met] + 1 if counting and met < span else 0
                    overlapping += counting and met < span
                    tied = votes[met] == votes[favourite] > 0 and met < favourite
                    if counting and (votes[met] > votes[favourite] or tied):
                        favourite = met
            head = favourite if 2 * overlapping >= len(own_places) else span
        head_of[span] = head
        if head == span:
            for ngram in own_ngrams:
                ngram_head[ngram] = span
            for start in own_places:
                for place in range(start, start + lengths[span]):
                    if not page_table[place >> _PAGE_BITS]:
                        pages += 1
                        page_table[place >> _PAGE_BITS] = pages
                    if not covered[_slot(page_table, place)]:
                        covered[_slot(page_table, place)] = span + 1
    return pages
