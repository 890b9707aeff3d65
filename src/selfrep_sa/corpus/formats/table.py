"""What every format offers: a look at the first records, then batches of columns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.corpus import streams
from selfrep_sa.corpus.cells import Column
from selfrep_sa.corpus.fields import Field

T = TypeVar("T")

SAMPLE_RECORDS = 300
MAX_BATCH_RECORDS = 1 << 17

Edit = Callable[[int, Any], dict[Field, Any] | None]
"""From a record's number and the whole record to the new values of its fields, or None to drop it."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Consecutive records: their numbers, and a column for each field asked for."""

    records: I64
    columns: dict[Field, Column]
    keys: list[str] | None = None
    """Ids that are not a field: a file's name, or a record's key in an object."""


class Table(ABC):
    """One pass over a file. `sample` holds its first records, as dicts where they have fields."""

    sample: Sequence[Any] = ()

    @abstractmethod
    def rows(self, fields: list[Field]) -> Iterator[Rows]: ...

    def rewrite(self, path: Path, touched: I64, edit: Edit) -> None:
        """Instead of reading it, copy the file to `path`, passing the `touched` records through `edit`."""
        raise NotImplementedError


def touched_rows(touched: I64, first: int, count: int) -> list[int]:
    """Which of `count` records, numbered from `first`, are in the sorted array `touched`."""
    start, stop = np.searchsorted(touched, [first, first + count])
    return (touched[start:stop] - first).tolist()


def numbered(first: int, count: int) -> I64:
    return np.arange(first, first + count)


def dig(record: Any, field: Field) -> Any:
    """A record's value for `field`; None if it has none."""
    for key in field:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def with_values(record: Any, values: dict[Field, Any]) -> Any:
    """The record with these values put in."""
    for field, value in values.items():
        record = {**record, field[0]: with_values(record[field[0]], {field[1:]: value})} if field else value
    return record


def object_columns(records: Sequence[Any], fields: list[Field]) -> dict[Field, Column]:
    if all(len(field) == 1 for field in fields) and set(map(type, records)) == {dict}:
        return {field: [record.get(field[0]) for record in records] for field in fields}
    return {field: [dig(record, field) for record in records] for field in fields}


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


def records_a_batch(records: int, size: int) -> int:
    """How many records fill a batch, if so many of them take `size` bytes."""
    return min(max(streams.BATCH_BYTES * records // max(size, 1), 1), MAX_BATCH_RECORDS)
