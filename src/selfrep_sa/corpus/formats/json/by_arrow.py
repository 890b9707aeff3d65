"""Blocks of JSON records as rows. Arrow parses those that it can; Python has the last word on the others."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import Any, Protocol

from selfrep_sa.base.arrays import I64, U8
from selfrep_sa.base.threads import stream_map
from selfrep_sa.corpus.formats.json.json_spans import with_member_as_text
from selfrep_sa.corpus.formats.table import Rows, is_large
from selfrep_sa.corpus.layouts.fields import Field, column_of
from selfrep_sa.corpus.layouts.turns import TOOLS, lists_tools
from selfrep_sa.corpus.streams import Stream

_MAX_ARROW_COLUMNS = 500
_MAX_SCHEMA_CHANGES = 8


class UnparsedRecords(Protocol):
    """Some consecutive records, which are not yet parsed."""

    def objects(self) -> tuple[U8, I64] | None:
        """Their text with only white space between them, and their numbers; None unless all are objects."""

    def rows(self, fields: list[Field]) -> Rows:
        """The records as Python parses them."""


def parsed_rows(
    stream: Stream, blocks: Iterable[UnparsedRecords], sample: Sequence[Any], fields: list[Field]
) -> Iterator[Rows]:
    """Arrow is given the schema of the records seen so far, and fails on a block with any other key or type.

    Python then parses that block, so every new key reaches the caller in `Rows.whole` as Python values.
    """
    by_arrow = is_large(stream) and () not in fields
    # Every tool has parameters of its own, so no schema would fit their definitions.
    tools = by_arrow and TOOLS in fields and any(map(lists_tools, column_of(sample, TOOLS)))
    schema, changes = _schema_of(sample, None, tools) if by_arrow else None, 0
    tasks = ((block, schema) for block in blocks)  # Each takes the schema as it then is.
    for rows in stream_map(lambda task: _rows(*task, fields, tools), tasks):
        yield rows
        if schema is not None and isinstance(rows.whole, list) and changes < _MAX_SCHEMA_CHANGES:
            schema, changes = _schema_of(rows.whole, schema, tools), changes + 1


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


def _rows(block: UnparsedRecords, schema: Any, fields: list[Field], tools_as_text: bool) -> Rows:
    objects = None if schema is None else block.objects()
    if objects is None:
        return block.rows(fields)
    import pyarrow as pa
    import pyarrow.json

    from selfrep_sa.corpus.layouts.arrow_columns import arrow_column

    data, records = objects
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(with_member_as_text(data, TOOLS[0]) if tools_as_text else data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate(full=True)
    except pa.ArrowException:
        return block.rows(fields)
    if len(table) != len(records):
        return block.rows(fields)
    batch = table.to_batches()[0]
    return Rows(records, {field: arrow_column(batch, field) for field in fields}, whole=batch)
