"""Turning a value, or a column of values, into text."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64, offsets_of
from selfrep_sa.corpus.layouts.fields import Steps, is_list
from selfrep_sa.corpus.options import Lists
from selfrep_sa.text.texts import Texts

Column = Any
"""`Texts`, a list of Python values, or an Arrow array."""

JOINER = " "
"""What stands between the strings of a list or an object that is read as one document."""

NAME = "<the field>"
"""Stands for the name of the field in a `CellError`."""

PROSE_WORDS = 5


class CellError(Exception):
    """The value in row `row` of a column is not text."""

    def __init__(self, row: int, cause: str):
        super().__init__(cause)
        self.row = row


def column_texts(column: Texts | list[Any], lists: Lists | None) -> tuple[Texts, I64 | None]:
    """The column's texts; and the row of each, if `lists="each"` made several of one."""
    if isinstance(column, Texts):
        return column, None
    if (types := set(map(type, column))) <= {str, int}:
        return texts_of([*map(str, column)] if int in types else column), None
    if types <= {str, type(None)}:
        return texts_of([value or "" for value in column]), None
    strings: list[str] = []
    counts = []
    for row, value in enumerate(column):
        try:
            documents = cell_texts(value, lists)
        except (TypeError, UnicodeDecodeError) as error:
            raise CellError(row, str(error)) from None
        strings += documents
        counts.append(len(documents))
    rows = np.repeat(np.arange(len(column)), counts) if len(strings) > len(column) else None
    return texts_of(strings), rows


def texts_of(strings: list[str]) -> Texts:
    """Like `Texts.of`, but quicker, above all on short ASCII strings such as ids and labels."""
    if not all(map(str.isascii, strings)):
        try:
            return Texts.of_bytes([*map(str.encode, strings)])
        except UnicodeEncodeError:
            return Texts.of(strings)
    lengths = np.fromiter(map(len, strings), np.int64, len(strings))
    return Texts(np.frombuffer("".join(strings).encode(), np.uint8), offsets_of(lengths))


def cell_texts(value: Any, lists: Lists | None) -> list[str]:
    """The documents in one value: at least one, blank for a null."""
    if isinstance(value, dict) and lists != "join":
        keys, first = ", ".join(map(str, value)), next(iter(value), "KEY")
        raise TypeError(f"an object with the keys {keys}, not text; name one, as in --field {NAME}.{first}")
    if not is_list(value):
        return [as_text(value)]
    if lists is None and len(value) > 1:
        raise TypeError(
            f"a list of {len(value)} items; pass --lists join if they are the sentences of one summary, "
            "or --lists each if they are alternative summaries"
        )
    return [*map(as_text, value)] if lists == "each" and len(value) else [as_text(value)]


def as_text(value: Any) -> str:
    """One value as one document. A null is blank, and a number is its digits."""
    if isinstance(value, str):
        return value
    if is_list(value):
        return JOINER.join(map(as_text, value))
    if isinstance(value, dict):
        return JOINER.join(text for _, text in pieces_of(value, ()))
    if isinstance(value, bytes):
        return value.decode()
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None) or value != value:
        return ""
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def pieces_of(value: Any, above: Steps) -> Iterator[tuple[Steps, str]]:
    """The texts that `as_text` joins, each with the steps that lead to it."""
    if isinstance(value, dict):
        yield from filled_pieces(value, above, lambda _, __: True)
    elif is_list(value) and len(value):
        for index, item in enumerate(value):
            yield from [*pieces_of(item, (*above, index))] or [((*above, index), "")]
    else:
        yield above, as_text(value)


def filled_pieces(
    value: Any, above: Steps, wanted: Callable[[dict[str, Any], str], bool]
) -> Iterator[tuple[Steps, str]]:
    """The texts under `value` that are not empty, by way of the members of objects that are `wanted`."""
    if isinstance(value, dict):
        for key in sorted(value, key=member_order):
            if wanted(value, key):
                yield from filled_pieces(value[key], (*above, key), wanted)
    elif is_list(value):
        for index, item in enumerate(value):
            yield from filled_pieces(item, (*above, index), wanted)
    elif not isinstance(value, bytes) and (text := as_text(value)):
        yield above, text


def member_order(key: object) -> tuple[bool, str]:
    """Arrow does not keep the order of an object's members, so they are sorted. A tool's name goes first."""
    return key != "name", str(key)


def word_counts(texts: Texts) -> I64:
    """About how many words each text has. In scripts without spaces, a few characters count as a word."""
    data = texts.data
    twelfths = (data <= ord(" ")) * np.uint8(12)
    twelfths[1:] *= data[:-1] > ord(" ")
    if len(data) and data.max() >= 0xE0:
        twelfths += (data >= 0xE0) * np.uint8(2) + (data >= 0xE3) * np.uint8(4)
    sums = offsets_of(twelfths.astype(np.int64))
    return np.diff(sums[texts.offsets]) // 12 + (texts.lengths > 0)


def first_prose(texts: Texts) -> int | None:
    """The number of the first text that is long enough to be a sentence, if any is."""
    if not len(texts) or texts.lengths.max() < 2 * PROSE_WORDS - 1:
        return None
    if texts.data.min() > ord(" ") and texts.data.max() < 0xE0:
        return None
    found = np.flatnonzero(word_counts(texts) >= PROSE_WORDS)
    return int(found[0]) if len(found) else None
