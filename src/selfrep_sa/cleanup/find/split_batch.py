"""A batch of an index's documents, split into lines and sentences, so that places can be snapped to them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from selfrep_sa.base.arrays import I64, U8, U32, Bool, Out, distinct
from selfrep_sa.base.jit import as_int, kernel
from selfrep_sa.base.threads import cached_property
from selfrep_sa.index.index import Index
from selfrep_sa.text.sentences import Sentences
from selfrep_sa.text.texts import Texts

Integers = NDArray[np.signedinteger]

_MULTIPLIER = -0x61C8864680B583EB
_BLANK, _PROSE, _CODE, _FENCE = range(4)
_LONGEST_CODE_LINE = 200
_CODE_SHARE = 0.3
_CODE_SIGNS = np.isin(np.arange(256), list(b"={}_\\"))


@dataclass(frozen=True, eq=False)
class BatchLines:
    """The lines that are not blank, as bytes without the white space around them."""

    text: I64
    starts: I64
    ends: I64
    in_code: Bool
    """Whether the line is in a fenced block, or in a text that is mostly code."""
    of_program: Bool
    """Whether its whole text is mostly code."""


@dataclass(frozen=True, eq=False)
class SplitBatch:
    """Text `i` is `documents[i]`, whose first token is at `places[i]`. Words are numbered throughout."""

    index: Index
    documents: I64
    places: I64
    texts: Texts

    @classmethod
    def of(cls, index: Index, documents: I64, places: I64) -> SplitBatch:
        return cls(index, documents, places, index.records.texts(documents))

    def take(self, numbers: I64) -> SplitBatch:
        return SplitBatch(self.index, self.documents[numbers], self.places[numbers], self.texts.take(numbers))

    @cached_property
    def sentences(self) -> Sentences:
        return Sentences.of(self.texts)

    @cached_property
    def ids(self) -> U32:
        """Each word's id in the vocabulary of the whole index."""
        index, before = self.index, self.sentences.before
        ids = np.empty(before[-1], np.uint32)
        for number, members, positions in index.by_shard(self.places):
            tokens, table = index.shards[number].tokens.ids, index.vocabulary[1][number]
            _copy_ids(tokens, table, positions, before[:-1][members], before[1:][members], ids)
        return ids

    @cached_property
    def lines(self) -> BatchLines:
        data, offsets = self.texts.data, self.texts.offsets
        edges = distinct(offsets, np.flatnonzero(data == ord("\n")) + 1)
        starts, ends, kinds = edges[:-1].copy(), edges[1:].copy(), np.empty(len(edges) - 1, np.uint8)
        _describe_lines(data, _CODE_SIGNS, starts, ends, kinds)
        starts, ends, kinds = starts[kinds > _BLANK], ends[kinds > _BLANK], kinds[kinds > _BLANK]
        text = offsets.searchsorted(starts, "right") - 1
        fences = np.cumsum(kinds == _FENCE)
        earlier = np.append(0, fences)[text.searchsorted(text)]
        fenced = ((fences - earlier) % 2 == 1) | (kinds == _FENCE)
        code_lines = np.bincount(text, kinds >= _CODE)
        of_program = ((code_lines >= 2) & (code_lines >= _CODE_SHARE * np.bincount(text)))[text]
        return BatchLines(text, starts, ends, fenced | of_program, of_program)

    def is_code(self, starts: Integers) -> Bool:
        """Whether the text at these bytes is code."""
        return self.lines.in_code[self.lines.starts.searchsorted(starts, "right") - 1]

    def texts_of(self, words: Integers) -> I64:
        return self.sentences.before.searchsorted(words, "right") - 1

    def words_at(self, places: I64) -> I64:
        texts = self.places.searchsorted(places, "right") - 1
        return places - self.places[texts] + self.sentences.before[texts]

    def places_of(self, words: Integers) -> I64:
        texts = self.texts_of(words)
        return words - self.sentences.before[texts] + self.places[texts]

    def located(
        self, first: Integers, last: Integers, starts: Integers, ends: Integers
    ) -> dict[str, Integers]:
        """The columns of a cut, for the words `first:last` that lie in the bytes `starts:ends`."""
        texts = self.texts_of(first)
        shift = self.texts.offsets[texts]
        return {
            "document": self.documents[texts],
            "start": starts - shift,
            "end": ends - shift,
            "words": last - first,
        }

    def keys(self, first: Integers, last: Integers, masked: Bool | None = None) -> I64:
        """A hash of the words of each span. A run of `masked` words counts as one, whatever its words."""
        keys, masked = np.empty(len(first), np.int64), np.zeros(0, bool) if masked is None else masked
        _hash_spans(self.ids, masked, first.astype(np.int64), last.astype(np.int64), keys)
        return keys

    def markup(self, starts: Integers, ends: Integers) -> U8:
        """For each span of bytes, a bit for each kind of bracket, quote or emphasis that it has unpaired."""
        found = np.empty(len(starts), np.uint8)
        _find_unpaired(self.texts.data, starts.astype(np.int64), ends.astype(np.int64), found)
        return found


@kernel
def _copy_ids(tokens: U32, table: U32, positions: I64, first: I64, last: I64, ids: Out[U32]) -> None:
    """Linear in the words that it copies."""
    for text in range(len(positions)):
        source, target = tokens[positions[text] :], ids[first[text] : last[text]]
        for word in range(len(target)):
            target[word] = table[source[word]]


@kernel
def _hash_spans(ids: U32, masked: Bool, first: I64, last: I64, keys: Out[I64]) -> None:
    """Linear in the words of the spans. No word has the id 0, which stands for a masked run."""
    for span in range(len(keys)):
        key, last_id = 1, -1
        for word in range(first[span], last[span]):
            id = 0 if len(masked) and masked[word] else as_int(ids[word])
            if id or last_id:
                key = (key ^ key >> 29 ^ id + 1 << 1) * _MULTIPLIER
            last_id = id
        keys[span] = key


@kernel
def _describe_lines(data: U8, signs: Bool, starts: Out[I64], ends: Out[I64], kinds: Out[U8]) -> None:
    """Trim each line and classify it, reading no more than `_LONGEST_CODE_LINE` bytes of its text.

    A line looks like code if it is indented, is a comment, or has a sign that prose lacks.
    """
    for line in range(len(kinds)):
        start, end = starts[line], ends[line]
        while start < end and data[start] <= 32:
            start += 1
        while start < end and data[end - 1] <= 32:
            end -= 1
        kind = _PROSE if start < end else _BLANK
        if start < end <= start + _LONGEST_CODE_LINE:
            lead = data[start]
            doubled = end - start > 1 and data[start + 1] == lead
            code = start - starts[line] > 1 or data[starts[line]] == 9
            code |= (lead == 35 and not doubled) or (lead == 47 and doubled)  # "#" and "//"
            for at in range(start, end):
                code |= signs[data[at]] or (data[at] == 41 and at > start and data[at - 1] == 40)
            kind = _CODE if code else kind
            # Three backticks, tildes or quotation marks open a block, unless the line closes it again.
            triples = 0
            for at in range(start, end - 2):
                mark = data[at]
                fence = mark == 96 or mark == 126 or mark == 34 or mark == 39
                triples += (
                    fence and data[at + 1] == mark == data[at + 2] and (at == start or data[at - 1] != mark)
                )
            kind = _FENCE if triples % 2 else kind
        starts[line], ends[line], kinds[line] = start, end, kind


@kernel
def _find_unpaired(data: U8, starts: I64, ends: I64, found: Out[U8]) -> None:
    """Linear in the bytes. The bits of several neighbouring spans combine by exclusive or."""
    for span in range(len(found)):
        bits, start, end = 0, starts[span], ends[span]
        for at in range(start, end):
            byte, new_run = data[at], at == start or data[at - 1] != data[at]
            if byte == 40 or byte == 41 or byte == 91 or byte == 93:  # round and square brackets
                bits ^= 1
            elif byte == 34 or (0x9C <= byte <= 0x9E and at > start + 1 and data[at - 2] == 0xE2):
                bits ^= 2 * (byte == 34 or data[at - 1] == 0x80)  # straight and curly double quotes
            elif byte == 42 and new_run:  # asterisks
                bits ^= 4
            elif byte == 96 and new_run:  # backticks
                bits ^= 8
            elif byte == 60:  # the start of a tag
                bits ^= 16
        # Underscores are emphasis only at an edge, and only if they touch the text.
        if end - start > 3:
            inner = start
            while inner < end - 1 and data[inner] == 95:
                inner += 1
            bits ^= 32 * ((inner > start and data[inner] > 32) != (data[end - 1] == 95))
        found[span] = bits
