"""From a stream of documents to a stream of shards."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from selfrep_sa.base.arrays import budget_slices
from selfrep_sa.base.threads import stream_map
from selfrep_sa.corpus.documents import ROLES, Documents, Role
from selfrep_sa.index.build.batches import Batch, RecordBounds, leading_records
from selfrep_sa.index.catalog import Catalog
from selfrep_sa.index.shard import Shard
from selfrep_sa.index.store.stored_text import StoredText
from selfrep_sa.text.texts import BATCH_BYTES, Texts
from selfrep_sa.text.tokenizers.boundaries import blank
from selfrep_sa.text.tokenizers.rules import Tokenizer
from selfrep_sa.text.tokens import Tokens

DEFAULT_SHARD_TOKENS = 1 << 26
"""Up to here, a sort key has room for two tokens of a natural vocabulary."""


def build_shards(
    batches: Iterable[Batch],
    tokenizer: Tokenizer,
    shard_tokens: int,
    blanks: Counter[Role],
    searched: Sequence[Role] = ROLES,
) -> Iterator[Shard]:
    """Yield shards of at most `shard_tokens`, unless one record is longer.

    Blank documents are left out, and counted in `blanks`. Only the `searched` roles are sorted at once.
    """
    jobs = _small_batches(batches, max(1, min(BATCH_BYTES, shard_tokens // 2)))
    pending = {role: _PendingShard(role, role in searched) for role in ROLES}
    for batch in stream_map(lambda job: _tokenize(tokenizer, *job), jobs):
        blanks[batch.role] += batch.blanks
        if len(batch.texts):
            waiting = pending[batch.role]
            if waiting.batches and waiting.size + len(batch.tokens.ids) > shard_tokens:
                yield waiting.finish(tokenizer)
            waiting.add(batch)
    yield from (waiting.finish(tokenizer) for waiting in pending.values() if waiting.batches)


def _small_batches(
    batches: Iterable[Batch], budget: int
) -> Iterator[tuple[int, Role, tuple[Documents, ...]]]:
    """Cut the batches to about `budget` bytes, and yield each once for every role that it has."""
    for source, fields in batches:
        if not fields:
            continue
        bounds = RecordBounds.of(fields)
        for part in budget_slices(bounds.byte_offsets, budget):
            small = bounds.slice(part.start, part.stop)
            yield from ((source, role, small) for role in ROLES if any(f.role == role for f in small))


@dataclass(frozen=True)
class _TokenizedBatch:
    role: Role
    catalog: Catalog
    texts: Texts
    tokens: Tokens
    blanks: int


def _tokenize(
    tokenizer: Tokenizer, source: int, role: Role, fields: tuple[Documents, ...]
) -> _TokenizedBatch:
    """Tokenize the documents of one role, in the order of records and turns, without the blank ones."""
    own = [pair for pair in zip(fields, leading_records(fields), strict=True) if pair[0].role == role]
    catalog = Catalog.concatenate([Catalog.of(source, *pair) for pair in own])
    texts = Texts.concatenate([documents.texts for documents, _ in own])
    kept = np.flatnonzero(~blank(texts))
    blanks = len(texts) - len(kept)
    if blanks or len(own) > 1:
        kept = kept[np.lexsort((catalog.turns[kept], catalog.records[kept]))]
        catalog, texts = catalog.take(kept), texts.take(kept)
    return _TokenizedBatch(role, catalog, texts, tokenizer.cut(texts), blanks)


@dataclass
class _PendingShard:
    role: Role
    is_searched: bool
    batches: list[_TokenizedBatch] = field(default_factory=list)
    size: int = 0

    def add(self, batch: _TokenizedBatch) -> None:
        self.batches.append(batch)
        self.size += len(batch.tokens.ids)

    def finish(self, tokenizer: Tokenizer) -> Shard:
        catalog = Catalog.concatenate([batch.catalog for batch in self.batches])
        text = StoredText.of([batch.texts for batch in self.batches])
        tokens = tokenizer.join([batch.tokens for batch in self.batches])
        self.batches, self.size = [], 0  # frees the raw tokens before the sort needs the memory
        return Shard.sort(self.role, catalog, text, tokens, now=self.is_searched)
