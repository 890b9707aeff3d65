"""Field paths, which lead through the objects and lists of a record to its values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, TypeGuard

import numpy as np

Field = tuple[str, ...]
"""The keys that lead to a value. With no keys, the record is itself the value.

At a list, a key of digits picks one item, and any other key goes on in every item.
"""

Steps = tuple[str | int, ...]
"""The keys and list indexes that lead to exactly one value."""

LIST_TYPES = (list, tuple, np.ndarray)


def field_name(field: Field) -> str:
    return ".".join(field) or "text"


def distinct_names(names: Sequence[str]) -> list[str]:
    """Column names as the keys of a record: a name that came before gets its column's number."""
    keys: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        keys[f"{name} (column {number})" if name in keys else name] = None
    return list(keys)


def is_list(value: Any) -> TypeGuard[Sequence[Any]]:
    return isinstance(value, LIST_TYPES)


def dig(record: Any, field: Field) -> Any:
    """A record's value for `field`, or None. A path that steps through a list gives one flat list."""
    for depth, key in enumerate(field):
        if isinstance(record, dict):
            record = record.get(key)
        elif not is_list(record):
            return None
        elif key.isdecimal():
            record = record[int(key)] if int(key) < len(record) else None
        else:
            return [item for _, item in items_at(record, field[depth:])]
    return record


def items_at(value: Any, field: Field, above: Steps = ()) -> Iterator[tuple[Steps, Any]]:
    """Each value that `field` leads to, with its steps. A list at the end of the path gives its items."""
    if is_list(value) and field and field[0].isdecimal():
        if (index := int(field[0])) < len(value):
            yield from items_at(value[index], field[1:], (*above, index))
    elif is_list(value):
        for index, item in enumerate(value):
            yield from items_at(item, field, (*above, index)) if field else [((*above, index), item)]
    elif not field:
        yield above, value
    elif isinstance(value, dict) and field[0] in value:
        yield from items_at(value[field[0]], field[1:], (*above, field[0]))


def column_of(records: Sequence[Any], field: Field) -> list[Any]:
    """The value of `field` in each record."""
    if len(field) == 1 and set(map(type, records)) == {dict}:
        key = field[0]
        return [record.get(key) for record in records]
    return [dig(record, field) for record in records] if field else list(records)


def flattened(values: Sequence[Any]) -> Sequence[Any]:
    """The values, with the items of lists in the place of the lists."""
    while any(issubclass(kind, LIST_TYPES) for kind in set(map(type, values))):
        values = list(
            chain.from_iterable(value if isinstance(value, LIST_TYPES) else [value] for value in values)
        )
    return values
