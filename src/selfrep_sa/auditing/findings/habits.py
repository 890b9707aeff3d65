"""Putting the spans that passed a test together, so that the wordings of one habit make one finding."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from selfrep_sa.auditing.findings.samples import Occurrences, Sample
from selfrep_sa.auditing.findings.significance import log_tails
from selfrep_sa.auditing.findings.span_counts import SpanCounts
from selfrep_sa.base.arrays import F64, I64, Bool, concatenated_ranges, distinct, groups_of, sorted_order
from selfrep_sa.repetition.grouping import find_heads
from selfrep_sa.repetition.heaviest_repeats import MIN_DOCUMENTS
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.word_forms import stems

_WIDEST_GAP = 8
_MIN_SHARE_TOUCHING = 0.8
_P_TO_DEPEND = 0.01
_LONGEST_WITH_A_WILDCARD = 16
_MIN_SHARE_FOR_A_TEMPLATE = 0.4


@dataclass
class Habit:
    """Spans, by their rows in `SpanCounts`.

    Attributes:
        head: The heaviest of them.
        variants: The others: first those that say something new, and then the heaviest.
        template: The head and the spans that regularly stand before or after it, in reading order.
        places: Where the head occurs.
        touching: The pairs of neighbours in the template that mostly have no word between them.
    """

    head: int
    variants: list[int]
    places: I64
    template: list[int]
    touching: set[frozenset[int]] = field(default_factory=set)


def group_into_habits(
    outputs: Sample, counts: SpanCounts, weights: F64, stands_alone: Callable[[I64, I64], Bool]
) -> list[Habit]:
    """Group the spans that have a weight. The heaviest habit comes first.

    Args:
        outputs: The first sample of `counts`.
        counts: All the spans.
        weights: For each span, 0 or its weight.
        stands_alone: Tells whether some spans would pass their tests with only so many holders.
    """
    rows = np.flatnonzero(weights)
    if not len(rows):
        return []
    rows = rows[np.lexsort((counts.phrases.lengths[rows], -weights[rows]))]

    def locate(spans: I64) -> Occurrences:
        return outputs.occurrences(counts.phrases.take(spans), counts.opens[spans], counts.closes[spans])

    def places_of(part: slice) -> tuple[I64, I64]:
        found = locate(rows[part])
        return found.spans, found.places

    phrases = counts.phrases.take(rows).compacted()
    head_of = find_heads(phrases, counts.occurrences[rows], places_of, int(outputs.index.place_starts[-1]))
    members = [rows[own] for _, own in groups_of(head_of)]
    heads = np.array([own[0] for own in members])
    found = locate(heads)
    habits = [
        Habit(int(own[0]), own[1:].tolist(), found.places[found.of(k)], [int(own[0])])
        for k, own in enumerate(members)
    ]
    joins = dict(_by_form(counts, heads)) | dict(_by_overlap(counts, heads, found, stands_alone))
    for later, earlier, side, touching in _by_company(outputs, counts, heads, found):
        joins.setdefault(later, earlier)
        if side and joins[later] == earlier:
            habit, pair = habits[_root(joins, earlier)], (habits[earlier].head, habits[later].head)
            _extend_template(habit, *pair, side)
            habit.touching |= {frozenset(pair)} if touching else set()
    for later in sorted(joins, reverse=True):
        habit = habits[joins[later]]
        habit.variants = [habits[later].head, *habit.variants, *habits[later].variants]
    return [habit for k, habit in enumerate(habits) if k not in joins]


def _root(joins: dict[int, int], habit: int) -> int:
    while habit in joins:
        habit = joins[habit]
    return habit


def _extend_template(habit: Habit, beside: int, part: int, side: int) -> None:
    if side > 0 and habit.template[-1] == beside:
        habit.template.append(part)
    elif side < 0 and habit.template[0] == beside:
        habit.template.insert(0, part)


def _by_form(counts: SpanCounts, heads: I64) -> Iterator[tuple[int, int]]:
    """Pairs of a head and an earlier one that has the same stems, or from three words on all but one."""
    spelled = counts.phrases.take(heads).spelled()
    stemmed = iter(stems(Texts.of(word for words in spelled for word in words)))
    seen: dict[tuple[str, ...], int] = {}
    for head, words in enumerate(spelled):
        form = tuple(next(stemmed) for _ in words)
        keys = [form]
        if 3 <= len(form) <= _LONGEST_WITH_A_WILDCARD:
            keys += [(*form[:k], "", *form[k + 1 :]) for k in range(len(form))]
        earlier = min(seen.setdefault(key, head) for key in keys)
        if earlier < head:
            yield head, earlier


def _by_overlap(
    counts: SpanCounts, heads: I64, found: Occurrences, stands_alone: Callable[[I64, I64], Bool]
) -> Iterator[tuple[int, int]]:
    """Pairs of a head and an earlier one without whose places it would not stand out: "what" and "What a"."""
    lengths = counts.phrases.lengths[heads][found.spans]
    # The occurrences come head by head, so the first that covers a place is of the earliest head.
    _, firsts, covering = np.unique(concatenated_ranges(found.places, lengths), True, True)
    earliest = np.repeat(found.spans, lengths)[firsts][covering]
    met = np.minimum.reduceat(earliest, np.cumsum(lengths) - lengths)
    alone = found.count_holders(met == found.spans)
    doubtful = np.flatnonzero(alone < counts.first[heads])
    for head in doubtful[~stands_alone(heads[doubtful], alone[doubtful])].tolist():
        others = met[found.of(head)]
        yield head, int(np.bincount(others[others < head]).argmax())


def _by_company(
    outputs: Sample, counts: SpanCounts, heads: I64, found: Occurrences
) -> Iterator[tuple[int, int, int, bool]]:
    """A head, an earlier one that is near it in half of its holders, the side, and whether they touch.

    The side is 1 if the later head follows, -1 if it precedes, and 0 if it does so too rarely to be shown as
    part of a template. Two heads that share their holders only as chance would have it keep no company.
    """
    order = sorted_order(found.places, found.spans)
    spans, starts, holders = found.spans[order], found.places[order], found.holders[order]
    ends, documents = starts + counts.phrases.lengths[heads][spans], outputs.index.documents_at(starts)
    pairs = []
    for step in (1, 2, 3):  # Other heads may lie between the two.
        near = (documents[step:] == documents[:-step]) & (spans[step:] != spans[:-step])
        gaps = starts[step:] - ends[:-step]
        left = np.flatnonzero(near & (gaps >= 0) & (gaps <= _WIDEST_GAP))
        pairs.append(
            np.stack([spans[left] * len(heads) + spans[left + step], holders[left], gaps[left] == 0])
        )
    keys, pair_holders, no_gap = np.concatenate(pairs, axis=1)
    keys, numbers = np.unique(keys, return_inverse=True)
    together = np.bincount(distinct(numbers << 32 | pair_holders) >> 32, minlength=len(keys))
    touching = np.bincount(numbers, no_gap) >= _MIN_SHARE_TOUCHING * np.bincount(numbers)
    first, second = np.divmod(keys, len(heads))
    earlier, later = np.minimum(first, second), np.maximum(first, second)
    held = counts.first[heads]
    close = np.flatnonzero((2 * together >= held[later]) & (together >= MIN_DOCUMENTS))
    for pair in close[np.lexsort((-together[close], later[close]))].tolist():
        a, b = int(earlier[pair]), int(later[pair])
        both = len(np.intersect1d(found.holders[found.of(a)], found.holders[found.of(b)]))
        if _depends(both, held[b], held[a] / outputs.holder_count):
            shown = together[pair] >= _MIN_SHARE_FOR_A_TEMPLATE * held[a]
            yield b, a, (1 if first[pair] == a else -1) if shown else 0, bool(touching[pair])


def _depends(both: int, holders: int, share: float) -> bool:
    """Whether a span goes with another, which `both` of its holders have and `share` of all holders."""
    twice_as_likely = both * (1 - share) >= 2 * (holders - both) * share
    (log_p,) = log_tails(np.array([both]), np.array([holders]), np.array([share]))
    return bool(twice_as_likely and log_p <= np.log(_P_TO_DEPEND))
