"""The repeats that cost the most tokens, told apart from the stock phrases of the language."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, concatenated_ranges, offsets_of, rank_among_equals, sorted_order
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.repetition.maximal_repeats import Spans

MIN_LENGTH = 5
"""Nearly every repeat of four words is a stock phrase, and the rest cannot be told from one."""

# Short and long repeats are kept apart during the scan, so that stock phrases cannot crowd out passages.
_LONG = 13
_CANDIDATES = 3000
_CANDIDATES_PER_GROUP = 60
_MAX_STOCK_LENGTH = 40
# A phrase is no stock phrase if it is a million times as frequent as the rest of the corpus predicts.
_LOG_EXCESS = 6
_LOG_SIGNIFICANCE = 2
# A word's own frequency weighs as much as this many sightings of the word before it.
_SMOOTHING = 20
_COMPARED_NGRAM = 4
_COMPARED_PER_REPEAT = 200


def cost_of(spans: Spans) -> I64:
    """The tokens in all copies but one. A record counts once, so "a a a ..." costs no more than it holds."""
    return (spans.documents - 1) * spans.length


def candidates(index: Index, parts: Iterable[Spans], groups: I64 | None) -> Spans:
    """The costliest short and long repeats, and the costliest that first occur in each group; best first.

    `groups` has the group of each document, or -1 where the group needs no repeats of its own.
    """
    spans = Spans.concatenate(parts)
    cost, is_long = cost_of(spans), spans.length >= _LONG
    if groups is None and len(spans) > 4 * _CANDIDATES:
        floors = (np.sort(cost[kind])[-_CANDIDATES:][:1].sum() for kind in (is_long, ~is_long))
        spans = spans.take(cost >= np.where(is_long, *floors))
    spans = spans.take(sorted_order(-cost_of(spans), spans.place, spans.length))
    kept = rank_among_equals((spans.length >= _LONG).astype(np.int64)) < _CANDIDATES
    if groups is not None:
        own = groups[index.documents_at(spans.place)]
        kept |= (own >= 0) & (rank_among_equals(2 * own + (spans.length >= _LONG)) < _CANDIDATES_PER_GROUP)
    return spans.take(kept)


def is_stock(index: Index, spans: Spans) -> Bool:
    """Which repeats the rest of the corpus predicts, in whatever language it is.

    A bigram model of the corpus without the repeat's own occurrences says how often to expect it. "At the end
    of the day" is made of word pairs that are common elsewhere, and "Click here for reprint permission" is
    not. A repeat is also stock if chance would give a corpus of this size one that is as unexpected.
    """
    stock = spans.length <= _MAX_STOCK_LENGTH
    short = spans.take(stock)
    if not len(short):
        return stock
    phrases = index.phrases_at(short.place, short.length).compacted()
    own, ids = np.repeat(short.occurrences, short.length), phrases.ids.astype(np.int64)
    is_first = np.zeros(len(ids), bool)
    is_first[phrases.starts] = True

    def count_elsewhere(keys: I64, n: int) -> I64:
        """Count the n-gram that ends at each word. Each distinct one is looked up only once."""
        _, ends, inverse = np.unique(keys, return_index=True, return_inverse=True)
        ngrams = Phrases(phrases.words, phrases.ids, np.maximum(ends - n + 1, 0), np.full(len(ends), n))
        return np.maximum(index.count(ngrams)[inverse] - own, 0)

    words = count_elsewhere(ids, 1)
    pairs = count_elsewhere(np.where(is_first, -1, np.roll(ids, 1) << 32 | ids), 2)
    alone = (words + 0.5) / index.tokens
    following = (pairs + _SMOOTHING * alone) / (np.roll(words, 1) + _SMOOTHING)
    log_size = np.log10(index.tokens)
    log_expected = log_size + np.add.reduceat(np.log10(np.where(is_first, alone, following)), phrases.starts)
    stock[stock] = (np.log10(short.documents) - log_expected < _LOG_EXCESS) | (
        -(short.documents - 1) * log_expected < log_size + _LOG_SIGNIFICANCE
    )
    return stock


class RepeatPicker:
    """Picks repeats in turn, and passes over those that earlier picks mostly account for."""

    def __init__(self, index: Index, spans: Spans):
        self._index, self._spans = index, spans
        # For each n-gram of the picks so far, the records of the picks that have it, added up.
        self._records_of_ngram: Counter[bytes] = Counter()

    def pick(self, rows: I64, limit: int) -> I64:
        """The first `limit` of `rows` for which half of the cost or more is new."""
        picked: list[int] = []
        for row, ngrams in zip(rows.tolist(), self._samples(rows), strict=True):
            if len(picked) == limit:
                break
            records = int(self._spans.documents[row])
            known = sum(min(self._records_of_ngram.get(ngram, 0), records) for ngram in ngrams)
            if 2 * known <= records * len(ngrams):
                picked.append(row)
                self._records_of_ngram.update(dict.fromkeys(self._all_ngrams(row), records))
        return np.array(picked, np.int64)

    def _samples(self, rows: I64) -> Iterable[list[bytes]]:
        """Evenly spaced n-grams of each repeat. They are enough to tell how much of a long one is known."""
        counts = self._spans.length[rows] - _COMPARED_NGRAM + 1
        taken = np.minimum(counts, _COMPARED_PER_REPEAT)
        steps = concatenated_ranges(np.zeros_like(taken), taken) * counts.repeat(taken) // taken.repeat(taken)
        ngrams, bounds = self._ngrams(self._spans.place[rows].repeat(taken) + steps), offsets_of(taken)
        return (ngrams[bounds[k] : bounds[k + 1]].tolist() for k in range(len(rows)))

    def _all_ngrams(self, row: int) -> list[bytes]:
        starts = self._spans.place[row] + np.arange(self._spans.length[row] - _COMPARED_NGRAM + 1)
        return list(self._ngrams(starts).tolist())

    def _ngrams(self, starts: I64) -> np.ndarray:
        ids = self._index.windows_at(starts, _COMPARED_NGRAM).ravel()
        return ids.view(f"V{_COMPARED_NGRAM * ids.itemsize}")
