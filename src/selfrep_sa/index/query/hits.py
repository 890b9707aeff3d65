"""A match as a person sees it: cut from the original text by offsets."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from dataclasses import field as dataclass_field
from functools import lru_cache, partial
from itertools import chain, repeat
from typing import Any, NamedTuple, TypeVar

import numpy as np

from selfrep_sa.base.arrays import I64, U8, U32, Out, budget_slices, offsets_of, sorted_order
from selfrep_sa.base.bulk import instances
from selfrep_sa.base.jit import as_int, helper, kernel
from selfrep_sa.base.threads import stream_map
from selfrep_sa.corpus.documents import Role
from selfrep_sa.index.shard import Shard
from selfrep_sa.text.gather import gather_spans
from selfrep_sa.text.texts import Texts
from selfrep_sa.text.tokenizers.boundaries import find_tokens
from selfrep_sa.text.tokenizers.rules import RuleTokenizer, Tokenizer

T = TypeVar("T")

_CONTEXT = 80
_BLOCKS_KEPT = 512  # 64 MiB
_BYTES_PER_TASK = 1 << 21
# The columns that `_cut_spans` writes: three in characters of the document, then two in bytes of the batch.
_START, _END, _SNIPPET_START, _FIRST_BYTE, _END_BYTE = range(5)
_COLUMNS = 5


@dataclass(frozen=True)
class Hit:
    """One occurrence of a phrase in a corpus.

    Attributes:
        file: The file that holds it.
        record: The number of its record in that file, from 1.
        id: The record's own id, if it has one.
        field: The field of the record that holds it.
        role: Whether that field is an input, a target or plain text.
        start: Where the match starts, in characters of the field or the turn.
        end: Where the match ends.
        snippet: The match with some text on either side.
        snippet_start: Where the snippet starts.
        turn: The turn of the conversation, from 1, or None outside one.
        metadata: The short fields of the record.

    Example:
        >>> selfrep_sa.Index.of(["Rain stopped play."]).locate("stopped")[0].parts
        ('Rain ', 'stopped', ' play.')
    """

    file: str
    record: int
    id: str | None
    field: str
    role: Role
    start: int
    end: int
    snippet: str
    snippet_start: int
    turn: int | None = None
    metadata: dict[str, str] = dataclass_field(default_factory=dict, hash=False)

    @property
    def parts(self) -> tuple[str, str, str]:
        """The snippet before the match, the match, and the snippet after it."""
        start, end = self.start - self.snippet_start, self.end - self.snippet_start
        return self.snippet[:start], self.snippet[start:end], self.snippet[end:]


@dataclass(frozen=True)
class _CachedBlocks:
    read: Callable[[int], U8]

    def __getitem__(self, number: int) -> U8:
        return self.read(number)


class _Cuts(NamedTuple):
    """Some spans: the document of each, its three offsets in characters, and its snippet."""

    documents: I64
    offsets: I64
    snippets: Texts


def _as_hits(shard: Shard, cuts: _Cuts) -> list[Hit]:
    documents, catalog = cuts.documents, shard.catalog
    files, fields = catalog.files_and_fields(documents)
    metadata: list[dict[str, str]] = [{} for _ in files]
    for name, values in catalog.metadata.items():
        for own, value in zip(metadata, values.take(documents), strict=True):
            if value:
                own[name] = value
    ids = [name or None for name in catalog.ids.take(documents)] if len(catalog.ids.data) else repeat(None)
    turns = [turn or None for turn in catalog.turns[documents].tolist()]
    where = files, catalog.records[documents].tolist(), ids, fields, repeat(shard.role)
    starts, ends, snippet_starts = cuts.offsets.T.tolist()
    return instances(Hit, *where, starts, ends, cuts.snippets, snippet_starts, turns, metadata)


class HitMaker:
    """Cuts spans of tokens out of the stored text, and remembers the blocks that it unpacked last."""

    def __init__(self, tokenizer: Tokenizer):
        self._tokenizer = tokenizer
        self._block = lru_cache(maxsize=_BLOCKS_KEPT)(lambda shard, number: shard.text.blocks[number])

    def hits(self, shard: Shard, positions: I64, lengths: I64) -> list[Hit]:
        return self._cut(shard, positions, lengths, _CONTEXT, partial(_as_hits, shard))

    def texts(self, shard: Shard, positions: I64, lengths: I64) -> list[str]:
        """The original text of each span, and nothing around it."""
        return self._cut(shard, positions, lengths, 0, lambda cuts: cuts.snippets)

    def _cut(
        self, shard: Shard, positions: I64, lengths: I64, context: int, make: Callable[[_Cuts], Iterable[T]]
    ) -> list[T]:
        """What `make` makes of each span, while the threads cut more. Each document is tokenized once."""
        order = sorted_order(positions)
        positions, lengths = positions[order], lengths[order].astype(np.int64)
        owners = shard.locator.documents(positions)
        first_tokens = positions - shard.tokens.offsets[owners]
        span_starts = np.flatnonzero(np.diff(owners, prepend=-1, append=-1))
        documents = owners[span_starts[:-1]]
        blocks: Any = _CachedBlocks(partial(self._block, shard))
        text = replace(shard.text, blocks=blocks)
        rows = np.empty((len(order), _COLUMNS), np.int64)

        def cut(part: slice) -> _Cuts:
            texts, edges = text.take(documents[part]), span_starts[part.start : part.stop + 1]
            tokens, own = self._token_edges(texts), slice(edges[0], edges[-1])
            _cut_spans(
                texts.data, texts.offsets, *tokens, edges, first_tokens, lengths, context, rows.ravel()
            )
            snippets = Texts(*gather_spans(texts.data, *rows[own, _FIRST_BYTE:].T))
            return _Cuts(owners[own], rows[own, :_FIRST_BYTE], snippets)

        # A task's cost is in the blocks that it unpacks, so a gap between documents counts up to a block.
        gaps = np.minimum(np.diff(text.offsets[documents], prepend=0), text.block_offsets[1])
        costs = offsets_of(np.maximum(gaps, text.offsets[documents + 1] - text.offsets[documents]))
        parts = budget_slices(costs, _BYTES_PER_TASK)
        made = np.empty(len(order), object)
        found = map(make, stream_map(cut, parts) if len(parts) > 1 else map(cut, parts))
        made[order] = np.fromiter(chain.from_iterable(found), object)
        return made.tolist()

    def _token_edges(self, texts: Texts) -> tuple[U32, I64]:
        """The start and end byte of each token, and the tokens before each text, as from `find_tokens`."""
        if isinstance(self._tokenizer, RuleTokenizer):
            return find_tokens(texts, self._tokenizer.classes())
        edges = []
        for text, start, stop in zip(texts, texts.offsets[:-1], texts.offsets[1:], strict=True):
            characters = np.append(start + np.flatnonzero(texts.data[start:stop] & 0xC0 != 0x80), stop)
            edges.append(characters[np.stack(self._tokenizer.spans(text), axis=1).ravel()])
        return np.concatenate(edges).astype(np.uint32), offsets_of(np.array(list(map(len, edges))) // 2)


@helper
def _count_characters(data: U8) -> int:
    count = 0
    for k in range(len(data)):
        count += data[k] & 0xC0 != 0x80
    return count


@helper
def _move(data: U8, at: int, characters: int, step: int, limit: int) -> int:
    """The byte that is some characters from `at`, in the direction `step`; or `limit`, if that is nearer."""
    while characters and at != limit:
        at += step
        characters -= at == limit or data[np.uint64(at)] & 0xC0 != 0x80
    return at


@kernel
def _cut_spans(
    data: U8,
    offsets: I64,
    edges: U32,
    tokens_before: I64,
    span_starts: I64,
    first_tokens: I64,
    lengths: I64,
    context: int,
    rows: Out[I64],
) -> None:
    """A snippet reaches up to `context` characters to either side, to the edge of a token or of the text.

    A text's spans ascend, so its characters are counted once: O(text + snippets). Token numbers are clamped,
    so that even a damaged shard is never read out of bounds.
    """
    for text in range(len(offsets) - 1):
        own = edges[2 * tokens_before[text] : 2 * tokens_before[text + 1]]
        counted, characters = offsets[text], 0
        for span in range(span_starts[text], span_starts[text + 1]):
            row = rows[_COLUMNS * span : _COLUMNS * (span + 1)]
            row[:] = 0
            first, last = 2 * first_tokens[span], 2 * (first_tokens[span] + lengths[span]) - 1
            if not 0 <= first < last < len(own):
                continue
            start, end = as_int(own[first]), as_int(own[last])
            left = _move(data, start, context, -1, offsets[text])
            right = _move(data, end, context, 1, offsets[text + 1])
            if left > offsets[text]:
                while first and own[first - 2] >= left:
                    first -= 2
                left = as_int(own[first])
            if right < offsets[text + 1]:
                while last + 2 < len(own) and own[last + 2] <= right:
                    last += 2
                right = as_int(own[last])
            counted, characters = start, characters + _count_characters(data[counted:start])
            row[_START], row[_END] = characters, characters + _count_characters(data[start:end])
            row[_SNIPPET_START] = characters - _count_characters(data[left:start])
            row[_FIRST_BYTE], row[_END_BYTE] = left, right
