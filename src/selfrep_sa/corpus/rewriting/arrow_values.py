"""Cutting text out of Arrow arrays, and dropping their rows, with no other value passing through Python."""

from typing import Any

import numpy as np
import pyarrow as pa

from selfrep_sa.base.arrays import Bool
from selfrep_sa.corpus.formats.table import touched_rows
from selfrep_sa.corpus.rewriting.changes import Changes, Cuts, by_first_step, without


def change_batch(batch: pa.RecordBatch, first: int, changes: Changes, read: set[str]) -> pa.RecordBatch:
    """Apply the changes to a batch whose first record is number `first`. `read` names the text columns."""
    rows = touched_rows(changes.touched, first, len(batch))
    if not rows:
        return batch
    dropped, edited = np.zeros((2, len(batch)), bool)
    dropped[[row for row in rows if first + row in changes.dropped]] = True
    edited[rows] = ~dropped[rows]
    whole = iter(_records(batch, dropped))
    texts = iter(_records(batch.select([name for name in batch.schema.names if name in read]), edited))
    cuts: dict[str, Cuts] = {}
    for row in rows:
        if dropped[row]:
            changes.drop(first + row, next(whole))
            continue
        for (name, *below), ranges in changes.cut(first + row, next(texts)).items():
            cuts.setdefault(str(name), {})[row, *below] = ranges
    columns = [
        select(cut_array(column, cuts.get(name, {})), ~dropped)
        for name, column in zip(batch.schema.names, batch.columns, strict=True)
    ]
    return pa.RecordBatch.from_arrays(columns, schema=batch.schema)


def _records(batch: pa.RecordBatch, rows: Bool) -> list[dict[str, Any]]:
    names = _distinct(batch.schema.names)
    columns = [exact_values(select(column, rows)) for column in batch.columns]
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]


def select(array: pa.Array, rows: Bool) -> pa.Array:
    """`array.filter`, for every type."""
    if rows.all():
        return array
    try:
        # Built from its buffer, because `pa.array` imports pandas.
        bits = pa.py_buffer(np.packbits(rows, bitorder="little"))
        return array.filter(pa.Array.from_buffers(pa.bool_(), len(rows), [None, bits]))
    except pa.ArrowNotImplementedError:  # String views have no filter, but they can be sliced.
        edges = np.flatnonzero(np.diff(rows, prepend=False, append=False)).reshape(-1, 2).tolist()
        return pa.concat_arrays([array[:0], *(array[start:end] for start, end in edges)])


def cut_array(array: pa.Array, cuts: Cuts) -> pa.Array:
    """The array without the cut text. Each path starts with a row."""
    kind = array.type
    if not cuts:
        return array
    if isinstance(kind, pa.BaseExtensionType):
        return kind.wrap_array(cut_array(array.storage, cuts))
    if pa.types.is_dictionary(kind):
        return _cut_dictionary(array, cuts)
    if pa.types.is_struct(kind):
        fields = by_first_step({(name, row, *below): ranges for (row, name, *below), ranges in cuts.items()})
        children = [cut_array(array.field(n), fields.get(field.name, {})) for n, field in enumerate(kind)]
        return pa.StructArray.from_arrays(
            children, fields=list(kind), mask=array.is_null() if array.null_count else None
        )
    if _is_list(kind):
        return _cut_lists(pa.concat_arrays([array]), cuts)
    pieces, reached = [], 0
    rows = sorted(int(path[0]) for path in cuts)
    new = pa.array([without(array[row].as_py(), cuts[row,]) for row in rows], kind)
    for number, row in enumerate(rows):
        pieces += array.slice(reached, row - reached), new.slice(number, 1)
        reached = row + 1
    return pa.concat_arrays([*pieces, array.slice(reached)])


def _cut_dictionary(array: pa.Array, cuts: Cuts) -> pa.Array:
    """Encode the texts anew, so that what was cut does not live on in the dictionary."""
    texts = array.dictionary.cast(pa.large_string()).take(array.indices)
    encoded, kind = cut_array(texts, cuts).dictionary_encode(), array.type
    indices, dictionary = encoded.indices.cast(kind.index_type), encoded.dictionary.cast(kind.value_type)
    return pa.DictionaryArray.from_arrays(indices, dictionary, ordered=kind.ordered)


def _cut_lists(array: pa.Array, cuts: Cuts) -> pa.Array:
    """`array` must not be a slice."""
    kind = array.type
    is_fixed = pa.types.is_fixed_size_list(kind)
    starts = range(0, len(array.values), kind.list_size) if is_fixed else array.offsets.to_pylist()
    below: Cuts = {(starts[int(path[0])] + int(path[1]), *path[2:]): each for path, each in cuts.items()}
    buffers = array.buffers()[: kind.num_buffers]
    return pa.Array.from_buffers(kind, len(array), buffers, children=[cut_array(array.values, below)])


def exact_values(array: pa.Array) -> list[Any]:
    """`array.to_pylist`, but with dates and times as ISO 8601 text.

    Python's own types have no nanoseconds, and end with the year 9999.
    """
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return exact_values(array.storage)
    if pa.types.is_dictionary(kind):
        return exact_values(array.dictionary_decode()) if _needs_care(kind.value_type) else array.to_pylist()
    if not _needs_care(kind):
        return array.to_pylist()
    values: list[Any]
    if pa.types.is_struct(kind):
        names = _distinct([field.name for field in kind])
        columns = map(exact_values, array.flatten())
        values = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    elif pa.types.is_nested(kind) and kind.num_fields == 1:
        values = [exact_values(items.values) if items.is_valid else None for items in array]
    elif pa.types.is_nested(kind):
        values = [str(value) for value in array]
    else:
        values = _times(array)
    return [
        value if valid else None for value, valid in zip(values, array.is_valid().to_pylist(), strict=True)
    ]


def _times(array: pa.Array) -> list[Any]:
    kind = array.type
    if pa.types.is_interval(kind):
        return [
            value and {"months": value[0], "days": value[1], "ns": value[2]} for value in array.to_pylist()
        ]
    if pa.types.is_time(kind):
        return array.cast(pa.string()).to_pylist()
    counts = [
        count or 0 for count in array.view(pa.int32() if kind.bit_width == 32 else pa.int64()).to_pylist()
    ]
    if pa.types.is_duration(kind):
        return [f"{count} {kind.unit}" for count in counts]
    unit = "D" if pa.types.is_date32(kind) else "ms" if pa.types.is_date64(kind) else kind.unit
    zone = "Z" if getattr(kind, "tz", None) else ""
    return [text + zone for text in np.datetime_as_string(np.array(counts, f"M8[{unit}]")).tolist()]


def _needs_care(kind: pa.DataType) -> bool:
    """Whether the type holds dates, times or extension types, which `to_pylist` may change or refuse."""
    if isinstance(kind, pa.BaseExtensionType) or pa.types.is_temporal(kind):
        return True
    if pa.types.is_dictionary(kind):
        return _needs_care(kind.value_type)
    return any(_needs_care(kind.field(number).type) for number in range(kind.num_fields))


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_nested(kind) and hasattr(kind, "value_type")


def _distinct(names: list[str]) -> list[str]:
    """Column names as the keys of a record: a name that came before gets its column's number."""
    keys: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        keys[f"{name} (column {number})" if name in keys else name] = None
    return list(keys)
