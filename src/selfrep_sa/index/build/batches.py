"""Cutting a batch of records into smaller ones, never within a record."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from selfrep_sa.base.arrays import I64, distinct, offsets_of
from selfrep_sa.corpus.documents import Documents
from selfrep_sa.corpus.parallel_files import record_starts

Batch = tuple[int, tuple[Documents, ...]]
"""The number of a source, and the text fields of some of its records."""


def leading_records(fields: tuple[Documents, ...]) -> list[I64]:
    """For the documents of each field, the number of their record in the first of the parallel files."""
    if all(field.file == fields[0].file for field in fields):
        return [field.records for field in fields]
    firsts = fields[0].records[record_starts(fields[0].records)[:-1]]
    return [np.repeat(firsts, np.diff(record_starts(field.records))) for field in fields]


@dataclass(frozen=True, eq=False)
class RecordBounds:
    """Where the records of a batch start. A field may have any number of documents in a record."""

    fields: tuple[Documents, ...]
    document_offsets: list[I64]
    """For each field, the first document of each record, and then the end."""
    byte_offsets: I64
    """The bytes of text before each record, and then the total. A document's end counts as one byte."""

    @classmethod
    def of(cls, fields: tuple[Documents, ...]) -> RecordBounds:
        leading = leading_records(fields)
        records = distinct(*leading)
        bounds = [np.append(own.searchsorted(records), len(own)) for own in leading]
        sizes = [offsets_of(field.texts.lengths + 1)[own] for field, own in zip(fields, bounds, strict=True)]
        return cls(fields, bounds, np.sum(sizes, axis=0))

    def slice(self, start: int, stop: int) -> tuple[Documents, ...]:
        """The fields of the records from `start` up to `stop`, counted within the batch."""
        return tuple(
            field.slice(offsets[start], offsets[stop])
            for field, offsets in zip(self.fields, self.document_offsets, strict=True)
        )
