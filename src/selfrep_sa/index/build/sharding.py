"""From a stream of documents to a stream of shards."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from selfrep_sa.base.arrays import I64, budget_slices, offsets_of
from selfrep_sa.base.threads import stream_map
from selfrep_sa.corpus.documents import ROLES, Documents, Role
from selfrep_sa.index.catalog import Catalog, Origin
from selfrep_sa.index.shard import Shard
from selfrep_sa.index.store.stored_text import StoredText
from selfrep_sa.text.texts import BATCH_BYTES, Texts
from selfrep_sa.text.tokenizers.boundaries import blank
from selfrep_sa.text.tokenizers.rules import Tokenizer
from selfrep_sa.text.tokens import Tokens

DEFAULT_SHARD_TOKENS = 1 << 26
"""Up to here, a sort key has room for two tokens of a natural vocabulary."""

Batch = tuple[int, tuple[Documents, ...]]
"""The number of a source, and the text fields of some of its records."""


def record_offsets(fields: tuple[Documents, ...]) -> I64:
    """Where each record of a batch starts, in bytes of text. A document's end counts as one."""
    return offsets_of(np.sum([field.texts.lengths + 1 for field in fields], axis=0))


def build_shards(
    batches: Iterable[Batch], tokenizer: Tokenizer, shard_tokens: int, blanks: Counter[Role]
) -> Iterator[Shard]:
    """Shards of at most `shard_tokens`, unless one record is longer. Blank documents go to `blanks`."""
    budget = max(1, min(BATCH_BYTES, shard_tokens // 2))
    pieces = (
        (source, role, [field.slice(part.start, part.stop) for field in fields if field.role == role])
        for source, fields in batches
        for part in budget_slices(record_offsets(fields), budget)
        for role in ROLES
        if any(field.role == role for field in fields)
    )
    pending = {role: _Pending(role) for role in ROLES}
    for piece in stream_map(lambda piece: _cut(tokenizer, *piece), pieces):
        blanks[piece.role] += piece.blanks
        if len(piece.texts):
            waiting = pending[piece.role]
            if waiting.pieces and waiting.size + len(piece.tokens.ids) > shard_tokens:
                yield waiting.finish(tokenizer)
            waiting.add(piece)
    yield from (waiting.finish(tokenizer) for waiting in pending.values() if waiting.pieces)


@dataclass(frozen=True)
class _Piece:
    role: Role
    catalog: Catalog
    texts: Texts
    tokens: Tokens
    blanks: int


def _cut(tokenizer: Tokenizer, source: int, role: Role, fields: list[Documents]) -> _Piece:
    """Tokenize the documents of one role, in record order and without the blank ones."""
    catalog = Catalog.concatenate([_catalog(source, field) for field in fields])
    texts = Texts.concatenate([field.texts for field in fields])
    kept = np.flatnonzero(~blank(texts))
    blanks = len(texts) - len(kept)
    if blanks or len(fields) > 1:
        kept = kept[np.argsort(catalog.records[kept], kind="stable")]
        catalog, texts = catalog.take(kept), texts.take(kept)
    return _Piece(role, catalog, texts, tokenizer.cut(texts), blanks)


def _catalog(source: int, documents: Documents) -> Catalog:
    ids = documents.ids or Texts(np.empty(0, np.uint8), np.zeros(len(documents) + 1, np.int64))
    origin = Origin(source, documents.file, documents.field)
    return Catalog((origin,), np.zeros(len(documents), np.int64), documents.records, ids)


@dataclass
class _Pending:
    role: Role
    pieces: list[_Piece] = field(default_factory=list)
    size: int = 0

    def add(self, piece: _Piece) -> None:
        self.pieces.append(piece)
        self.size += len(piece.tokens.ids)

    def finish(self, tokenizer: Tokenizer) -> Shard:
        catalog = Catalog.concatenate([piece.catalog for piece in self.pieces])
        text = StoredText.of([piece.texts for piece in self.pieces])
        tokens = tokenizer.join([piece.tokens for piece in self.pieces])
        self.pieces, self.size = [], 0  # frees the raw tokens before the sort needs the memory
        return Shard.sort(self.role, catalog, text, tokens)
