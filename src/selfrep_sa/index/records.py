"""The records behind an index's documents: turns, metadata, and the link from a target to its own input."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from selfrep_sa.base.arrays import I64, Bool, concatenated_ranges, groups_of, offsets_of
from selfrep_sa.base.threads import cached_property
from selfrep_sa.corpus.documents import ROLES, Role
from selfrep_sa.index.catalog import RECORD_BITS
from selfrep_sa.index.shard import Shard
from selfrep_sa.text.texts import Texts


@dataclass(frozen=True)
class RecordDocument:
    """One text of a record: a field, or a turn of a conversation."""

    role: Role
    field: str
    turn: int | None
    rejected: bool
    text: str


@dataclass(frozen=True)
class Record:
    """All that an index holds of one record.

    Attributes:
        file: The file that it is in; of parallel files, the one with the input.
        record: Its number in that file, from 1.
        id: Its id, if it has one.
        metadata: Its short fields, as text.
        documents: Its texts in reading order, each with `role`, `field`, `turn`, `rejected` and `text`.

    Example:
        >>> index = selfrep_sa.Index.of("data/train.jsonl")
        >>> [document.role for document in index.records.find("data/train.jsonl", 4).documents]
        ['input', 'target']
    """

    file: str
    record: int
    id: str | None
    metadata: dict[str, str]
    documents: tuple[RecordDocument, ...]


class Records:
    """Looks up documents by their numbers, which run through the shards end to end.

    A method that takes `documents=None` answers for every document.
    """

    def __init__(self, shards: Sequence[Shard]):
        self._shards = shards
        self._starts = offsets_of(np.array([len(shard.tokens) for shard in shards], np.int64))

    @cached_property
    def metadata_names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for shard in self._shards for name in shard.catalog.metadata))

    def keys(self, documents: I64 | None = None) -> I64:
        """A number that all documents of one record share. Keys ascend in the order of the records."""
        return self._gather(lambda shard: shard.catalog.record_keys, documents, np.int64)

    def numbers(self, documents: I64 | None = None) -> I64:
        """The number of each document's record in its own file."""
        return self._gather(lambda shard: shard.catalog.records, documents, np.int64)

    def turns(self, documents: I64 | None = None) -> I64:
        """Each document's turn, from 1, or 0 outside a conversation."""
        return self._gather(lambda shard: shard.catalog.turns, documents, np.int64)

    def rejected(self, documents: I64 | None = None) -> Bool:
        """Which documents are rejected or badly rated answers."""
        return self._gather(lambda shard: shard.catalog.rejected, documents, np.bool_)

    def roles(self, documents: I64 | None = None) -> I64:
        """Each document's role, as its place in `ROLES`."""
        return self._gather(
            lambda shard: np.broadcast_to(ROLES.index(shard.role), len(shard.tokens)), documents, np.int64
        )

    def metadata(self, name: str, documents: I64 | None = None) -> Texts:
        """Each document's value of a metadata field. A missing value is empty."""
        if documents is None:
            return Texts.concatenate([shard.catalog.values_of(name) for shard in self._shards])
        return self._gather_texts(lambda shard, own: shard.catalog.values_of(name).take(own), documents)

    def texts(self, documents: I64) -> Texts:
        """The original text of the documents. Each compressed block is unpacked once."""
        return self._gather_texts(lambda shard, own: shard.text.take(own), documents)

    def documents_with(self, keys: I64) -> tuple[I64, I64]:
        """All documents of some records, as pairs: a place in `keys`, in ascending order, and a document."""
        owners, documents = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
        for shard, start in zip(self._shards, self._starts, strict=False):
            own = shard.catalog.record_keys
            low = own.searchsorted(keys)
            counts = own.searchsorted(keys, "right") - low
            owners.append(np.repeat(np.arange(len(keys)), counts))
            documents.append(concatenated_ranges(low + start, counts))
        order = np.argsort(np.concatenate(owners), kind="stable")
        return np.concatenate(owners)[order], np.concatenate(documents)[order]

    def inputs_of(self, documents: I64) -> tuple[I64, I64]:
        """What each target was written from, as pairs: a place in `documents`, ascending, and a document.

        That is the inputs of its record. For a turn, it is all that precedes it, earlier answers included.
        """
        owners, others = self.documents_with(self.keys(documents))
        own_turns, turns = self.turns(documents)[owners], self.turns(others)
        earlier = (turns > 0) & (turns < own_turns) & ~self.rejected(others)
        given = (self.roles(others) == ROLES.index("input")) & ((turns == 0) | (own_turns == 0))
        kept = (earlier | given) & (others != documents[owners])
        return owners[kept], others[kept]

    def of_document(self, document: int) -> Record:
        """The whole record that a document belongs to."""
        return self._record(self.documents_with(self.keys(np.array([document])))[1])

    def find(self, file: str, record: int) -> Record | None:
        """The record that a `Hit` names by its file and record number, if the index has it."""
        for shard, start in zip(self._shards, self._starts, strict=False):
            catalog = shard.catalog
            for source in {field.source for field in catalog.origins if field.file == file}:
                low, high = catalog.record_keys.searchsorted(
                    [source << RECORD_BITS, source + 1 << RECORD_BITS]
                )
                document = low + catalog.records[low:high].searchsorted(record)
                if document < high and catalog.records[document] == record:
                    return self.of_document(int(start + document))
        return None

    def _record(self, documents: I64) -> Record:
        turns, roles = self.turns(documents), self.roles(documents)
        # A target outside the conversation, such as a chosen answer, follows all of its turns.
        last = (turns == 0) & (roles != ROLES.index("input"))
        documents = documents[np.lexsort((roles, turns, last))]
        numbers = self._starts.searchsorted(documents, "right") - 1
        places = [
            (self._shards[n], int(d - self._starts[n])) for n, d in zip(numbers, documents, strict=True)
        ]
        listed = tuple(
            RecordDocument(
                shard.role,
                shard.catalog.origin(own).field,
                int(shard.catalog.turns[own]) or None,
                bool(shard.catalog.rejected[own]),
                text,
            )
            for (shard, own), text in zip(places, self.texts(documents), strict=True)
        )
        metadata = {name: v for shard, own in places for name, v in shard.catalog.metadata_of(own).items()}
        catalog, first = places[0][0].catalog, places[0][1]
        return Record(
            catalog.origin(first).file,
            int(catalog.records[first]),
            catalog.ids[first] or None,
            metadata,
            listed,
        )

    def _by_shard(self, documents: I64) -> Iterator[tuple[Shard, I64, I64]]:
        """Each shard that has any of `documents`, with their places in that array and their numbers in it."""
        for number, members in groups_of(self._starts.searchsorted(documents, "right") - 1):
            yield self._shards[number], members, documents[members] - self._starts[number]

    def _gather(
        self, column: Callable[[Shard], NDArray[Any]], documents: I64 | None, dtype: DTypeLike
    ) -> NDArray[Any]:
        if documents is None:
            return np.concatenate([np.empty(0, dtype), *map(column, self._shards)])
        values = np.empty(len(documents), dtype)
        for shard, members, own in self._by_shard(documents):
            values[members] = column(shard)[own]
        return values

    def _gather_texts(self, read: Callable[[Shard, I64], Texts], documents: I64) -> Texts:
        parts = list(self._by_shard(documents))
        texts = Texts.concatenate([read(shard, own) for shard, _, own in parts])
        return (
            texts.take(np.argsort(np.concatenate([part[1] for part in parts]))) if len(parts) > 1 else texts
        )
