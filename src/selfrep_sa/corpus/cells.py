"""Turning a column of values into texts."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.corpus.options import Lists
from selfrep_sa.text.texts import Texts

Column = Any
"""`Texts`, a list of Python values, or an Arrow array."""

JOINER = " "


class CellError(Exception):
    """The value in row `row` of a column is not text."""

    def __init__(self, row: int, cause: str):
        super().__init__(cause)
        self.row = row


def column_texts(column: Column, lists: Lists | None) -> tuple[Texts, I64 | None]:
    """The column's texts; and the row of each, if `lists="each"` made several of one."""
    if isinstance(column, Texts):
        return column, None
    if not isinstance(column, list):
        texts = _arrow_strings(column)
        if texts is not None:
            return texts, None
        column = column.to_pylist()
    if (types := set(map(type, column))) <= {str, int}:
        return Texts.of(map(str, column) if int in types else column), None
    strings: list[str] = []
    counts = []
    for row, value in enumerate(column):
        try:
            documents = cell_texts(value, lists)
        except (TypeError, UnicodeDecodeError) as error:
            raise CellError(row, str(error)) from None
        strings += documents
        counts.append(len(documents))
    return Texts.of(strings), np.repeat(np.arange(len(column)), counts) if len(strings) > len(
        column
    ) else None


def cell_texts(value: Any, lists: Lists | None) -> list[str]:
    """The documents in one value: at least one, blank for a null."""
    if not is_list(value):
        return [as_text(value)]
    if lists is None and len(value) > 1:
        raise TypeError(
            f"a list of {len(value)} items; pass --lists join if they are the sentences of one summary, "
            "or --lists each if they are alternative summaries"
        )
    return [*map(as_text, value)] if lists == "each" and len(value) else [as_text(value)]


def is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | np.ndarray)


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if is_list(value):
        return JOINER.join(map(as_text, value))
    if isinstance(value, dict):
        raise TypeError(
            f"an object with the keys {', '.join(map(str, value))}, not text; name one as FIELD.KEY"
        )
    if isinstance(value, bytes):
        return value.decode()
    missing = value is None or value is getattr(sys.modules.get("pandas"), "NA", None) or value != value
    return "" if missing else str(value)


def _arrow_strings(column: Any) -> Texts | None:
    """From the buffers, since Arrow's own conversions to numpy import pandas."""
    import pyarrow as pa

    if pa.types.is_integer(column.type) or pa.types.is_string_view(column.type):
        column = column.cast(pa.large_string())
    if column.type not in (pa.string(), pa.large_string()) or not len(column):
        return None
    try:
        column.validate(full=True)
    except pa.ArrowInvalid:
        return column_texts(column.cast(pa.large_binary()), None)[0]
    validity, ends, data = column.buffers()
    rows = slice(column.offset, column.offset + len(column))
    offsets = np.frombuffer(ends, np.int32 if column.type == pa.string() else np.int64, rows.stop + 1)
    offsets = offsets[rows.start :].astype(np.int64)
    if column.null_count:
        valid = np.unpackbits(np.frombuffer(validity, np.uint8), bitorder="little")[rows]
        if np.diff(offsets)[valid == 0].any():  # A null may hide bytes.
            return None
    return Texts(np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0])
