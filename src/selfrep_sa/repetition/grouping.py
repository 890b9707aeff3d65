"""Grouping repeats into families, each under its heaviest member."""

from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Out, concatenated_ranges, offsets_of
from selfrep_sa.base.jit import kernel
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS, Spans
from selfrep_sa.text.interning import intern_spans

_NONE = -1


@dataclass(frozen=True, eq=False)
class Grouping:
    spans: Spans
    phrases: Phrases
    head_of: I64
    """For each span, the row of its family's head."""
    places: I64
    """The occurrences of span `i` are `places[place_offsets[i]:place_offsets[i + 1]]`, in no order."""
    place_offsets: I64

    def places_of(self, rows: I64) -> I64:
        return self.places[concatenated_ranges(self.place_offsets[rows], self.spans.occurrences[rows])]


def group(index: Index, spans: Spans) -> Grouping:
    """In the order given, a span joins an earlier head if they share a 4-gram, or if half of its
    occurrences overlap earlier heads. Otherwise it is a head."""
    phrases = index.phrases_at(spans.place, spans.length).compacted()
    owners, places = index.places_of(phrases)
    place_offsets = offsets_of(spans.occurrences)
    # Only the stretches between the occurrences' edges matter, however large the corpus.
    edges, stretches = np.unique(
        np.stack([places, places + spans.length[owners]], axis=1), return_inverse=True
    )
    ngram_counts = spans.length - MIN_TOKENS + 1
    ngram_types, ngrams = _number_ngrams(phrases.ids, concatenated_ranges(phrases.starts, ngram_counts))
    head_of, votes = np.empty(len(spans), np.int64), np.zeros(len(spans), np.int64)
    owner_of = np.full(ngram_types, _NONE), np.full(len(edges), _NONE)
    _assign(ngrams, offsets_of(ngram_counts), stretches.ravel(), place_offsets, *owner_of, votes, head_of)
    return Grouping(spans, phrases, head_of, places, place_offsets)


def _number_ngrams(ids: U32, starts: I64) -> tuple[int, U32]:
    edges = (np.stack([starts, starts + MIN_TOKENS], axis=1) * ids.itemsize).astype(np.uint32)
    distinct, numbers = intern_spans(ids.view(np.uint8), edges.ravel(), np.array([0, len(starts)]))
    return len(distinct), numbers


@kernel
def _assign(
    ngrams: U32,
    ngram_offsets: I64,
    stretches: I64,
    place_offsets: I64,
    ngram_head: Out[I64],
    stretch_head: Out[I64],
    votes: Out[I64],
    head_of: Out[I64],
) -> None:
    """A span joins the heaviest head that shares a 4-gram with it, or else the one it overlaps most."""
    for span in range(len(head_of)):
        head = span
        for ngram in ngrams[ngram_offsets[span] : ngram_offsets[span + 1]]:
            if _NONE < ngram_head[ngram] < head:
                head = ngram_head[ngram]
        first, last = place_offsets[span], place_offsets[span + 1]
        if head == span:
            overlapping, favourite = 0, span
            for counting in (True, False):
                for occurrence in range(first, last):
                    met = span
                    for other in stretch_head[stretches[2 * occurrence] : stretches[2 * occurrence + 1]]:
                        met = other if _NONE < other < met else met
                    votes[met] = votes[met] + 1 if counting and met < span else 0
                    overlapping += counting and met < span
                    if votes[met] > votes[favourite] or (
                        votes[met] == votes[favourite] > 0 and met < favourite
                    ):
                        favourite = met if counting else favourite
            head = favourite if 2 * overlapping >= last - first else span
        head_of[span] = head
        if head == span:
            for ngram in ngrams[ngram_offsets[span] : ngram_offsets[span + 1]]:
                ngram_head[ngram] = span
            for occurrence in range(first, last):
                for stretch in range(stretches[2 * occurrence], stretches[2 * occurrence + 1]):
                    stretch_head[stretch] = span if stretch_head[stretch] == _NONE else stretch_head[stretch]
