"""Arrow arrays as Python values, with nothing rounded or refused."""

from typing import Any

import numpy as np
import pyarrow as pa

from selfrep_sa.corpus.layouts.fields import distinct_names


def python_records(batch: pa.RecordBatch) -> list[dict[str, Any]]:
    """The rows of a batch as objects."""
    names, columns = distinct_names(batch.schema.names), map(python_values, batch.columns)
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def python_values(array: pa.Array) -> list[Any]:
    """`array.to_pylist`, but with dates and times as ISO 8601 text.

    Python's own types have no nanoseconds, and end with the year 9999.
    """
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return python_values(array.storage)
    if pa.types.is_dictionary(kind):
        return python_values(array.dictionary_decode()) if _needs_care(kind.value_type) else array.to_pylist()
    if not _needs_care(kind):
        return array.to_pylist()
    values: list[Any]
    if pa.types.is_struct(kind):
        names = distinct_names([field.name for field in kind])
        columns = map(python_values, array.flatten())
        values = [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    elif pa.types.is_nested(kind) and kind.num_fields == 1:
        values = [python_values(items.values) if items.is_valid else None for items in array]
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
