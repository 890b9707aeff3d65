"""The documents of one side of a comparison: a system's outputs, or its baseline."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, Bool, distinct, first_of_each, rank_among_equals
from selfrep_sa.base.threads import cached_property
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.text.interning import intern
from selfrep_sa.text.texts import Texts

MAX_SAMPLE_TOKENS = 1 << 26


@dataclass(frozen=True, eq=False)
class Sample:
    """Some documents of an index, usually all of them.

    Attributes:
        index: An index with the `words` tokenizer.
        holders: For each document of the index, the number of its holder, or -1 if it is left out.
    """

    index: Index
    holders: I64

    @classmethod
    def of(cls, index: Index, holders: I64 | None = None, usable: Bool | None = None) -> Sample:
        """The `usable` documents. A holder that has one text several times keeps it once."""
        numbers = np.arange(index.documents) if holders is None else holders.copy()
        if holders is not None:
            texts = np.concatenate([_text_numbers(index, k) for k in range(len(index.shards))])
            firsts = first_of_each(holders << 32 | texts)
            numbers[np.bincount(firsts, minlength=len(numbers)) == 0] = -1
        if usable is not None:
            numbers[~usable] = -1
        return cls(index, numbers)

    @cached_property
    def documents(self) -> I64:
        return np.flatnonzero(self.holders >= 0)

    @cached_property
    def lengths(self) -> I64:
        """The number of words in each document of the index."""
        return np.concatenate([shard.tokens.lengths for shard in self.index.shards])

    @cached_property
    def holder_count(self) -> int:
        return len(distinct(self.holders[self.documents]))

    @cached_property
    def tokens(self) -> int:
        return int(self.lengths[self.documents].sum())

    @property
    def most_per_holder(self) -> int:
        return int(np.bincount(self.holders[self.documents]).max(initial=0))

    def with_at_most(self, per_holder: int) -> Sample:
        """Keep only the first documents of each holder."""
        if self.most_per_holder <= per_holder:
            return self
        return Sample(self.index, np.where(rank_among_equals(self.holders) < per_holder, self.holders, -1))

    def thinned(self, tokens: int) -> Sample:
        """A seeded sample of the holders that has about this many tokens."""
        if self.tokens <= tokens:
            return self
        drawn = np.random.default_rng(0).random(self.holders.max() + 1) < tokens / self.tokens
        return Sample(self.index, np.where(drawn[self.holders], self.holders, -1))

    def occurrences(self, phrases: Phrases, opens: Bool, closes: Bool) -> Occurrences:
        """Find the phrases; one that `opens` or `closes` counts only at that edge of a document."""
        spans, places = self.index.places_of(phrases)
        holders = self.holders[self.index.documents_at(places)]
        kept = holders >= 0
        for anchored, beside in ((opens, places - 1), (closes, places + phrases.lengths[spans])):
            rows = np.flatnonzero(anchored[spans])
            kept[rows] &= self.index.tokens_at(beside[rows]) == 0
        spans = spans[kept]
        return Occurrences(
            spans, places[kept], holders[kept], spans.searchsorted(np.arange(len(phrases) + 1))
        )


@dataclass(frozen=True, eq=False)
class Occurrences:
    """The occurrences of several spans, as parallel arrays. Those of span `k` start at `offsets[k]`."""

    spans: I64
    places: I64
    holders: I64
    offsets: I64

    def of(self, span: int) -> slice:
        return slice(self.offsets[span], self.offsets[span + 1])

    def count_holders(self, among: Bool | slice = slice(None)) -> I64:
        pairs = distinct(self.spans[among] << 32 | self.holders[among])
        return np.bincount(pairs >> 32, minlength=len(self.offsets) - 1)


def _text_numbers(index: Index, shard: int) -> I64:
    """For each document of a shard, a number that is equal where the words are."""
    tokens = index.shards[shard].tokens
    as_bytes = Texts(tokens.ids.view(np.uint8), tokens.offsets * tokens.ids.itemsize)
    return intern(as_bytes)[1].astype(np.int64) + index.document_starts[shard] + shard
