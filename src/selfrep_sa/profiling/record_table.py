"""The documents of an index, grouped into the records that they came from."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, U8, concatenated_ranges, offsets_of
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import cached_property
from selfrep_sa.corpus.documents import ROLES
from selfrep_sa.index.build.memory_budget import parse_size
from selfrep_sa.index.catalog import RECORD_BITS, FileField
from selfrep_sa.index.index import Index
from selfrep_sa.index.query.phrases import Phrases

_FIXED_BYTES, _BYTES_PER_DOCUMENT = 400 << 20, 300


def require_room(index: Index, memory: str | int | None) -> None:
    """Refuse at once if the arrays that have an entry for each document would not fit in `memory`."""
    needed = _FIXED_BYTES + _BYTES_PER_DOCUMENT * index.documents
    if memory is not None and parse_size(memory) < needed:
        raise InputError(
            f"{index.name} has {index.documents:,} documents and needs --memory {-(-needed >> 20)}M or more: "
            f"{_FIXED_BYTES >> 20}M, and {_BYTES_PER_DOCUMENT} bytes a document"
        )


@dataclass(frozen=True, eq=False)
class RecordTable:
    """The records that have text, numbered from 0 in the order of their files.

    Attributes:
        index: The index that holds their documents.
        members: The documents of record `r` are `members[bounds[r]:bounds[r + 1]]`, inputs first.
        bounds: Where each record's documents start in `members`, and then where the last ones end.
        keys: The key of each record in the index, in ascending order.
        roles: The role of each document, as its place in `ROLES`.
    """

    index: Index
    members: I64
    bounds: I64
    keys: I64
    roles: U8

    @classmethod
    def of(cls, index: Index) -> RecordTable:
        keys, roles = index.records.keys(), index.records.roles().astype(np.uint8)
        members = np.argsort(keys * len(ROLES) + roles, kind="stable")
        starts = np.flatnonzero(np.diff(keys[members], prepend=-1))
        return cls(index, members, np.append(starts, len(members)), keys[members[starts]], roles)

    def __len__(self) -> int:
        return len(self.keys)

    @property
    def source(self) -> I64:
        """The place of each record's file among those indexed."""
        return self.keys >> RECORD_BITS

    @property
    def number(self) -> I64:
        """The number of each record in its file, or in the first of its parallel files, from 1."""
        return self.keys & (1 << RECORD_BITS) - 1

    @cached_property
    def running_numbers(self) -> I64:
        """Like `number`, but the numbers of each file go on from the last number of the file before."""
        lasts = np.zeros(self.source[-1] + 1, np.int64)
        lasts[self.source] = self.number
        return offsets_of(lasts)[self.source] + self.number

    @cached_property
    def fields(self) -> list[FileField]:
        """The text fields of all the files."""
        return list(dict.fromkeys(field for shard in self.index.shards for field in shard.catalog.origins))

    @cached_property
    def field_numbers(self) -> I64:
        """The place of each document's field in `fields`."""
        numbers = {field: number for number, field in enumerate(self.fields)}
        catalogs = (shard.catalog for shard in self.index.shards)
        return np.concatenate([np.array([numbers[f] for f in c.origins])[c.origin_numbers] for c in catalogs])

    @cached_property
    def sizes(self) -> I64:
        """The number of documents in each record."""
        return np.diff(self.bounds)

    @cached_property
    def firsts(self) -> I64:
        """The first document of each record."""
        return self.members[self.bounds[:-1]]

    @cached_property
    def of_document(self) -> I64:
        """The record of each document."""
        records = np.empty(len(self.members), np.int64)
        records[self.members] = np.repeat(np.arange(len(self)), self.sizes)
        return records

    @cached_property
    def document_places(self) -> I64:
        """The place of each document's first token, and then the place after the last document."""
        starts = self.index.place_starts
        places = [shard.tokens.offsets[:-1] + starts[k] for k, shard in enumerate(self.index.shards)]
        return np.concatenate([*places, starts[-1:]])

    @cached_property
    def document_tokens(self) -> I64:
        """The number of tokens in each document."""
        return np.diff(self.document_places) - 1

    @cached_property
    def tokens(self) -> I64:
        """The number of tokens in each record."""
        return self.sum(self.document_tokens)

    def sum(self, values: np.ndarray) -> I64:
        """The sum over each record of a value for each document."""
        return np.add.reduceat(values[self.members], self.bounds[:-1], dtype=np.int64)

    def documents_of(self, records: I64) -> I64:
        """The documents of these records, end to end."""
        return self.members[concatenated_ranges(self.bounds[records], self.sizes[records])]

    def representatives(self, records: I64) -> I64:
        """The document by which a person knows each record: its longest target, or else its longest text.

        The first document will not do, since in a chat it is a system prompt that all records share.
        """
        documents, sizes = self.documents_of(records), self.sizes[records]
        is_target = self.roles[documents] == ROLES.index("target")
        owners = np.repeat(np.arange(len(records)), sizes)
        order = np.lexsort((-self.document_tokens[documents], ~is_target, owners))
        return documents[order[offsets_of(sizes)[:-1]]]

    def phrases(self, documents: I64) -> Phrases:
        """The tokens of these documents."""
        return self.index.phrases_at(self.document_places[documents], self.document_tokens[documents])
