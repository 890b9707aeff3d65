"""A shard: documents of one role, with their tokens, suffix array and original text."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.mapped_arrays import spooled
from selfrep_sa.base.threads import cached_property, stream_map
from selfrep_sa.corpus.documents import Role
from selfrep_sa.index.catalog import Catalog
from selfrep_sa.index.document_lookup import Locator
from selfrep_sa.index.query.binary_search import Ranges, find_ranges
from selfrep_sa.index.query.phrases import Phrases
from selfrep_sa.index.query.sieve import TOKENS_PER_SEARCH, may_occur
from selfrep_sa.index.sort.lcp import Lcp
from selfrep_sa.index.sort.suffix_sort import MAX_TOKENS, SuffixArray, sort_suffixes
from selfrep_sa.index.store.stored_text import StoredText
from selfrep_sa.text.tokenizers.rules import Tokenizer
from selfrep_sa.text.tokens import Tokens
from selfrep_sa.text.vocabulary import look_up


class Matches(NamedTuple):
    """The phrases that a shard has, by their numbers in ascending order, and the ranks `low:high` of each."""

    numbers: I64
    low: I64
    high: I64


@dataclass(frozen=True, eq=False)
class Shard:
    """Only the modules of this package read `order`, the suffix and LCP arrays. All others ask an `Index`."""

    role: Role
    catalog: Catalog
    text: StoredText
    tokens: Tokens
    ready_order: SuffixArray | None

    @classmethod
    def sort(cls, role: Role, catalog: Catalog, text: StoredText, tokens: Tokens, now: bool = True) -> Shard:
        """Without `now`, the suffixes are sorted only if they are ever needed."""
        if len(tokens.ids) > MAX_TOKENS:
            raise InputError(
                f"{catalog.origin(0).file}, record {catalog.records[0]}: {len(tokens.ids):,} tokens are over "
                f"the limit of {MAX_TOKENS:,} for one shard; split the document, or lower --shard-tokens"
            )
        return cls(role, catalog, text, tokens, sort_suffixes(tokens.ids, len(tokens.words)) if now else None)

    @cached_property
    def order(self) -> SuffixArray:
        return self.ready_order or sort_suffixes(self.tokens.ids, len(self.tokens.words))

    @cached_property
    def locator(self) -> Locator:
        return Locator(self.tokens.offsets)

    def find(self, phrases: Phrases) -> Ranges:
        """The range of ranks and the longest prefix of every phrase."""
        if phrases.words is not self.tokens.words:
            phrases = phrases.translated(self.tokens.words, look_up(self.tokens.words, phrases.words))
        return find_ranges(self.tokens.ids, self.order, phrases.ids, phrases.starts, phrases.lengths)

    def matches(self, phrases: Phrases, *, mostly_absent: bool = False) -> Matches:
        """The ranges of the phrases that occur. `mostly_absent` is a hint, which changes only the speed."""
        numbers = None
        if mostly_absent and len(phrases) * TOKENS_PER_SEARCH >= len(self.tokens.ids):
            own_ids = look_up(self.tokens.words, phrases.words)
            numbers = may_occur(self.tokens.ids, own_ids, phrases)
            phrases = phrases.take(numbers).translated(self.tokens.words, own_ids)
        low, high, _ = self.find(phrases)
        found = np.flatnonzero(high > low)
        return Matches(found if numbers is None else numbers[found], low[found], high[found])

    def retokenized(self, tokenizer: Tokenizer) -> Shard:
        tokens = tokenizer.join(list(stream_map(tokenizer.cut, self.text.batches())))
        return Shard.sort(self.role, self.catalog, self.text, tokens)

    def spilled(self) -> Shard:
        """The same shard with its large arrays in temporary files."""
        text, order = self.text, self.ready_order
        if isinstance(text.blocks, list):
            text = replace(text, blocks=np.split(spooled(text.blocks, np.uint8), text.block_offsets[1:-1]))
        if order:
            large = order.suffixes, order.lcp.short, order.lcp.long
            suffixes, short, long = (spooled([array], array.dtype) for array in large)
            order = SuffixArray(suffixes, Lcp(short, long), order.buckets)
        tokens = replace(self.tokens, ids=spooled([self.tokens.ids], np.uint32))
        return replace(self, text=text, tokens=tokens, ready_order=order)
