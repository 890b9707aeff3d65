"""Data that is already in memory: lists, mappings, pandas and Arrow."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.cells import Column, is_list
from selfrep_sa.corpus.fields import Field
from selfrep_sa.corpus.formats.table import (
    SAMPLE_RECORDS,
    Rows,
    Table,
    numbered,
    object_columns,
    records_a_batch,
)
from selfrep_sa.corpus.options import ReadOptions


@dataclass(frozen=True, eq=False)
class Memory:
    """A list of records, or an Arrow table."""

    name: str
    data: Any
    keys: list[str] | None = None

    @classmethod
    def of(cls, data: Any) -> "Memory":
        library = type(data).__module__.partition(".")[0]
        if library == "pyarrow":
            return cls("texts", data if hasattr(data, "schema") else data.to_pylist())
        if library == "pandas" and data.ndim == 2:
            names = [*map(str, data.columns)]
            return cls("texts", [dict(zip(names, row, strict=True)) for row in data.itertuples(False, None)])
        if library == "pandas":
            return cls(data.name if isinstance(data.name, str) else "texts", data.tolist())
        if isinstance(data, Mapping):
            columns = list(data.values())
            if not columns or not all(map(is_list, columns)) or len(set(map(len, columns))) > 1:
                return cls("texts", columns, [*map(str, data)])
            return cls(
                "texts", [dict(zip(map(str, data), row, strict=True)) for row in zip(*columns, strict=True)]
            )
        if isinstance(data, bytes) or not isinstance(data, Iterable):
            raise InputError(f"expected a path, or a list or column of texts, but got {type(data).__name__}")
        return cls("texts", list(data))

    def open(self, reading: ReadOptions) -> Table:
        if isinstance(self.data, list):
            return _ListTable(self.data, self.keys)
        from selfrep_sa.corpus.formats.arrow import ArrowTable

        batches = self.data.to_batches() if hasattr(self.data, "to_batches") else [self.data]
        return ArrowTable(self.name, self.data.schema, batches)


class _ListTable(Table):
    def __init__(self, records: list[Any], keys: list[str] | None):
        self._records = records
        self._keys = keys
        self.sample = records[:SAMPLE_RECORDS]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        spread = self._records[:: len(self._records) // SAMPLE_RECORDS + 1]
        step = records_a_batch(len(spread), sum(len(str(record)) for record in spread))
        for start in range(0, len(self._records), step):
            records = self._records[start : start + step]
            columns: dict[Field, Column] = (
                {(): records} if fields == [()] else object_columns(records, fields)
            )
            yield Rows(
                numbered(start + 1, len(records)), columns, self._keys and self._keys[start : start + step]
            )
