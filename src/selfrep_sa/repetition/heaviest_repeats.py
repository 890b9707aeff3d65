"""Weighing maximal repeats, and keeping the heaviest: the candidates that families are made of."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from selfrep_sa.base.arrays import I64, U32, Bool, Out, offsets_of, sorted_order
from selfrep_sa.base.jit import kernel
from selfrep_sa.index.index import Index
from selfrep_sa.index.scan.blocks import Block, map_blocks
from selfrep_sa.repetition.maximal_repeats import MIN_TOKENS, Spans, maximal_repeats_and_rows
from selfrep_sa.scoring.collection import Collection
from selfrep_sa.text.gather import gather_items

MIN_DOCUMENTS = 3
MAX_CANDIDATES = 200_000

_WEIGHED_TOKENS = 64  # Without this limit a copied article would outweigh every phrase.
_MAX_COST = 1 << 24
_MAX_STUTTER_COST = 1 << 22
_STUTTER_COST_PER_WEIGHT = 256
_MAX_LISTED_PER_SPAN = 1 << 13
_MAX_LISTED = 1 << 22
_UNLISTED = -1


@dataclass(frozen=True, eq=False)
class Candidates(Spans):
    """Repeats with their weights, and with the places at which the scan saw the rarer ones.

    Searching every shard for a rare span would cost far more than keeping its few places.
    """

    weight: I64
    listed_at: I64
    """Where the span's places start in `listed`, or `_UNLISTED` if they must be searched for."""
    listed: I64

    @classmethod
    def joined(cls, parts: Sequence[Candidates]) -> Candidates:
        none, starts = np.empty(0, np.int64), offsets_of(np.array([len(p.listed) for p in parts], np.int64))
        moved = (p.listed_at + start * (p.listed_at >= 0) for p, start in zip(parts, starts, strict=False))
        return cls(
            **vars(Spans.concatenate(parts)),
            weight=np.concatenate([none, *(part.weight for part in parts)]),
            listed_at=np.concatenate([none, *moved]),
            listed=np.concatenate([none, *(part.listed for part in parts)]),
        )

    @property
    def cost(self) -> I64:
        """The number of tokens and places that grouping must fetch."""
        return self.length + self.occurrences

    @property
    def stutters(self) -> Bool:
        """Spans such as `a a a ...` repeat at every length: they weigh little, and cost quadratic time."""
        return self.cost > _STUTTER_COST_PER_WEIGHT * self.weight

    def take(self, rows: I64 | Bool | slice) -> Candidates:
        return replace(
            self, **vars(super().take(rows)), weight=self.weight[rows], listed_at=self.listed_at[rows]
        )

    def trimmed(self) -> Candidates:
        """The same candidates with a bounded list of places, which holds no others."""
        sizes = self.occurrences * ((self.listed_at >= 0) & (self.occurrences <= _MAX_LISTED_PER_SPAN))
        # A search costs as much for a rare span as for a common one, so the rarest keep their places.
        listed_up_to = np.cumsum(np.bincount(sizes, sizes, 1))
        kept = (sizes > 0) & (sizes < listed_up_to.searchsorted(_MAX_LISTED, "right"))
        ends = np.cumsum(sizes * kept)
        return replace(self, listed_at=np.where(kept, ends - sizes, _UNLISTED), listed=self._listed(kept))

    def places_of(self, index: Index, rows: I64 | slice) -> tuple[I64, I64]:
        """Every occurrence of some of the spans, as `Index.places_of` gives them."""
        own = self.take(rows)
        owners, unlisted = np.repeat(np.arange(len(own)), own.occurrences), own.listed_at < 0
        if not unlisted.any():
            return owners, own._listed(~unlisted)
        places, searched = np.empty(len(owners), np.int64), unlisted[owners]
        places[~searched] = own._listed(~unlisted)
        places[searched] = index.places_of(index.phrases_at(own.place[unlisted], own.length[unlisted]))[1]
        return owners, places

    def _listed(self, rows: Bool) -> I64:
        return gather_items(self.listed, self.listed_at[rows], self.occurrences[rows])


def heaviest_repeats(collection: Collection, executor: Executor | None) -> tuple[Candidates, Candidates]:
    """The repeats that most of their inputs lack, and those that most have; each list by falling weight."""
    analysis = partial(_collect, collection.holders, collection.support, executor is None)
    own, copied = zip(
        *map_blocks(
            collection.words, MIN_TOKENS, analysis, executor, min_occurrences=MIN_DOCUMENTS, left_maximal=True
        ),
        strict=True,
    )
    return _affordable(_heaviest(own)), _affordable(_heaviest(copied))


def _collect(
    holders: I64 | None, support: I64 | None, with_places: bool, blocks: Iterator[Block]
) -> list[Candidates]:
    """Both lists for one stretch. Once a list is full, a span that cannot reach its floor is not weighed.

    The many tasks of a cluster leave the places out, since they would all be sent to one machine.
    """
    lists: tuple[list[Candidates], list[Candidates]] = [], []
    floors = [0, 0]
    for block in blocks:
        spans, first_rows = maximal_repeats_and_rows(block, holders, support, MIN_DOCUMENTS)
        is_copied = 2 * spans.unsupported < spans.documents
        per_ngram = np.where(is_copied, spans.documents, spans.unsupported) - 2
        lengths = np.minimum(spans.length, _WEIGHED_TOKENS)
        # A span that just two inputs lack gets the least weight, so that every repeat is in one of the lists.
        at_most = np.maximum(per_ngram * (lengths - MIN_TOKENS + 1), 1)
        for copied, kept in enumerate(lists):
            rows = np.flatnonzero((is_copied == copied) & (at_most >= floors[copied]))
            ngrams = _distinct_ngrams(block.index, spans.place[rows], lengths[rows])
            weight = np.maximum(per_ngram[rows] * ngrams, 1)
            listed_at = np.where(with_places, first_rows[rows], _UNLISTED)
            found = Candidates(
                **vars(spans.take(rows)), weight=weight, listed_at=listed_at, listed=block.places
            )
            kept.append(found.trimmed())
            if sum(map(len, kept)) > 2 * MAX_CANDIDATES or sum(len(c.listed) for c in kept) > 2 * _MAX_LISTED:
                kept[:] = [best := _heaviest(kept).trimmed()]
                if len(best) == MAX_CANDIDATES and not best.stutters.any():
                    floors[copied] = int(best.weight.min())
    return [_heaviest(kept).trimmed() for kept in lists]


def _sort_keys(found: Candidates) -> tuple[I64, ...]:
    """The heaviest come first, and no two spans tie in all of the keys."""
    return -found.weight, -found.documents, found.place, found.length


def _heaviest(parts: Sequence[Candidates]) -> Candidates:
    """The first `MAX_CANDIDATES` when stutters come last, in no order. It selects key by key, in O(n)."""
    whole = Candidates.joined(parts)
    if len(whole) <= MAX_CANDIDATES:
        return whole
    chosen, tied, room = [], np.arange(len(whole)), MAX_CANDIDATES
    for key in (whole.stutters.astype(np.int64), *_sort_keys(whole)):
        values = key[tied]
        last = np.partition(values, room - 1)[room - 1]
        chosen.append(tied[values < last])
        tied, room = tied[values == last], room - len(chosen[-1])
    return whole.take(np.concatenate([*chosen, tied]))


def _affordable(found: Candidates) -> Candidates:
    """Sort the list, and cut it where its cost passes a budget; but keep the first of either kind."""
    order = sorted_order(*_sort_keys(found))
    cost, stutters, kept = found.cost[order], found.stutters[order], np.empty(len(order), np.bool_)
    for kind, budget in ((~stutters, _MAX_COST), (stutters, _MAX_STUTTER_COST)):
        kept[kind] = np.cumsum(cost[kind]) - cost[kind] < budget
    return found.take(order[kept])


def _distinct_ngrams(index: Index, places: I64, lengths: I64) -> I64:
    phrases = index.phrases_at(places, lengths)
    counts = np.zeros(len(places), np.int64)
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
