"""Cutting text out of Arrow arrays, and dropping their rows, with no other value passing through Python."""

from typing import Any

import numpy as np
import pyarrow as pa

from selfrep_sa.base.arrays import Bool
from selfrep_sa.corpus.formats.arrow_values import python_records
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
    return python_records(pa.record_batch([select(column, rows) for column in batch.columns], batch.schema))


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
    pieces, reached = list[pa.Array](), 0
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


def _is_list(kind: pa.DataType) -> bool:
    return pa.types.is_nested(kind) and hasattr(kind, "value_type")
