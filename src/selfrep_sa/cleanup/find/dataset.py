"""The documents to plan for, read once and kept at hand."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from selfrep_sa.base.arrays import I64, U8, Bool, budget_slices, offsets_of
from selfrep_sa.base.mapped_arrays import spooled
from selfrep_sa.corpus.documents import ROLES, Documents, Role
from selfrep_sa.corpus.parallel_files import record_starts
from selfrep_sa.corpus.sources import Source
from selfrep_sa.index.index import Index
from selfrep_sa.text.texts import BATCH_BYTES, Texts
from selfrep_sa.text.tokenizers.boundaries import blank

TEST = -1
"""The source number of the test set."""


class Origin(NamedTuple):
    source: int
    file: str
    field: str
    role: Role


class Piece(NamedTuple):
    origin: Origin
    texts: Texts
    records: I64
    leading: I64
    """The record numbers in the first of the parallel files."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Documents that are not blank. An *example* is all those of one record, or of parallel records.

    Example `e` is the documents `members[bounds[e]:bounds[e + 1]]`, input first. Test examples come first.
    """

    origins: tuple[Origin, ...]
    texts: Texts
    origin: I64
    record: I64
    leading: I64
    members: I64
    bounds: I64

    @classmethod
    def of(cls, pieces: Iterable[Piece]) -> Dataset:
        origins: dict[Origin, int] = {}
        columns = [np.zeros((4, 0), np.int64)]

        def data() -> Iterator[U8]:
            for piece in pieces:
                kept = np.flatnonzero(~blank(piece.texts))
                texts = piece.texts if len(kept) == len(piece.texts) else piece.texts.take(kept)
                origin = np.full(len(kept), origins.setdefault(piece.origin, len(origins)))
                columns.append(np.stack([texts.lengths, origin, piece.records[kept], piece.leading[kept]]))
                yield texts.data

        spool = spooled(data(), np.uint8)
        lengths, origin, record, leading = np.concatenate(columns, axis=1)
        source, role = np.array([[o.source, ROLES.index(o.role)] for o in origins], np.int64).reshape(-1, 2).T
        members = np.lexsort((role[origin], leading, source[origin]))
        new = (np.diff(source[origin][members], prepend=-2) != 0) | (
            np.diff(leading[members], prepend=0) != 0
        )
        bounds = np.append(np.flatnonzero(new), len(members))
        return cls(
            tuple(origins), Texts(spool, offsets_of(lengths)), origin, record, leading, members, bounds
        )

    @cached_property
    def role(self) -> I64:
        """Of each document, as its place in `ROLES`."""
        return np.array([ROLES.index(origin.role) for origin in self.origins], np.int64)[self.origin]

    @cached_property
    def source(self) -> I64:
        return np.array([origin.source for origin in self.origins], np.int64)[self.origin]

    @cached_property
    def example(self) -> I64:
        example = np.empty(len(self.members), np.int64)
        example[self.members] = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return example

    @cached_property
    def item(self) -> I64:
        """Each document's place among those of its field and record: 0, except with `lists="each"`."""
        places = np.arange(len(self.members))
        new = np.diff(self.origin[self.members], prepend=-1) != 0
        new[self.bounds[:-1]] = True
        item = np.empty_like(places)
        item[self.members] = places - np.maximum.accumulate(places * new)
        return item

    @cached_property
    def sizes(self) -> I64:
        return np.diff(self.bounds)

    @cached_property
    def firsts(self) -> I64:
        """Each example's first document."""
        return self.members[self.bounds[:-1]]

    @cached_property
    def is_test(self) -> Bool:
        """Of each example."""
        return self.source[self.firsts] == TEST

    def batches(self) -> list[slice]:
        return budget_slices(self.texts.offsets, BATCH_BYTES)

    def snippet(self, start: int, end: int, most: int) -> str:
        """Up to `most` bytes, by offsets into all the text, as whole characters."""
        text = str(self.texts.data[start : min(end, start + most)].data, "utf-8", "ignore")
        return text + "…" * (end - start > most)


def leading_records(batch: tuple[Documents, ...]) -> Iterator[I64]:
    """For the documents of each field, the number of their record in the first of the parallel files."""
    firsts = batch[0].records[record_starts(batch[0].records)[:-1]]
    return (np.repeat(firsts, np.diff(record_starts(documents.records))) for documents in batch)


def pieces_of_sources(sources: Sequence[Source], *, test: bool = False) -> Iterator[Piece]:
    last = 0
    for number, source in enumerate(sources):
        # The test set counts as one source, so its files' records are numbered on.
        shift = last if test else 0
        for batch in source.batches():
            last = shift + batch[0].records[-1]
            for documents, leading in zip(batch, leading_records(batch), strict=True):
                origin = Origin(TEST if test else number, documents.file, documents.field, documents.role)
                yield Piece(origin, documents.texts, documents.records, leading + shift)


def pieces_of_index(index: Index) -> Iterator[Piece]:
    for shard in index.shards:
        catalog = shard.catalog
        for part in budget_slices(shard.text.offsets, BATCH_BYTES):
            texts, numbers = shard.text.slice(part.start, part.stop), catalog.origin_numbers[part]
            for number in np.unique(numbers):
                rows = np.flatnonzero(numbers == number)
                records = catalog.records[part][rows]
                source, file, field = catalog.origins[number]
                yield Piece(Origin(source, file, field, shard.role), texts.take(rows), records, records)
