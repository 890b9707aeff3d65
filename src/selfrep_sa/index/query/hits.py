"""A match as a person sees it: cut from the original text by offsets."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64, U8, groups_of
from selfrep_sa.corpus.documents import Role
from selfrep_sa.index.shard import Shard
from selfrep_sa.text.gather import gather_spans
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.boundaries import find_tokens, word_classes
from selfrep_sa.text.tokenizers.rules import Tokenizer

_CONTEXT = 80
_BLOCKS_KEPT = 512  # 64 MiB


@dataclass(frozen=True)
class Hit:
    """`start`, `end` and `snippet_start` are offsets in the characters of the record's field."""

    file: str
    record: int
    id: str | None
    field: str
    role: Role
    start: int
    end: int
    snippet: str
    snippet_start: int

    @property
    def parts(self) -> tuple[str, str, str]:
        """The snippet before the match, the match, and the snippet after it."""
        start, end = self.start - self.snippet_start, self.end - self.snippet_start
        return self.snippet[:start], self.snippet[start:end], self.snippet[end:]


@dataclass(frozen=True)
class _Blocks:
    read: Callable[[int], U8]

    def __getitem__(self, number: int) -> U8:
        return self.read(number)


class HitMaker:
    """Makes hits, and remembers the last documents and blocks read, so that each is unpacked and cut once."""

    def __init__(self, tokenizer: Tokenizer):
        block = lru_cache(maxsize=_BLOCKS_KEPT)(lambda shard, number: shard.text.blocks[number])

        @lru_cache(maxsize=64)
        def read(shard: Shard, document: int) -> tuple[str, I64, I64]:
            blocks: Any = _Blocks(partial(block, shard))
            text = replace(shard.text, blocks=blocks)[document]
            return text, *tokenizer.spans(text)

        self._read = read

    def __call__(self, shard: Shard, position: int, length: int) -> Hit:
        document = int(shard.tokens.offsets.searchsorted(position, "right")) - 1
        text, starts, ends = self._read(shard, document)
        first = position - shard.tokens.offsets[document]
        start, end = int(starts[first]), int(ends[first + length - 1])
        # The snippet reaches to the edges of whole tokens, or of the text.
        left = 0 if start <= _CONTEXT else int(starts[starts.searchsorted(start - _CONTEXT)])
        right = (
            len(text)
            if end + _CONTEXT >= len(text)
            else int(ends[ends.searchsorted(end + _CONTEXT, "right") - 1])
        )
        catalog = shard.catalog
        origin = catalog.origin(document)
        record, identifier = int(catalog.records[document]), catalog.ids[document] or None
        return Hit(
            origin.file, record, identifier, origin.field, shard.role, start, end, text[left:right], left
        )


def cut_spans(shard: Shard, positions: I64, lengths: I64) -> list[str]:
    """The text of many spans of words. Documents that share a block of the stored text are read together."""
    documents = shard.locator.documents(positions.astype(np.uint32))
    spans = np.empty(len(positions), object)
    for _, members in groups_of(
        shard.text.block_offsets.searchsorted(shard.text.offsets[documents], "right")
    ):
        first, last = int(documents[members].min()), int(documents[members].max())
        texts = shard.text.slice(first, last + 1)
        edges = find_tokens(texts, word_classes())[0].astype(np.int64)
        # Positions count the ends of documents, and edges do not.
        tokens = positions[members] - shard.tokens.offsets[first] - (documents[members] - first)
        spans[members] = list(
            Texts(*gather_spans(texts.data, edges[2 * tokens], edges[2 * (tokens + lengths[members]) - 1]))
        )
    return list(spans)
