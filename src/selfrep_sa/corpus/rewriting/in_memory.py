"""Changing data that is in memory, and giving it back in the type that it came in."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from selfrep_sa.base.arrays import Bool
from selfrep_sa.base.fingerprints import checksum_of_value
from selfrep_sa.corpus.formats.memory import Memory
from selfrep_sa.corpus.parts import Part
from selfrep_sa.corpus.rewriting.changes import Changes, cut_record
from selfrep_sa.corpus.rewriting.writing import columns_read


class Changed(NamedTuple):
    """The data in its own type, and a function that lists its records."""

    data: Any
    list_records: Callable[[], list[Any]]


def rewrite_memory(part: Part, changes: Changes, version: str) -> Changed:
    """A copy of the part's data with these changes. `version` tells them from other changes to it."""
    memory = part.origin
    assert isinstance(memory, Memory)
    if isinstance(memory.data, list):
        records, kept = list(memory.data), np.ones(len(memory.data), bool)
        for number in changes.touched.tolist():
            if number in changes.dropped:
                changes.drop(number, records[number - 1])
                kept[number - 1] = False
            else:
                records[number - 1] = cut_record(
                    records[number - 1], changes.cut(number, records[number - 1])
                )
        listed = [record for record, stays in zip(records, kept, strict=True) if stays]
        return Changed(_from_list(memory, records, kept, listed), lambda: listed)

    import pyarrow as pa

    from selfrep_sa.corpus.rewriting.arrow_files import BatchEditor

    editor = BatchEditor(memory.data.schema, changes, columns_read(part), same_columns=True)
    table = pa.Table.from_batches(list(map(editor, memory.data.to_batches())), editor.schema)
    return Changed(_from_table(memory.original, table, version), table.to_pylist)


def _library(data: Any) -> str:
    return type(data).__module__.partition(".")[0]


def _from_list(memory: Memory, records: list[Any], kept: Bool, listed: list[Any]) -> Any:
    """`records` has every record, cut if need be, and `listed` those that stay."""
    original = memory.original
    if _library(original) == "pandas":
        return _changed_pandas(original, memory.data, records)[kept]
    if _library(original) == "polars":
        return type(original)(original.name, listed, original.dtype)
    if _library(original) == "pyarrow":
        import pyarrow as pa

        array = pa.array(listed, original.type)
        return pa.chunked_array([array]) if isinstance(original, pa.ChunkedArray) else array
    if isinstance(original, Mapping) and memory.keys is not None:
        return dict(
            zip((key for key, stays in zip(original, kept, strict=True) if stays), listed, strict=True)
        )
    if isinstance(original, Mapping | list | tuple) and _is_one_record(memory):
        return listed[0] if listed else None
    if isinstance(original, Mapping):
        return {name: [record[str(name)] for record in listed] for name in original}
    return tuple(listed) if isinstance(original, tuple) else listed


def _is_one_record(memory: Memory) -> bool:
    """Whether the data is a single conversation, which was read as a list of one record."""
    members = memory.original.values() if isinstance(memory.original, Mapping) else memory.original
    if len(memory.data) != 1 or not isinstance(record := memory.data[0], type(memory.original) | list):
        return False
    own = record.values() if isinstance(record, dict) else record
    return [*map(id, own)] == [*map(id, members)]


def _changed_pandas(original: Any, old: list[Any], new: list[Any]) -> Any:
    """Only the columns that have a cut are made anew, each with its own dtype. The index stays."""
    rows = [row for row, record in enumerate(new) if record is not old[row]]
    if original.ndim == 1:
        return _with_cells(original, {row: new[row] for row in rows})
    frame = original.copy()
    # Of several columns with one name, a record holds the last.
    for name, place in {str(name): place for place, name in enumerate(original.columns)}.items():
        if cells := {row: new[row][name] for row in rows if new[row][name] is not old[row][name]}:
            frame.isetitem(place, _with_cells(original.iloc[:, place], cells))
    return frame


def _with_cells(series: Any, cells: dict[int, Any]) -> Any:
    import pandas

    values = np.fromiter(series.tolist(), object, len(series))
    for row, value in cells.items():
        values[row] = value
    if isinstance(series.dtype, pandas.CategoricalDtype):
        series = series.cat.add_categories(sorted(set(cells.values()) - set(series.cat.categories)))
    changed = pandas.Series(values, series.index, series.dtype, series.name)
    changed.attrs = series.attrs
    return changed


def _from_table(original: Any, table: Any, version: str) -> Any:
    """A source that is only a stream of rows, such as a DuckDB relation, comes back as an Arrow table."""
    if _library(original) == "polars":
        import polars

        frame = polars.DataFrame(table)
        if isinstance(original, polars.Series):
            return frame.to_struct(original.name)
        frame = frame.cast(dict(original.collect_schema()))
        return frame.lazy() if isinstance(original, polars.LazyFrame) else frame
    if _library(original) == "datasets":
        return _as_dataset(original, table, version)
    if type(original).__name__ == "RecordBatch":
        return next(iter(table.combine_chunks().to_batches()), original.slice(0, 0))
    return table


def _as_dataset(original: Any, table: Any, version: str) -> Any:
    """It gets a fingerprint of its own, or `map` would answer from the cache of the original."""
    from datasets import Dataset

    info = copy.deepcopy(original.info)
    if split := (info.splits or {}).get(str(original.split)):
        split.num_examples, split.num_bytes = len(table), table.nbytes
    fingerprint = checksum_of_value([original._fingerprint, version])[:16]
    dataset = Dataset(table, info, original.split, fingerprint=fingerprint)
    settings = original.format
    if settings["type"] is not None or settings["columns"] != original.column_names:
        columns = None if settings["columns"] == original.column_names else settings["columns"]
        dataset.set_format(
            settings["type"], columns, settings["output_all_columns"], **settings["format_kwargs"]
        )
    return dataset
