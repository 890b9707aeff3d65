"""The test of `overused`: more holders have a span than the baseline's rate and the lengths explain."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from selfrep_sa.auditing.findings.samples import Sample
from selfrep_sa.auditing.findings.significance import FALSE_DISCOVERIES, discoveries, log_tails, odds_interval
from selfrep_sa.auditing.findings.span_counts import SpanCounts
from selfrep_sa.base.arrays import F64, I64, Bool
from selfrep_sa.repetition.heaviest_repeats import MIN_DOCUMENTS

MARGIN = 1.5
"""A span is overused if its rate is significantly more than this many times the baseline's."""

_SHARE_FOR_WHOLE_OUTPUTS = 0.2
_MIN_SHARE_AT_THE_END = 0.75
_LONGEST_ORDINARY = 3
_COMMON_SPAN = 0.1  # Of the baseline's holders.
_COMMON_WORD = 0.2  # Of its documents.
_FUNCTION_WORD = 0.003  # Of its words.
_MIN_FUNCTION_WORD_COUNT = 20


@dataclass(frozen=True)
class Overuse:
    """How much more often the outputs have a span than the baseline does.

    Attributes:
        ratio: The share of outputs that have it, over the baseline's share; None if the baseline lacks it.
        low: The lower end of the ratio's 95% interval.
        high: Its upper end; None if the baseline lacks the span.
        from_length: The ratio that longer outputs alone would give; 1 if they are no longer.
    """

    ratio: float | None
    low: float
    high: float | None
    from_length: float


@dataclass(frozen=True, eq=False)
class OveruseTest:
    """Given that a + b holders have a span, a is binomial, with odds set by the sizes of the two samples."""

    outputs: Sample
    baseline: Sample

    @property
    def holder_ratio(self) -> float:
        return self.outputs.holder_count / self.baseline.holder_count

    def even_odds(self, at_edge: Bool) -> F64:
        """The most that a over b would be without overuse. A longer output has no more edges."""
        by_tokens = self.outputs.tokens / max(self.baseline.tokens, 1)
        by_documents = len(self.outputs.documents) / len(self.baseline.documents)
        return np.maximum(np.where(at_edge, by_documents, by_tokens), self.holder_ratio)

    def log_p(self, own: I64, other: I64, at_edge: Bool) -> tuple[F64, F64]:
        """The log of each p-value, and of the smallest that as many holders could have given."""
        odds = MARGIN * self.even_odds(at_edge)
        chances = odds / (1 + odds)
        return log_tails(own, own + other, chances), (own + other) * np.log(chances)

    def weights(self, counts: SpanCounts) -> F64:
        """For each span, 0 unless it is overused; and then more, the more widespread and the more lopsided.

        Whole outputs are few, so they get a share of the false discoveries to themselves.
        """
        at_edge, whole = counts.opens | counts.closes, counts.opens & counts.closes
        log_p, least = self.log_p(counts.first, counts.second, at_edge)
        found = discoveries(log_p, least, FALSE_DISCOVERIES * (1 - _SHARE_FOR_WHOLE_OUTPUTS))
        found[whole] |= discoveries(log_p[whole], least[whole], FALSE_DISCOVERIES * _SHARE_FOR_WHOLE_OUTPUTS)
        rows = np.flatnonzero(found & (counts.first >= MIN_DOCUMENTS) & ~counts.stutters)
        rows = rows[~self._is_ordinary(counts, rows) & ~self._merely_comes_last(counts, rows)]
        own, other, odds = counts.first[rows], counts.second[rows], self.even_odds(at_edge[rows])
        weights = np.zeros(len(found))
        weights[rows] = (own - odds * other) * np.log(np.maximum(odds_interval(own, other)[0] / odds, 1.01))
        return weights

    def _is_ordinary(self, counts: SpanCounts, rows: I64) -> Bool:
        """More of "with", "it is" or "the use of" is a matter of grammar, which nobody could act on."""
        phrases, index = counts.phrases.take(rows), self.baseline.index
        in_baseline, inside = counts.second[rows], ~(counts.opens | counts.closes)[rows]
        short = (phrases.lengths <= _LONGEST_ORDINARY) & (in_baseline > 0)
        # Past the end of a short span, its last word stands in.
        starts = phrases.starts[:, None] + np.minimum(
            np.arange(_LONGEST_ORDINARY), phrases.lengths[:, None] - 1
        )
        words = replace(phrases, starts=starts.ravel(), lengths=np.ones(starts.size, np.int64))
        frequency = index.count(words.compacted()).reshape(starts.shape)
        is_function_word = frequency >= max(_FUNCTION_WORD * index.tokens, _MIN_FUNCTION_WORD_COUNT)
        common_from = np.where(is_function_word.any(axis=1), _COMMON_SPAN / 2, _COMMON_SPAN)
        common = in_baseline >= common_from * self.baseline.holder_count
        ordinary = short & inside & (is_function_word.all(axis=1) | common)
        alone = np.flatnonzero((phrases.lengths == 1) & ~(counts.opens & counts.closes)[rows])
        ordinary[alone] |= index.df(phrases.take(alone).compacted()) >= _COMMON_WORD * index.documents
        return ordinary

    def _merely_comes_last(self, counts: SpanCounts, rows: I64) -> Bool:
        """An output of one sentence ends with its topic, which is no sign-off: it is used elsewhere too."""
        last = np.flatnonzero((counts.closes & ~counts.opens)[rows])
        anywhere = np.zeros(len(last), np.bool_)
        found = self.outputs.occurrences(counts.phrases.take(rows[last]), anywhere, anywhere)
        result = np.zeros(len(rows), np.bool_)
        result[last] = counts.first[rows[last]] < _MIN_SHARE_AT_THE_END * found.count_holders()
        return result

    def measure(self, own: int, other: int, at_edge: bool) -> Overuse:
        low, high = (float(end[0]) / self.holder_ratio for end in odds_interval(*np.array([[own], [other]])))
        from_length = float(self.even_odds(np.array([at_edge]))[0]) / self.holder_ratio
        if not other:
            return Overuse(None, low, None, from_length)
        return Overuse(own / other / self.holder_ratio, low, high, from_length)
