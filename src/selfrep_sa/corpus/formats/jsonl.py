"""JSON Lines. Arrow parses the blocks that it can; Python's parser has the last word on the others."""

import json
from collections.abc import Iterator, Sequence
from itertools import chain, count, islice
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import stream_map
from selfrep_sa.corpus.formats.json_spans import DECODER, with_member_as_text
from selfrep_sa.corpus.formats.table import SAMPLE_RECORDS, Rows, Table, numbered, touched_rows
from selfrep_sa.corpus.layouts.fields import Field, column_of
from selfrep_sa.corpus.layouts.turns import TOOLS, holds_turns, lists_tools
from selfrep_sa.corpus.streams import Lines, Stream, decoded

# Below this, importing Arrow takes longer than parsing in Python.
ARROW_FROM_BYTES = 2 << 20
_MAX_ARROW_COLUMNS = 500
_MAX_SCHEMA_CHANGES = 8


def looks_like_jsonl(head: bytes) -> bool:
    """Whether the first line is a whole JSON object, or a conversation that others follow."""
    line, _, rest = head.lstrip().partition(b"\n")
    if not line.startswith(b"{") and not (line.startswith(b"[") and rest.lstrip().startswith(b"[")):
        return False
    try:
        value = DECODER.decode(line.decode())
    except (ValueError, RecursionError):
        return False
    return bool(value) if isinstance(value, dict) else holds_turns(value)


class JsonLinesTable(Table):
    """Empty lines count in the numbering, but are not records.

    Arrow is given the schema of the records seen so far, and fails on a block with any other key or type.
    Python then parses that block, so every new key reaches the caller in `Rows.whole` as Python values.
    """

    keys_may_vary = True

    def __init__(self, stream: Stream):
        self.stream = stream
        blocks = stream.lines()
        first = list(islice(blocks, 1))
        self.blocks = chain(first, blocks)
        self.sample = [record for lines in first for _, record in islice(_parse(lines), SAMPLE_RECORDS)]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        by_arrow = len(self.stream.head) >= ARROW_FROM_BYTES and () not in fields
        # Every tool has parameters of its own, so no schema would fit their definitions.
        tools = by_arrow and TOOLS in fields and any(map(lists_tools, column_of(self.sample, TOOLS)))
        schema = _schema_of(self.sample, None, tools) if by_arrow else None
        changes = 0
        blocks = ((lines, schema) for lines in self.blocks)  # Each takes the schema as it then is.
        for rows in stream_map(lambda block: _rows(*block, fields, tools), blocks):
            yield rows
            if schema is not None and isinstance(rows.whole, list) and changes < _MAX_SCHEMA_CHANGES:
                schema, changes = _schema_of(rows.whole, schema, tools), changes + 1

    def records(self, wanted: I64) -> Iterator[tuple[int, Any]]:
        for lines in self.blocks:
            for row in touched_rows(wanted, lines.first, len(lines)):
                yield from _parse(Lines.of(lines.name, lines[row], lines.first + row, lines.newline))


def _schema_of(records: Sequence[Any], earlier: Any, tools_as_text: bool) -> Any:
    """The Arrow schema of these records and the earlier ones, or None if no small one fits them all."""
    import pyarrow as pa

    columns = count()

    def type_of(values: list[Any]) -> Any:
        present = [value for value in values if value is not None]
        kinds = set(map(type, present))
        if next(columns) > _MAX_ARROW_COLUMNS:
            raise TypeError
        if kinds == {dict}:
            keys = dict.fromkeys(chain.from_iterable(present))
            return pa.struct([(key, type_of([value.get(key) for value in present])) for key in keys])
        if kinds == {list}:
            return pa.list_(type_of(list(chain.from_iterable(present))))
        for allowed, kind in (
            (set(), pa.null()),
            ({str}, pa.string()),
            ({bool}, pa.bool_()),
            ({int}, pa.int64()),
            ({int, float}, pa.float64()),
        ):
            if kinds <= allowed:
                return kind
        raise TypeError

    try:
        replaced = {TOOLS[0]: ""} if tools_as_text else {}
        schema = pa.schema(type_of([record and {**record, **replaced} for record in records]))
        return (
            schema if earlier is None else pa.unify_schemas([earlier, schema], promote_options="permissive")
        )
    except (TypeError, UnicodeError, RecursionError, pa.ArrowException):
        return None


def _rows(lines: Lines, schema: Any, fields: list[Field], tools_as_text: bool) -> Rows:
    batch = None if schema is None else _arrow_batch(lines, schema, tools_as_text)
    if batch is not None:
        from selfrep_sa.corpus.layouts.arrow_columns import arrow_column

        columns = {field: arrow_column(batch, field) for field in fields}
        return Rows(numbered(lines.first, len(lines)), columns, whole=batch)
    parsed = dict(_parse(lines))
    if () not in fields:
        for number, record in parsed.items():
            if record is not None and not isinstance(record, dict):
                raise InputError(
                    f"{lines.name}, line {number}: not an object like the others; mend or remove it"
                )
    return Rows.of_objects(np.fromiter(parsed, np.int64), list(parsed.values()), fields)


def _arrow_batch(lines: Lines, schema: Any, tools_as_text: bool) -> Any:
    import pyarrow as pa
    import pyarrow.json

    # Arrow does not count lines, so it may only have blocks with an object on each.
    if (np.frombuffer(lines.data, np.uint8)[lines.offsets[:-1]] != ord("{")).any():
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(with_member_as_text(lines.data, TOOLS[0]) if tools_as_text else lines.data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines.data) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except pa.ArrowException:
        return None
    return table.to_batches()[0] if len(table) == len(lines) else None


def _parse(lines: Lines) -> Iterator[tuple[int, Any]]:
    spans = map(slice, lines.offsets.data, lines.offsets[1:].data)
    for number, line in enumerate(map(lines.data.__getitem__, spans), lines.first):
        if line.isspace():
            continue
        text = decoded(line, lines.name, number).removeprefix("\ufeff").rstrip("\r\n")
        try:
            yield number, DECODER.decode(text)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{lines.name}, line {number}: not valid JSON ({cause}); mend or remove the line, "
                "or name the file's true format, as in --format text"
            ) from None
