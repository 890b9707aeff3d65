"""What every format offers: a look at the first records, then batches of columns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from selfrep_sa.base.arrays import I64, is_among
from selfrep_sa.corpus import streams
from selfrep_sa.corpus.layouts.cells import Column
from selfrep_sa.corpus.layouts.fields import Field, column_of

T = TypeVar("T")

SAMPLE_RECORDS = 300
MAX_BATCH_RECORDS = 1 << 17
_ARROW_FROM_BYTES = 2 << 20


@dataclass(frozen=True, eq=False)
class Rows:
    """Consecutive records: their numbers, and a column for each field asked for."""

    records: I64
    columns: dict[Field, Column]
    keys: list[str] | None = None
    """Ids that are not a field: a file's name, or a record's key in an object."""
    whole: Any = None
    """Where records may have any keys, the records themselves: Python values, or an Arrow batch."""

    @classmethod
    def of_objects(
        cls, records: I64, objects: list[Any], fields: list[Field], keys: list[str] | None = None
    ) -> Rows:
        return cls(records, {field: column_of(objects, field) for field in fields}, keys, objects)

    def column(self, field: Field) -> Column:
        """The column of a field that was asked for, or of one that came to light later."""
        if field in self.columns:
            return self.columns[field]
        if isinstance(self.whole, list):
            return column_of(self.whole, field)
        from selfrep_sa.corpus.layouts.arrow_columns import arrow_column

        return arrow_column(self.whole, field)


class Table(ABC):
    """One pass over a file. `sample` holds its first records, as dicts where they have fields."""

    sample: Sequence[Any] = ()
    keys_may_vary = False
    """Whether later records may have fields that the sample lacks."""

    @abstractmethod
    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        """Batches of records, with a column for each of `fields`. The field `()` is the whole record."""

    def records(self, wanted: I64) -> Iterator[tuple[int, Any]]:
        """The records with these sorted numbers, whole, as Python values."""
        for rows in self.rows([()]):
            for row in np.flatnonzero(is_among(rows.records, wanted)).tolist():
                yield int(rows.records[row]), rows.columns[()][row]


def is_large(stream: streams.Stream) -> bool:
    """Whether importing Arrow takes less time than parsing the file in Python."""
    return len(stream.head) >= _ARROW_FROM_BYTES


def touched_rows(touched: I64, first: int, count: int) -> list[int]:
    """Which of `count` records, numbered from `first`, are in the sorted array `touched`."""
    start, stop = np.searchsorted(touched, [first, first + count])
    return (touched[start:stop] - first).tolist()


def numbered(first: int, count: int) -> I64:
    return np.arange(first, first + count)


def batched(items: Iterable[T], size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Runs of items of about a batch's size."""
    batch: list[T] = []
    room = streams.BATCH_BYTES
    for item in items:
        batch.append(item)
        room -= size_of(item)
        if room <= 0 or len(batch) == MAX_BATCH_RECORDS:
            yield batch
            batch, room = [], streams.BATCH_BYTES
    if batch:
        yield batch


def records_per_batch(records: int, size: int) -> int:
    """How many records fill a batch, if so many of them take `size` bytes."""
    return min(max(streams.BATCH_BYTES * records // max(size, 1), 1), MAX_BATCH_RECORDS)
