"""Weighing maximal repeats, and keeping the heaviest: those that families are made of."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Bool, Out
from selfrep_sa.base.jit import kernel
from selfrep_sa.index.index import Index
from selfrep_sa.index.scan.blocks import Block, map_blocks
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS, Spans, maximal_repeats
from selfrep_sa.scoring.collection import Collection

MIN_DOCUMENTS = 3
MAX_CANDIDATES = 200_000

_WEIGHED_TOKENS = 64  # Without this limit a copied article would outweigh every phrase.
_MAX_COST = 1 << 24
_MAX_STUTTER_COST = 1 << 22
_STUTTER_COST_PER_WEIGHT = 256


@dataclass(frozen=True, eq=False)
class _Weighed:
    spans: Spans
    weight: I64

    @property
    def cost(self) -> I64:
        """The number of tokens and places that grouping must fetch."""
        return self.spans.length + self.spans.occurrences

    @property
    def stutters(self) -> Bool:
        """Spans such as `a a a ...` repeat at every length: they weigh little, and cost quadratic time."""
        return self.cost > _STUTTER_COST_PER_WEIGHT * self.weight

    def take(self, rows: I64) -> _Weighed:
        return _Weighed(self.spans.take(rows), self.weight[rows])

    def by_weight(self, *, stutters_last: bool) -> I64:
        keys = self.spans.length, self.spans.place, -self.spans.documents, -self.weight
        return np.lexsort((*keys, self.stutters) if stutters_last else keys)


def heaviest_repeats(collection: Collection, executor: Executor | None) -> tuple[Spans, Spans]:
    """The repeats that most of their inputs lack, and those that most have; each list by falling weight."""
    analysis = partial(_collect, collection.holders, collection.support)
    found = map_blocks(
        collection.words, MIN_TOKENS, analysis, executor, min_occurrences=MIN_DOCUMENTS, left_maximal=True
    )
    own, copied = zip(*found, strict=True)
    return _affordable(_heaviest(list(own))), _affordable(_heaviest(list(copied)))


def _collect(holders: I64 | None, support: I64 | None, blocks: Iterator[Block]) -> tuple[_Weighed, _Weighed]:
    own: list[_Weighed] = []
    copied: list[_Weighed] = []
    for block in blocks:
        spans = maximal_repeats(block, holders, support, MIN_DOCUMENTS)
        is_copied = 2 * spans.unsupported < spans.documents
        counted = np.where(is_copied, spans.documents, spans.unsupported)
        # A span that just two inputs lack gets the least weight, so that every repeat is in one of the lists.
        weight = np.maximum((counted - 2) * _distinct_ngrams(block.index, spans), 1)
        for kept, rows in ((own, ~is_copied), (copied, is_copied)):
            kept.append(_Weighed(spans, weight).take(np.flatnonzero(rows)))
            if sum(len(part.weight) for part in kept) > 4 * MAX_CANDIDATES:
                kept[:] = [_heaviest(kept)]
    return _heaviest(own), _heaviest(copied)


def _heaviest(parts: list[_Weighed]) -> _Weighed:
    weights = np.concatenate([np.empty(0, np.int64), *(part.weight for part in parts)])
    whole = _Weighed(Spans.concatenate(part.spans for part in parts), weights)
    return whole.take(whole.by_weight(stutters_last=True)[:MAX_CANDIDATES])


def _affordable(weighed: _Weighed) -> Spans:
    """Cut the list where its cost passes a budget, but keep the first of either kind."""
    cost, stutters, rows = weighed.cost, weighed.stutters, []
    for kind, budget in ((~stutters, _MAX_COST), (stutters, _MAX_STUTTER_COST)):
        rows.append(np.flatnonzero(kind)[np.cumsum(cost[kind]) - cost[kind] < budget])
    kept = weighed.take(np.concatenate(rows))
    return kept.spans.take(kept.by_weight(stutters_last=False))


def _distinct_ngrams(index: Index, spans: Spans) -> I64:
    phrases = index.phrases_at(spans.place, np.minimum(spans.length, _WEIGHED_TOKENS))
    counts = np.zeros(len(spans), np.int64)
    _count_distinct(phrases.ids, phrases.starts, phrases.lengths, counts)
    return counts


@kernel
def _count_distinct(ids: U32, starts: I64, lengths: I64, counts: Out[I64]) -> None:
    """Count the 4-grams of each span that no earlier one equals: quadratic in the span's capped length."""
    for span in range(len(starts)):
        for at in range(starts[span], starts[span] + lengths[span] - MIN_TOKENS + 1):
            earlier, same = at, 0
            while earlier > starts[span] and same < MIN_TOKENS:
                earlier, same = earlier - 1, 0
                while same < MIN_TOKENS and ids[earlier + same] == ids[at + same]:
                    same += 1
            counts[span] += same < MIN_TOKENS
