"""Taking text out of Arrow arrays by their buffers, since Arrow's own conversions to numpy import pandas.

The arrays must have been validated.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa

from selfrep_sa.base.arrays import I64, Bool, offsets_of
from selfrep_sa.corpus.formats.arrow_values import python_values
from selfrep_sa.corpus.layouts.cells import JOINER, member_order
from selfrep_sa.corpus.layouts.fields import Field, column_of, distinct_names
from selfrep_sa.text.texts import Texts

STRING_TYPES = (pa.string(), pa.large_string(), pa.string_view())

Members = Callable[[pa.StructArray], list[str]]
"""Chooses the members of objects that are text."""


class NotPlainText(Exception):
    """A column holds values that only Python can turn into text."""


def arrow_column(batch: pa.RecordBatch, field: Field) -> pa.Array | list[Any]:
    """The values of `field`: as an Arrow array, or as Python values if the path steps through a list."""
    names = distinct_names(batch.schema.names)
    if field and field[0] not in names:
        return [None] * len(batch)
    column = batch.column(names.index(field[0]) if field else 0)
    for depth, key in enumerate(field[1:], 1):
        if not pa.types.is_struct(column.type) or column.type.get_field_index(key) < 0:
            return column_of(python_values(column), field[depth:])
        column = column.flatten()[column.type.get_field_index(key)]
    return column


def texts_or_values(column: pa.Array, joined: bool) -> Texts | list[Any]:
    """The column as texts if Arrow can make them, or else as Python values. `joined` lets it join lists."""
    if column.type in (pa.float32(), pa.float64()):
        numbers = np.frombuffer(column.buffers()[1], f"f{column.type.bit_width // 8}")
        column = (
            column
            if np.isnan(numbers[column.offset :][: len(column)]).any()
            else column.cast(pa.large_string())
        )
    texts = joined_texts(column) if joined else arrow_texts(column)
    return python_values(column) if texts is None else texts


def arrow_texts(column: pa.Array) -> Texts | None:
    """A column of strings, integers or booleans as texts, with nulls blank. None for any other column."""
    if pa.types.is_dictionary(column.type) and column.type.value_type in STRING_TYPES:
        column = column.dictionary.cast(pa.large_string()).take(column.indices)
    if pa.types.is_null(column.type):
        return Texts.empty(len(column))
    if pa.types.is_integer(column.type) or column.type in (pa.bool_(), pa.string_view()):
        column = column.cast(pa.large_string())
    if column.type not in (pa.string(), pa.large_string()) or not len(column):
        return None
    offsets = _offsets(column, column.type == pa.large_string())
    if column.null_count and np.diff(offsets)[~valid(column)].any():  # A null may hide bytes.
        return None
    data = np.frombuffer(column.buffers()[2] or b"", np.uint8)
    return Texts(data[offsets[0] : offsets[-1]], offsets - offsets[0])


def joined_texts(column: pa.Array) -> Texts | None:
    """What `cells.as_text` gives for each list or object of a column, or None if only it can tell."""
    if not is_list_type(column.type):
        try:
            return filled_strings(column, member_names)
        except NotPlainText:
            return None
    items, counts = list_items(column)
    texts = joined_texts(items)
    if texts is None:
        return None
    return _join(texts, np.repeat(np.arange(len(counts)), counts), np.arange(len(texts)), len(counts))


def filled_strings(column: pa.Array, members: Members) -> Texts:
    """For each row, the strings under it that are not empty, joined: `cells.filled_pieces` for a column."""
    if not (parts := _leaves(column, members)):
        return Texts.empty(len(column))
    texts, rows = _in_order(parts)
    return (
        _join(texts, rows, np.flatnonzero(texts.lengths), len(column))
        if pa.types.is_nested(column.type)
        else texts
    )


def _join(texts: Texts, rows: I64, kept: I64, count: int) -> Texts:
    """Join the texts of each row. All that are not `kept` are empty."""
    rows, lengths = rows[kept], texts.lengths[kept]
    follows = np.flatnonzero(rows[1:] == rows[:-1]) + 1
    data = np.insert(texts.data, texts.offsets[kept[follows]], ord(JOINER)) if len(follows) else texts.data
    lengths[follows] += 1
    return Texts(data, offsets_of(np.bincount(rows, lengths, count).astype(np.int64)))


def _leaves(column: pa.Array, members: Members) -> list[tuple[Texts, I64]]:
    """The strings under each member of a column, with the row that each belongs to."""
    if column.null_count == len(column):
        return []
    if is_list_type(column.type):
        items, counts = list_items(column)
        if not (parts := _leaves(items, members)):
            return []
        texts, rows = _in_order(parts)
        return [(texts, np.repeat(np.arange(len(counts)), counts)[rows])]
    if pa.types.is_struct(column.type):
        values = dict(zip(member_names(column), column.flatten(), strict=True))
        return [
            part
            for key in sorted(members(column), key=member_order)
            for part in _leaves(values[key], members)
        ]
    if (strings := arrow_texts(column)) is None:
        raise NotPlainText
    return [(strings, np.arange(len(column)))]


def _in_order(parts: list[tuple[Texts, I64]]) -> tuple[Texts, I64]:
    if len(parts) == 1:
        return parts[0]
    rows = np.concatenate([rows for _, rows in parts])
    order = np.argsort(rows, kind="stable")
    return taken(Texts.concatenate([texts for texts, _ in parts]), order), rows[order]


def member_names(column: pa.StructArray) -> list[str]:
    return [member.name for member in column.type]


def is_list_type(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind))


def list_items(column: pa.Array) -> tuple[pa.Array, I64]:
    """The items of a column of lists, and how many each row has."""
    counts = np.diff(_offsets(column, pa.types.is_large_list(column.type)))
    return column.flatten(), counts * valid(column) if column.null_count else counts


def string_codes(column: pa.Array) -> tuple[list[Any], I64]:
    """The distinct values of a column, and for each row the number of its value."""
    encoded = column.cast(pa.large_string()).dictionary_encode(null_encoding="encode")
    codes = np.frombuffer(encoded.indices.buffers()[1], np.int32, len(column))
    return encoded.dictionary.to_pylist(), codes.astype(np.int64)


def valid(column: pa.Array) -> Bool:
    """Which rows are not null."""
    if column.null_count in (0, len(column)):
        return np.full(len(column), not column.null_count)
    bits = np.unpackbits(np.frombuffer(column.buffers()[0], np.uint8), bitorder="little")
    return bits[column.offset : column.offset + len(column)].view(bool)


def taken(texts: Texts, rows: I64) -> Texts:
    """Like `Texts.take`, by Arrow's kernel, so that reading alone does not wait for numba to load."""
    buffers = [None, pa.py_buffer(texts.offsets), pa.py_buffer(texts.data)]
    strings = pa.Array.from_buffers(pa.large_binary(), len(texts), buffers)
    chosen = strings.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(rows)]))
    offsets = offsets_of(texts.lengths[rows])
    return Texts(np.frombuffer(chosen.buffers()[2] or b"", np.uint8, offsets[-1]), offsets)


def _offsets(column: pa.Array, large: bool) -> I64:
    if not len(column):
        return np.zeros(1, np.int64)
    ends = np.frombuffer(column.buffers()[1], np.int64 if large else np.int32)
    return ends[column.offset : column.offset + len(column) + 1].astype(np.int64)
