"""JSON Lines: a record on each line."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from selfrep_sa.base.arrays import I64, U8
from selfrep_sa.base.errors import InputError
from selfrep_sa.corpus.formats.json.by_arrow import parsed_rows
from selfrep_sa.corpus.formats.json.json_spans import DECODER
from selfrep_sa.corpus.formats.table import SAMPLE_RECORDS, Rows, Table, numbered, touched_rows
from selfrep_sa.corpus.layouts.fields import Field
from selfrep_sa.corpus.layouts.turns import holds_turns
from selfrep_sa.corpus.streams import Lines, Stream, decoded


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
    """Empty lines count in the numbering, but are not records."""

    keys_may_vary = True

    def __init__(self, stream: Stream):
        self.stream = stream
        blocks = stream.lines()
        first = list(islice(blocks, 1))
        self.blocks = chain(first, blocks)
        self.sample = [record for lines in first for _, record in islice(_parse(lines), SAMPLE_RECORDS)]

    def rows(self, fields: list[Field]) -> Iterator[Rows]:
        return parsed_rows(self.stream, map(_LineBlock, self.blocks), self.sample, fields)

    def records(self, wanted: I64) -> Iterator[tuple[int, Any]]:
        for lines in self.blocks:
            for row in touched_rows(wanted, lines.first, len(lines)):
                yield from _parse(Lines.of(lines.name, lines[row], lines.first + row, lines.newline))


@dataclass(frozen=True)
class _LineBlock:
    lines: Lines

    def objects(self) -> tuple[U8, I64] | None:
        """Arrow does not count lines, so it may only have blocks with an object on each."""
        data = np.frombuffer(self.lines.data, np.uint8)
        if (data[self.lines.offsets[:-1]] != ord("{")).any():
            return None
        return data, numbered(self.lines.first, len(self.lines))

    def rows(self, fields: list[Field]) -> Rows:
        parsed = dict(_parse(self.lines))
        if () not in fields:
            for number, record in parsed.items():
                if record is not None and not isinstance(record, dict):
                    raise InputError(
                        f"{self.lines.name}, line {number}: not an object like the others; mend or remove it"
                    )
        return Rows.of_objects(np.fromiter(parsed, np.int64), list(parsed.values()), fields)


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
