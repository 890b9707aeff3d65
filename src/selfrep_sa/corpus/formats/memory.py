"""Data in memory: lists, mappings, pandas, Hugging Face datasets and all that speaks Arrow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from selfrep_sa.base.errors import InputError
from selfrep_sa.base.progress import notes
from selfrep_sa.corpus.formats.table import SAMPLE_RECORDS, Rows, Table, numbered, records_per_batch
from selfrep_sa.corpus.layouts.fields import Field, is_list
from selfrep_sa.corpus.layouts.turns import is_one_conversation
from selfrep_sa.corpus.locations.splits import HELD_OUT, choose_split, is_split_name
from selfrep_sa.corpus.options import ReadOptions

UNNAMED = "texts"


@dataclass(frozen=True, eq=False)
class Memory:
    """A list of records, or an Arrow table. `split`, `given` and `left_out` are as in a `File`."""

    name: str
    data: Any
    keys: list[str] | None = None
    original: Any = None
    """The user's own object: a DataFrame, say, or the `Dataset` of one split."""
    split: str | None = None
    given: str | None = None
    left_out: tuple[str, ...] = ()

    @classmethod
    def of(cls, data: Any) -> Memory:
        name = getattr(data, "name", None) if type(data).__name__ == "Series" else None
        records, keys = _records_in(data)
        return cls(name if isinstance(name, str) and name else UNNAMED, records, keys, data)

    def open(self, reading: ReadOptions) -> Table:
        if isinstance(self.data, list):
            return _ListTable(self.data, self.keys)
        from selfrep_sa.corpus.formats.arrow import ArrowTable

        return ArrowTable(self.name, self.data.schema, self.data.to_batches())

    def __getstate__(self) -> dict[str, Any]:
        """A worker needs only the records, and a DuckDB relation cannot be pickled."""
        return {**vars(self), "original": None}


def is_dataset_dict(data: Any) -> bool:
    return type(data).__name__ in ("DatasetDict", "IterableDatasetDict")


def has_splits(data: Any) -> bool:
    """Whether this is a `DatasetDict`, or another mapping from the names of splits to their data."""
    if is_dataset_dict(data):
        return True
    if not isinstance(data, Mapping) or not data or any(isinstance(value, str) for value in data.values()):
        return False
    return all(isinstance(key, str) and is_split_name(key) for key in data)


def splits_in_memory(data: Any, reading: ReadOptions, held_out: bool) -> list[Memory]:
    """The data, or its splits that are to be read; with `held_out`, its validation and test splits."""
    if not has_splits(data):
        return [] if held_out else [Memory.of(data)]
    splits = dict(zip(data, choose_split("the dataset", [*map(str, data)], reading), strict=True))
    others = [key for key, (_, read) in splits.items() if not read]
    if held_out:
        chosen, others = [key for key in others if splits[key][0] in HELD_OUT], []
    else:
        chosen = [key for key in splits if key not in others]
    left_out = tuple(f"the split {key}" for key in others)
    if left_out:
        notes.warning(f"Left out {' and '.join(left_out)}; split= chooses, and split='all' reads all.")
    return [
        replace(
            Memory.of(data[key]), name=str(key), split=splits[key][0], given="the dataset", left_out=left_out
        )
        for key in chosen
    ]


def _records_in(data: Any) -> tuple[Any, list[str] | None]:
    """The records, as a list or an Arrow table, and their keys if they have any."""
    library = type(data).__module__.partition(".")[0]
    if library == "pandas" and data.ndim == 2:
        names = [*map(str, data.columns)]
        return [dict(zip(names, row, strict=True)) for row in data.itertuples(False, None)], None
    if library == "pandas":
        return data.tolist(), None
    if library == "datasets" and type(data).__name__ == "Dataset":
        return data.with_format("arrow")[:], None
    if library == "polars" and hasattr(data, "collect"):
        data = data.collect()
    if hasattr(data, "__arrow_c_stream__") or hasattr(data, "__arrow_c_array__"):
        return _arrow_records(data), None
    if isinstance(data, Mapping):
        columns = list(data.values())
        if columns and all(map(_is_column, columns)) and len(set(map(len, columns))) == 1:
            return [dict(zip(map(str, data), row, strict=True)) for row in zip(*columns, strict=True)], None
        if (
            any(isinstance(value, list) and is_one_conversation(value) for value in columns)
            and "messages" in data
        ):
            return [dict(data)], None
        return columns, [*map(str, data)]
    if isinstance(data, bytes) or not isinstance(data, Iterable):
        raise InputError(f"expected a path, or a list or column of texts, but got {type(data).__name__}")
    records = list(data)
    return [records] if is_one_conversation(records) else records, None


def _is_column(values: Any) -> bool:
    return is_list(values) and not is_one_conversation(values)


def _arrow_records(data: Any) -> Any:
    """A table for a stream of rows, and a list for a single column."""
    import pyarrow as pa

    from selfrep_sa.corpus.formats.arrow_values import python_values

    if isinstance(data, pa.Table):
        return data
    column = pa.chunked_array(data if hasattr(data, "__arrow_c_stream__") else [pa.array(data)])
    if not pa.types.is_struct(column.type):
        return [value for chunk in column.chunks for value in python_values(chunk)]
    return pa.Table.from_batches(map(pa.RecordBatch.from_struct_array, column.chunks), pa.schema(column.type))


class _ListTable(Table):
    keys_may_vary = True

    def __init__(self, records: list[Any], keys: list[str] | None):
        self._records = records
        self._keys = keys
        self.sample = records[:SAMPLE_RECORDS]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        spread = self._records[:: len(self._records) // SAMPLE_RECORDS + 1]
        step = records_per_batch(len(spread), sum(len(str(record)) for record in spread))
        for start in range(0, len(self._records), step):
            records = self._records[start : start + step]
            keys = self._keys and self._keys[start : start + step]
            yield Rows.of_objects(numbered(start + 1, len(records)), records, fields, keys)
