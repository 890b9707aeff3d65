"""JSON Lines. Arrow parses the blocks that it can; Python's parser has the last word on the others."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64
from selfrep_sa.base.errors import InputError
from selfrep_sa.base.threads import stream_map
from selfrep_sa.corpus.cells import Column
from selfrep_sa.corpus.fields import Field
from selfrep_sa.corpus.formats.json_spans import DECODER, replace_values
from selfrep_sa.corpus.formats.table import SAMPLE_RECORDS, Edit, Rows, Table, dig, numbered, object_columns
from selfrep_sa.corpus.formats.text import rewrite_lines
from selfrep_sa.corpus.streams import Lines, Stream, not_utf8

# Below this, importing Arrow takes longer than parsing in Python.
ARROW_FROM_BYTES = 2 << 20


def looks_like_jsonl(head: bytes) -> bool:
    """Whether the first line is a whole JSON object."""
    line = head.lstrip().partition(b"\n")[0]
    try:
        return line.startswith(b"{") and bool(DECODER.decode(line.decode()))
    except (ValueError, RecursionError):
        return False


class JsonLinesTable(Table):
    """Empty lines count in the numbering, but are not records."""

    def __init__(self, stream: Stream):
        self._stream = stream
        blocks = stream.lines()
        first = list(islice(blocks, 1))
        self._blocks = chain(first, blocks)
        self.sample = [record for lines in first for _, record in islice(_parse(lines), SAMPLE_RECORDS)]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        schema = self._schema(fields) if len(self._stream.head) >= ARROW_FROM_BYTES else None
        return stream_map(lambda lines: _rows(lines, fields, schema), self._blocks)

    def rewrite(self, path: Path, touched: I64, edit: Edit) -> None:
        def edit_line(number: int, line: str) -> str | None:
            changes = edit(number, DECODER.decode(line.removeprefix("\ufeff")))
            return None if changes is None else replace_values(line, 0, changes)

        rewrite_lines(path, self._stream.bom, self._blocks, touched, edit_line)

    def _schema(self, fields: list[Field]) -> Any:
        import pyarrow as pa

        def members(below: list[Field], depth: int) -> Iterator[tuple[str, Any]]:
            for key in dict.fromkeys(field[depth] for field in below):
                group = [field for field in below if field[depth] == key]
                deeper = [field for field in group if len(field) > depth + 1]
                yield key, pa.struct(members(deeper, depth + 1)) if deeper else leaf(group[0])

        def leaf(field: Field) -> Any:
            kinds = {type(dig(record, field)) for record in self.sample}
            return pa.list_(pa.string()) if list in kinds else pa.string() if str in kinds else pa.int64()

        return None if () in fields else pa.schema(members(fields, 0))


def _rows(lines: Lines, fields: list[Field], schema: Any) -> Rows:
    columns = None if schema is None else _arrow_columns(lines, fields, schema)
    if columns is not None:
        return Rows(numbered(lines.first, len(lines)), columns)
    parsed = dict(_parse(lines))
    if () not in fields:
        for number, record in parsed.items():
            if record is not None and not isinstance(record, dict):
                raise InputError(
                    f"{lines.name}, line {number}: not an object like the others; mend or remove it"
                )
    return Rows(np.fromiter(parsed, np.int64), object_columns(list(parsed.values()), fields))


def _arrow_columns(lines: Lines, fields: list[Field], schema: Any) -> dict[Field, Column] | None:
    import pyarrow as pa
    import pyarrow.json

    from selfrep_sa.corpus.formats.arrow import arrow_columns

    # Arrow does not count lines, so it may only have blocks with an object on each.
    if (np.frombuffer(lines.data, np.uint8)[lines.offsets[:-1]] != ord("{")).any():
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(lines.data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines.data) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
        table.validate(full=True)
    except pa.ArrowException:
        return None
    return arrow_columns(table.to_batches()[0], fields) if len(table) == len(lines) else None


def _parse(lines: Lines) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines.data.split(lines.newline), lines.first):
        if not line or line.isspace():
            continue
        try:
            yield number, DECODER.decode(line.decode().removeprefix("\ufeff"))
        except UnicodeDecodeError as error:
            raise not_utf8(f"{lines.name}, line {number}", error) from None
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}, column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
            raise InputError(
                f"{lines.name}, line {number}: not valid JSON ({cause}); mend or remove the line, "
                "or pass --format if the file is not JSON Lines"
            ) from None
