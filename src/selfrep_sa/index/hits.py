"""A match as a person sees it: cut from the original text by offsets."""

from dataclasses import dataclass
from functools import lru_cache

from selfrep_sa.arrays import I64
from selfrep_sa.corpus.documents import Role
from selfrep_sa.corpus.tokenizers import Tokenizer
from selfrep_sa.index.shard import Shard

_CONTEXT = 80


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


class HitMaker:
    """Makes hits, and remembers the last documents read, so that a long one is tokenized once."""

    def __init__(self, tokenizer: Tokenizer):
        @lru_cache(maxsize=64)
        def read(shard: Shard, document: int) -> tuple[str, I64, I64]:
            text = shard.text[document]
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
